"""The shard runner. A shard's files appear whole, and only then is it marked as done."""

from __future__ import annotations

import json
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm

from butfor.files.paths import replace_file
from butfor.jobs.executors import run_locally, workers_for
from butfor.jobs.folders import STATE, claimed, read_state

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
    workers = workers_for(workers, len(job.sizes))
    with claimed(out, job.settings) as scratch:
        sizes, total, missing = job.sizes, Counts(), []
        for shard in range(len(sizes)):
            if (counts := _done(out, f"{shard:05}")) is None:
                missing.append(shard)
            total.update(counts)
        workers = workers_for(workers, len(missing))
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
    mark = {"counts": dict(sorted(counts.items())), "files": files}
    replace_file(out / STATE / f"{name}.json", json.dumps(mark))


def _done(out: Path, name: str) -> Counts | None:
    """A shard's counts, if it is marked and its files are still as the mark says: a power cut, or
    a person, may have lost some."""
    mark = read_state(out / STATE / f"{name}.json")
    if mark and all(
        (out / file).is_file() and (out / file).stat().st_size == size
        for file, size in mark["files"].items()
    ):
        return Counts(mark["counts"])
    return None
