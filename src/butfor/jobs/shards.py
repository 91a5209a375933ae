"""The shard runner. A shard's files appear whole, and only then is it marked as done."""

from __future__ import annotations

import json
import shutil
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.files.paths import replace_file
from butfor.jobs.executors import Executor
from butfor.jobs.folders import STATE, claimed, read_state

Counts = Counter[str]
FAULTS = ("error", "broken")  # the counts that a progress bar shows
MANIFEST = "dataset.json"  # it says that a folder is whole, so it is put there last


class Job(ABC):
    """Work whose output depends on its settings alone. A subclass is a dataclass, whose fields go
    to each worker; what it loads belongs in a cached property, which stays behind."""

    @property
    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """Everything that decides the output, as JSON values."""

    @property
    @abstractmethod
    def sizes(self) -> list[int]:
        """How many items each shard holds."""

    def prepare(self) -> None:  # noqa: B027
        """Make, once, what every shard needs."""

    @abstractmethod
    def run(self, shard: int, folder: Path) -> Counts:
        """Write a shard's files under ``folder``, as they are to lie in the output. Its parent is
        the same for this run's every try at the shard."""

    @abstractmethod
    def finish(self, counts: Counts, folder: Path) -> None:
        """Write, in the same way, what sums up all shards."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


def sizes_of(items: int, shard: int) -> list[int]:
    return [min(shard, items - first) for first in range(0, items, shard)]


def run_job(
    job: Job,
    out: Path,
    executor: Executor,
    progress: str | None = None,
    inputs: Sequence[Path] = (),
) -> Counts:
    """Run the shards that ``out`` lacks, and add up the counts of all.

    ``progress`` names the items for a progress bar on standard error. Workers must see ``inputs``.
    """
    with claimed(out, job.settings) as scratch:
        sizes, total, missing = job.sizes, Counts(), []
        for shard in range(len(sizes)):
            if (counts := _done(out, f"{shard:05}")) is None:
                missing.append(shard)
            total.update(counts)
        summed = _done(out, "all") is not None
        if missing:
            job.prepare()
        done = sum(sizes) - sum(sizes[shard] for shard in missing)
        work = partial(_run_shard, job, scratch.absolute())
        with (
            executor.running(work, missing, [scratch, *inputs]) as results,
            tqdm(
                total=sum(sizes),
                initial=done,
                unit=f" {progress}",
                disable=not (progress and missing),
                mininterval=1,
            ) as bar,
        ):
            for shard, (folder, counts) in results:
                _publish(folder, out, f"{shard:05}", counts)
                shutil.rmtree(folder.parent, ignore_errors=True)
                total.update(counts)
                bar.set_postfix(
                    {name: total[name] for name in FAULTS if total[name]}, refresh=False
                )
                bar.update(sizes[shard])
        total = Counts(dict(sorted(total.items())))
        if not summed:
            (scratch / "all").mkdir()
            job.finish(total, scratch / "all")
            _publish(scratch / "all", out, "all", total)
    return total


def _run_shard(job: Job, scratch: Path, shard: int) -> tuple[Path, Counts]:
    """Each try has its own folder: a worker that was given up may yet be writing."""
    (home := scratch / str(shard)).mkdir(exist_ok=True)
    (folder := home / uuid.uuid4().hex).mkdir()
    return folder, job.run(shard, folder)


def _publish(folder: Path, out: Path, name: str, counts: Counts) -> None:
    (out / STATE / f"{name}.json").unlink(missing_ok=True)
    files = {}
    for path in sorted(
        filter(Path.is_file, folder.rglob("*")), key=lambda p: (p.name == MANIFEST, p)
    ):
        relative = path.relative_to(folder)
        files[relative.as_posix()] = path.stat().st_size
        (out / relative).parent.mkdir(parents=True, exist_ok=True)
        path.replace(out / relative)
    mark = {"counts": dict(sorted(counts.items())), "files": files}
    replace_file(out / STATE / f"{name}.json", json.dumps(mark))


def _done(out: Path, name: str) -> Counts | None:
    """A shard's counts, if it is marked and its files are still there: a power cut, or a person,
    may have lost some. One that has other content may hold that person's work."""
    mark, whole = read_state(out / STATE / f"{name}.json"), True
    for file, size in mark["files"].items() if mark else ():
        found = (out / file).stat().st_size if (out / file).is_file() else 0
        if found not in (0, size):
            raise InputError(
                f"{out / file}: was edited or damaged since butfor wrote it; move it away, and "
                "repeat the command to have it written again"
            )
        whole &= found == size
    return Counts(mark["counts"]) if mark and whole else None
