"""A folder of videos, each known by its name."""

from pathlib import Path

from butfor.core.errors import InputError

SUFFIXES = (".mp4", ".mkv", ".webm", ".mov", ".avi", ".m4v", ".mpg", ".flv", ".gif")


def stems_of(name: str) -> list[str]:
    """How an id may be spelled elsewhere. ActivityNet's have a prefix that its files may lack."""
    stem = name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name
    return [name, stem, stem.removeprefix("v_")]


class VideoFolder:
    """Subfolders count too. A name may be given with or without its suffix."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder")
        self.files = sorted(
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
        )
        self._named: dict[str, list[Path]] = {}
        for path in self.files:
            for name in (path.name, path.stem):
                self._named.setdefault(name, []).append(path)

    def find(self, name: str) -> Path | None:
        found = next(filter(None, map(self._named.get, stems_of(name))), [])
        if len(found) > 1:
            raise InputError(f"both {found[0]} and {found[1]} could be the video {name!r}")
        return found[0] if found else None
