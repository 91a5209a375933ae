"""The folder of a long job: it belongs to one set of settings, and to one run at a time."""

from __future__ import annotations

import json
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from butfor.core.errors import InputError
from butfor.files.paths import CannotWriteError, reason_of, replace_file

STATE = ".shards"  # hidden, so that readers of the tables pass over it


@contextmanager
def claimed(out: Path, settings: Mapping[str, Any]) -> Iterator[Path]:
    """A scratch folder, while ``out`` is locked and known to be this job's."""
    state = out / STATE
    try:
        if not state.is_dir() and out.exists() and any(out.iterdir()):
            raise InputError(f"{out}: is not empty, and butfor did not start it; name a new folder")
        state.mkdir(parents=True, exist_ok=True)
        with FileLock(state / "lock", timeout=0):
            kept = state / "settings.json"
            for stale in state.glob("scratch-*"):
                shutil.rmtree(stale, ignore_errors=True)
            # A run that failed before it finished anything does not tie the folder to its mistake.
            if not kept.exists() or {*out.iterdir(), *state.iterdir()} <= {
                state,
                state / "lock",
                kept,
            }:
                replace_file(kept, json.dumps(settings))
            check_same(out, started_with(out), settings)
            scratch = state / f"scratch-{uuid.uuid4().hex}"  # a killed run's workers may linger
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise InputError(f"{out}: another run is writing there") from None
    except (OSError, CannotWriteError) as error:
        raise InputError(
            f"{out}: cannot write: {reason_of(error)}; what is finished is kept for the next run"
        ) from None


def started_with(out: Path) -> dict[str, Any]:
    """The settings of the job that a folder belongs to, if any."""
    return read_state(out / STATE / "settings.json") or {}


def check_same(out: Path, theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    found, wanted = dict(_flat(theirs)), dict(_flat(json.loads(json.dumps(ours))))
    if next(iter(wanted), None) not in found:
        raise InputError(f"{out}: holds another kind of work; name a new folder")
    if differing := [key for key in wanted | found if wanted.get(key) != found.get(key)]:
        key = differing[0]
        if key.endswith("_sha256"):
            raise InputError(
                f"{out}: was started before a change to the {key.removesuffix('_sha256')}; "
                "undo that to resume, or name a new folder"
            )
        values = f" ({found.get(key)}, not {wanted.get(key)})"
        raise InputError(
            f"{out}: was started with other settings: {key}{values if len(values) < 60 else ''}; "
            "repeat them to resume, or name a new folder"
        )


def _flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from ((f"{key} {inner}", leaf) for inner, leaf in _flat(value))
        else:
            yield key, value


def read_state(path: Path) -> Any:
    """What a job wrote for itself, or None if that is lost."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
