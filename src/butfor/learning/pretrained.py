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
from butfor.files.text import read_json
from butfor.learning.devices import fastest_type
from butfor.learning.schedule import Schedule

WHOLE = "model.safetensors"  # the weights, unless they come in shards
User = TypeVar("User")
_RESIDENT: dict[Any, tuple[object, Any]] = {}


def load_part(kind: Any, name: str, **options: Any) -> Any:
    """A model's configuration, tokenizer or processor; ``kind`` is its class in transformers."""
    weighted = options.get("use_safetensors")
    if weighted:  # or its config could name a kernel, which is code from the hub
        options |= {"attn_implementation": None, "experts_implementation": None}

    def load(local: bool) -> Any:
        if weighted:
            _check_no_pickle(name, local)
        return kind.from_pretrained(
            name, trust_remote_code=False, local_files_only=local, **options
        )

    return _nearby_first(name, load)


def _check_no_pickle(name: str, local: bool) -> None:
    """Despite ``use_safetensors``, transformers opens a pickle that a config or an index names."""

    def find(file: str) -> str | None:
        return cached_file(
            name,
            file,
            local_files_only=local,
            _raise_exceptions_for_missing_entries=False,
            _raise_exceptions_for_connection_errors=not local,
        )

    if not (config := find("config.json")):
        raise ValueError("it has no config.json")
    files = [read_json(Path(config)).get("transformers_weights") or WHOLE]
    if files == [WHOLE] and not find(WHOLE):
        index = find(f"{WHOLE}.index.json")
        files = list(read_json(Path(index)).get("weight_map", {}).values()) if index else []
    if not files or not all(file.endswith(".safetensors") for file in files):
        raise ValueError("its weights are not in safetensors files, and a pickle is never loaded")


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
        hint = "" if Path(name).is_dir() else "; a hub's names are as in microsoft/resnet-18"
        raise InputError(f"model {name!r} cannot be loaded: no config.json is found for it{hint}")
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
    except (OSError, ValueError, ImportError, TypeError, AttributeError) as error:
        raise InputError(
            f"model {name!r} cannot be loaded: {str(error).strip().splitlines()[0]}"
        ) from None
