"""Opening what a user names, and writing without ever leaving half a file."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from butfor.core.errors import InputError

Where = str | os.PathLike[str]
STAMPED = 2**20  # bytes at each end of a file


class CannotWriteError(InputError):
    """Its message ends with the system's reason."""


def reason_of(error: OSError | CannotWriteError) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number else str(error).rpartition(": ")[2]


def open_input(path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is a {'folder' if path.is_dir() else 'stream'}, not a file")
        if path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty")
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}") from None


def check_new(path: Path, suffixes: Sequence[str] = ()) -> None:
    """Refuse a name that is taken, or of the wrong kind, before any long work for it."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name of the file to write must end in {', '.join(suffixes)}")
    if path.exists():
        raise InputError(f"{path}: already exists; move it or choose another name")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A scratch path that becomes ``path``, which must not exist, when the block ends well."""
    check_new(path)
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise CannotWriteError(f"{path}: cannot write: {reason_of(error)}") from None


def replace_file(path: Path, content: str | bytes) -> None:
    """Write one of butfor's own files, in a folder that this process has claimed."""
    scratch = path.with_name(f".partial.{path.name}")
    try:
        with scratch.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name with no content
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def lasting(model: str | os.PathLike[str]) -> str:
    """A model's name as it is stored: a folder's by a path that holds from anywhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else os.fspath(model)


def stamp_of(path: Path) -> list[object]:
    """It changes when the file does, and takes no time even for a large one."""
    with open_input(path) as file:
        ends = hashlib.sha256(file.read(STAMPED))
        file.seek(max(0, (status := path.stat()).st_size - STAMPED))
        ends.update(file.read())
    return [status.st_size, status.st_mtime_ns, ends.hexdigest()]


def digest_of(path: Path) -> str:
    with open_input(path) as file:
        return str(hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
