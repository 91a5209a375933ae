"""A folder of videos, each known by its name."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from butfor.core.errors import InputError

SUFFIXES = (
    ".mp4",
    ".mkv",
    ".webm",
    ".mov",
    ".avi",
    ".m4v",
    ".mpg",
    ".flv",
    ".gif",
    ".mpeg",
    ".wmv",
    ".mts",
    ".m2ts",
    ".ogv",
    ".3gp",
)


def stems_of(name: str) -> list[str]:
    """How an id may be spelled elsewhere. ActivityNet's have a prefix that its files may lack."""
    stem = name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name
    return [name, stem, stem.removeprefix("v_")]


def listing_of(names: Sequence[str], paths: Sequence[Path]) -> str:
    """A digest of some files' names and sizes."""
    sizes = (path.exists() and path.stat().st_size for path in paths)
    return hashlib.sha256(json.dumps(list(zip(names, sizes, strict=True))).encode()).hexdigest()


class VideoFolder:
    """Subfolders count too. A name may be given with or without its suffix."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder")
        self.folder = folder
        self._shown = sorted(
            (path for path in folder.rglob("*") if not path.name.startswith(".")),
            key=lambda path: path.parts,
        )
        self.files = [path for path in self._shown if path.suffix.lower() in SUFFIXES]

    @property
    def others(self) -> Iterator[Path]:
        """The files that are not named as videos."""
        return (p for p in self._shown if p.suffix.lower() not in SUFFIXES and p.is_file())

    @cached_property
    def _named(self) -> dict[str, list[Path]]:
        named: dict[str, list[Path]] = {}
        for path in self.files:
            for name in (path.name, path.stem):
                named.setdefault(name, []).append(path)
        return named

    def some(self) -> list[Path]:
        """The files, of which there must be one at least."""
        if not self.files:
            raise InputError(f"{self.folder}: holds no file that ends in {', '.join(SUFFIXES)}")
        return self.files

    def find(self, name: str) -> Path | None:
        found = next(filter(None, map(self._named.get, stems_of(name))), [])
        if len(found) > 1:
            raise InputError(f"both {found[0]} and {found[1]} could be the video {name!r}")
        return found[0] if found else None
