"""The training runs behind the paper's Tables 1 and 2."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.core.scores import Tally
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.build import SUBSETS
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.paper_tables import ABLATIONS, HELD_OUT, SIZES, Reproduction
from butfor.files.paths import replace_file
from butfor.jobs.executors import run_locally, workers_for
from butfor.jobs.folders import claimed
from butfor.learning.devices import choose_device
from butfor.learning.schedule import Schedule
from butfor.rankers.cases import Case
from butfor.rankers.designs import MODELS, PRESETS, Design, settle
from butfor.rankers.learned import load_ranker
from butfor.rankers.metrics import METRICS, tally


@dataclass(frozen=True)
class Row:
    """One network to train, and the subset to score it on."""

    name: str
    design: Design
    schedule: Schedule
    labels: str = "paper"
    by: str = "video"
    subset: str = "all"
    scored_on: str = "all"


def rows_of(
    preset: str,
    changes: Mapping[str, Any],
    seeds: int,
    backbone: str | None,
    pixels: int | None,
    pixel_subset: str,
) -> Iterator[Row]:
    def row(name: str, model: str, own: Mapping[str, Any], **data: str) -> Row:
        chosen = "default" if preset in PRESETS and model not in PRESETS[preset] else preset
        design, schedule = settle(model, chosen, {**changes, **own})
        return Row(name, design, schedule, **data)

    for subset, size in SIZES.items():
        for model in MODELS:
            yield row(f"{model}-{size}", model, {}, subset=subset)
    for name, (_, own, _) in ABLATIONS.items():
        yield row(f"cern-{name}", "cern", own)
    for seed in range(1, seeds):
        yield row(f"cern-seed-{seed}", "cern", {"seed": (changes.get("seed") or 0) + seed})
    for model in ("cern", "ripple"):
        yield row(f"{model}-robust", model, {}, labels="robust", by="layout")
    if backbone:
        seen = {"backbone": backbone, "pixels": pixels}
        tuned = seen | {"finetune": True, "without": ["timestamps"]}
        for name, own in (("objects", {}), ("frozen", seen), ("finetuned", tuned)):
            yield row(f"pixels-{name}", "cern", own, subset=pixel_subset, scored_on=pixel_subset)


def reproduce(
    carve: Carve,
    out: Path,
    rows: Iterable[Row],
    only: list[str],
    workers: int | None,
    device: str | None,
    progress: bool,
) -> Reproduction:
    """Each row trains in a folder of its own, which resumes, and keeps its scores there."""
    carve.check(labels="paper")
    rows = [row for row in rows if row.labels in carve.settings["labels"]]
    for part in only:
        if not any(part in row.name for row in rows):
            raise InputError(
                f"no run has {part!r} in its name; they are: {', '.join(row.name for row in rows)}"
            )
    wanted = [row for row in rows if not only or any(part in row.name for part in only)]
    if choose_device(device).type != "cpu":
        workers = workers or 1
    workers = workers_for(workers, len(wanted))
    with claimed(out, {"reproduction": "carve", "build": carve.settings}):
        work = partial(_run, carve.folder, out, wanted, device, progress and workers == 1)
        try:
            with closing(run_locally(work, range(len(wanted)), workers)) as finished:
                for _ in tqdm(finished, total=len(wanted), unit=" runs", disable=not progress):
                    pass
            scores = dict(_scores(carve, out, rows))
        finally:
            _read.cache_clear()
        tables = Reproduction(out, scores)
        replace_file(out / "tables.md", f"{tables}\n")
    return tables


class _Kept(Benchmark):
    """It reads each split once a process, and not once a row."""

    def cases(self, split: str, features: bool = True) -> list[Case]:
        cases = _read(self.carve.folder, self.labels, self.by, split)
        return [case for case in cases if case.id < SUBSETS.get(self.subset, np.inf)]


@lru_cache(3)
def _read(folder: Path, labels: str, by: str, split: str) -> list[Case]:
    return Benchmark(Carve(folder), labels, by).cases(split)


def _run(
    data: Path, out: Path, rows: list[Row], device: str | None, progress: bool, index: int
) -> None:
    row, carve = rows[index], Carve(data)
    folder = out / row.name
    checkpoint = _Kept(carve, row.labels, row.by, row.subset).train(
        row.design, row.schedule, folder, device, progress
    )
    for split in HELD_OUT:
        if not (path := folder / f"{split}.npy").exists():
            cases = _Kept(carve, row.labels, row.by, row.scored_on).cases(split)
            np.save(
                content := io.BytesIO(),
                tally(cases, load_ranker(checkpoint, device).rank(cases)).sums,
            )
            replace_file(path, content.getvalue())


def _scores(carve: Carve, out: Path, rows: list[Row]) -> Iterator[tuple[tuple[str, str], Tally]]:
    """By name and split: the rows that are finished, whichever command ran them, and the rules."""
    done = [
        row for row in rows if all((out / row.name / f"{split}.npy").exists() for split in HELD_OUT)
    ]
    settings = dict.fromkeys((row.labels, row.by, row.scored_on) for row in done)
    for split in HELD_OUT:
        for row in done:
            yield (row.name, split), Tally(METRICS, np.load(out / row.name / f"{split}.npy"))
        for labels, by, subset in settings:
            benchmark = Benchmark(carve, labels, by, subset)
            for rule, scores in benchmark.baselines(benchmark.cases(split, features=False)).items():
                yield (f"{rule}-{labels}-{subset}", split), scores
