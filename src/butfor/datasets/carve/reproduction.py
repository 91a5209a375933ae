"""The training runs behind the paper's Tables 1 and 2."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.core.scores import Tally
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.build import SUBSETS
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.paper_tables import ABLATIONS, HELD_OUT, TABLE_1, Reproduction
from butfor.files.paths import replace_file
from butfor.jobs.executors import Executor
from butfor.jobs.folders import claimed, read_state
from butfor.learning.checkpoints import SETTINGS, Checkpoint
from butfor.learning.devices import choose_device
from butfor.learning.schedule import Schedule
from butfor.rankers.cases import Case
from butfor.rankers.designs import MODELS, PRESETS, Design, settle
from butfor.rankers.learned import load_ranker
from butfor.rankers.metrics import METRICS, tally

SCORES = "scores.json"  # a run's sums for each video, by split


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
    base: str = ""
    """The row that it is compared with."""


class Plan(NamedTuple):
    preset: str
    changes: Mapping[str, Any]
    seeds: int
    backbone: str | None
    pixels: int | None
    pixel_subset: str

    def rows(self, subsets: Iterable[str]) -> Iterator[Row]:
        def row(name: str, model: str, own: Mapping[str, Any], **more: str) -> Row:
            has_preset = self.preset not in PRESETS or model in PRESETS[self.preset]
            design, schedule = settle(
                model, self.preset if has_preset else "default", {**self.changes, **own}
            )
            return Row(name, design, schedule, **more)

        for subset in subsets:
            for model in filter(TABLE_1.__contains__, MODELS):
                yield row(f"{model}-{subset}", model, {}, subset=subset)
        for name, (_, own, _) in ABLATIONS.items():
            yield row(f"cern-{name}", "cern", own, base="cern-all")
        for seed in range(1, self.seeds):
            yield row(
                f"cern-seed-{seed}",
                "cern",
                {"seed": self.changes.get("seed", 0) + seed},
                base="cern-all",
            )
        for model in ("cern", "ripple"):
            yield row(f"{model}-robust", model, {}, labels="robust", by="layout")
        if self.backbone:
            seen = {"backbone": self.backbone, "pixels": self.pixels}
            tuned = seen | {"finetune": True, "without": ["timestamps"]}
            videos = dict.fromkeys(("subset", "scored_on"), self.pixel_subset)
            for name, own in (("objects", {}), ("frozen", seen), ("finetuned", tuned)):
                yield row(f"pixels-{name}", "cern", own, base="pixels-objects", **videos)


def reproduce(
    carve: Carve,
    out: Path,
    plan: Plan,
    only: list[str],
    executor: Executor,
    device: str | None,
    progress: bool,
) -> Reproduction:
    """Each row trains in a folder of its own, which resumes, and keeps its scores there."""
    carve.check(labels="paper", subset=plan.pixel_subset)
    videos = carve.settings["videos"]
    sizes = {name: size for name, size in SUBSETS.items() if size < videos} | {"all": videos}
    rows = [row for row in plan.rows(sizes) if row.labels in carve.settings["labels"]]
    for part in only:
        if not any(part in row.name for row in rows):
            raise InputError(
                f"no run has {part!r} in its name; they are: {', '.join(row.name for row in rows)}"
            )
    named = [row for row in rows if not only or any(part in row.name for part in only)]
    wanted = [row for row in rows if any(row.name in (each.name, each.base) for each in named)]
    gpu = device != "cpu" if executor.ray else choose_device(device).type != "cpu"
    executor = replace(executor, gpu=gpu)
    settings = {"preset": plan.preset, **plan.changes}
    with claimed(out, {"reproduction": "carve", "build": carve.settings, **settings}):
        work = partial(
            _run, carve.folder, out, wanted, device, progress and executor.runs_here(len(wanted))
        )
        try:
            for row in rows:  # one with another backbone is refused before any work
                if (out / row.name / SETTINGS).exists():
                    _train(carve, out, row, device, False)
            with executor.running(work, range(len(wanted)), [carve.folder, out]) as finished:
                for _ in tqdm(finished, total=len(wanted), unit=" runs", disable=not progress):
                    pass
        finally:
            _read.cache_clear()
        shown = settings | {
            k: v
            for k, v in plan._asdict().items()
            if plan.backbone and v and k.startswith(("backbone", "pixel"))
        }
        tables = Reproduction(out, dict(_scores(carve, out, rows)), sizes, shown)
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


def _train(carve: Carve, out: Path, row: Row, device: str | None, progress: bool) -> Checkpoint:
    benchmark = _Kept(carve, row.labels, row.by, row.subset)
    return benchmark.train(row.design, row.schedule, out / row.name, device, progress)


def _run(
    data: Path, out: Path, rows: list[Row], device: str | None, progress: bool, index: int
) -> None:
    row, carve = rows[index], Carve(data)
    checkpoint = _train(carve, out, row, device, progress)
    if read_state(checkpoint.folder / SCORES) is None:
        ranker, benchmark = (
            load_ranker(checkpoint, device),
            _Kept(carve, row.labels, row.by, row.scored_on),
        )
        splits = {split: benchmark.cases(split) for split in HELD_OUT}
        sums = {
            split: tally(cases, ranker.rank(cases)).sums.tolist() for split, cases in splits.items()
        }
        replace_file(checkpoint.folder / SCORES, json.dumps(sums))


def _scores(carve: Carve, out: Path, rows: list[Row]) -> Iterator[tuple[tuple[str, str], Tally]]:
    """By name and split: the rows that are finished, whichever command ran them, and the rules."""
    settings = {}
    for row in rows:
        for split, sums in (read_state(out / row.name / SCORES) or {}).items():
            yield (row.name, split), Tally(METRICS, np.array(sums))
            settings[row.labels, row.by, split] = Benchmark(carve, row.labels, row.by)
    for (labels, _, split), benchmark in settings.items():
        for rule, scores in benchmark.baselines(benchmark.cases(split, features=False)).items():
            yield (f"{rule}-{labels}", split), scores
