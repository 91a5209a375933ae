"""Other people's models, from the Hugging Face hub or a folder. No code of theirs is run."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers.utils import logging
from transformers.utils.hub import cached_file

from butfor.core.errors import InputError
from butfor.files.paths import replace_file
from butfor.learning.devices import fastest_type
from butfor.learning.schedule import Schedule

User = TypeVar("User")
_RESIDENT: dict[Any, tuple[object, Any]] = {}


def load_part(kind: Any, name: str, **options: Any) -> Any:
    """A model's configuration, tokenizer or processor; ``kind`` is its class in transformers."""
    return _nearby_first(
        name,
        lambda local: kind.from_pretrained(
            name, trust_remote_code=False, local_files_only=local, **options
        ),
    )


def load_weights(
    kind: Any, name: str, device: torch.device, dtype: torch.dtype = torch.float32
) -> Any:
    return load_part(kind, name, use_safetensors=True, dtype=dtype).to(device)


def resident(user: Callable[..., User], name: str, **options: object) -> User:
    """The last model of each kind of ``user`` stays loaded, so that a next question is quick."""
    key = name, revision_of(name), options
    if _RESIDENT.get(user, (None,))[0] != key:
        _RESIDENT[user] = key, user(name, **options)
    return _RESIDENT[user][1]  # type: ignore[no-any-return]


def keep_parts(out: Path, *parts: Any) -> None:
    """Beside its weights, these make a checkpoint a folder that transformers loads as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part.save_pretrained(scratch)
        for file in Path(scratch).iterdir():
            replace_file(out / file.name, file.read_bytes())


def mixed_if_faster(schedule: Schedule, device: torch.device) -> Schedule:
    """Models of this size train 2 to 3 times as fast so, even on a processor."""
    if schedule.precision == "auto" and fastest_type(device) == torch.bfloat16:
        return schedule.model_copy(update={"precision": "mixed"})
    return schedule


def file_of(name: str, file: str) -> Path | None:
    def find(local: bool) -> str | None:
        return cached_file(
            name, file, local_files_only=local, _raise_exceptions_for_missing_entries=False
        )

    found = _nearby_first(name, find)
    return Path(found) if found else None


def revision_of(name: str) -> str:
    """It changes when the model does: the hub's commit, or a digest of a folder's files."""
    if (config := file_of(name, "config.json")) is None:
        raise InputError(f"model {name!r} cannot be loaded: it has no config.json")
    if not Path(name).is_dir():
        return config.parent.name
    files = sorted(path for path in Path(name).iterdir() if path.is_file())
    listing = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr([Path(name).resolve(), listing]).encode()).hexdigest()


def _nearby_first(name: str, load: Callable[[bool], Any]) -> Any:
    """The hub is asked only for what is not on this machine."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with suppress(OSError, ValueError, TypeError, AttributeError):
        if (found := load(True)) is not None:
            return found
    if name.startswith((".", "/", "~")) and not Path(name).is_dir():
        raise InputError(f"model {name!r} cannot be loaded: there is no such folder")
    try:
        return load(False)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(
            f"model {name!r} cannot be loaded: {str(error).strip().splitlines()[0]}"
        ) from None
