"""The shard runner. A shard's files appear whole, and only then is it marked as done."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout
from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.jobs.executors import all_cores, run_locally

STATE = ".shards"  # hidden, so that readers of the tables pass over it
MOST_WORKERS = 1024

Counts = Counter[str]


class Job(Protocol):
    """Work whose output depends on its settings alone."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Everything that decides the output, as JSON values."""

    @property
    def sizes(self) -> list[int]:
        """How many items each shard holds."""

    def run(self, shard: int, folder: Path) -> Counts:
        """Write a shard's files under ``folder``, as they are to lie in the output."""

    def finish(self, counts: Counts, folder: Path) -> None:
        """Write, in the same way, what sums up all shards."""


def run_job(job: Job, out: Path, workers: int | None = None, progress: str | None = None) -> Counts:
    """Run the shards that ``out`` lacks, and add up the counts of all.

    ``progress`` names the items for a progress bar on standard error.
    """
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    with _claimed(out, job.settings) as scratch:
        sizes, total, missing = job.sizes, Counts(), []
        for shard in range(len(sizes)):
            if (counts := _done(out, f"{shard:05}")) is None:
                missing.append(shard)
            total.update(counts)
        workers = max(1, min(workers or all_cores(), len(missing)))
        done = sum(sizes) - sum(sizes[shard] for shard in missing)
        with (
            tqdm(
                total=sum(sizes),
                initial=done,
                unit=f" {progress}",
                disable=not progress,
                mininterval=1,
            ) as bar,
            closing(run_locally(partial(_run_shard, job, scratch), missing, workers)) as results,
        ):
            for shard, counts in results:
                _publish(scratch / str(shard), out, f"{shard:05}", counts)
                total.update(counts)
                bar.update(sizes[shard])
        total = Counts(dict(sorted(total.items())))
        if missing or _done(out, "all") is None:
            (scratch / "all").mkdir()
            job.finish(total, scratch / "all")
            _publish(scratch / "all", out, "all", total)
    return total


@contextmanager
def _claimed(out: Path, settings: Mapping[str, Any]) -> Iterator[Path]:
    """A scratch folder, while ``out`` is locked and known to be this job's."""
    state, wanted = out / STATE, json.loads(json.dumps(settings))
    try:
        if not state.is_dir() and out.exists() and any(out.iterdir()):
            raise InputError(f"{out}: is not empty, and butfor did not start it; name a new folder")
        state.mkdir(parents=True, exist_ok=True)
        with FileLock(state / "lock", timeout=0):
            kept = state / "settings.json"
            if not kept.exists():
                _write(kept, wanted)
            found = _read(kept) or {}
            if differing := sorted(
                key for key in wanted | found if wanted.get(key) != found.get(key)
            ):
                key = differing[0]
                values = f" ({found.get(key)}, not {wanted.get(key)})"
                raise InputError(
                    f"{out}: was started with other settings: "
                    f"{key}{values if len(values) < 60 else ''}; "
                    "repeat them to resume, or name a new folder"
                )
            for stale in state.glob("scratch-*"):
                shutil.rmtree(stale, ignore_errors=True)
            scratch = state / f"scratch-{uuid.uuid4().hex}"  # a killed run's workers may linger
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise InputError(f"{out}: another run is writing there") from None
    except OSError as error:
        reason = os.strerror(error.errno).lower() if error.errno else error
        raise InputError(
            f"{out}: cannot write: {reason}; what is finished is kept for the next run"
        ) from None


def _run_shard(job: Job, scratch: Path, shard: int) -> Counts:
    (scratch / str(shard)).mkdir()
    return job.run(shard, scratch / str(shard))


def _publish(folder: Path, out: Path, name: str, counts: Counts) -> None:
    files = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        relative = path.relative_to(folder)
        files[relative.as_posix()] = path.stat().st_size
        (out / relative).parent.mkdir(parents=True, exist_ok=True)
        path.replace(out / relative)
    shutil.rmtree(folder)
    _write(out / STATE / f"{name}.json", {"counts": dict(sorted(counts.items())), "files": files})


def _done(out: Path, name: str) -> Counts | None:
    """A shard's counts, if it is marked and its files are still as the mark says: a power cut, or
    a person, may have lost some."""
    mark = _read(out / STATE / f"{name}.json")
    if mark and all(
        (out / file).is_file() and (out / file).stat().st_size == size
        for file, size in mark["files"].items()
    ):
        return Counts(mark["counts"])
    return None


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _write(path: Path, content: object) -> None:
    path.with_suffix(".partial").write_text(json.dumps(content))
    path.with_suffix(".partial").replace(path)
