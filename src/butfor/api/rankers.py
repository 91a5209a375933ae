"""Training and scoring rankers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from butfor.core.errors import InputError, check_choice
from butfor.core.extras import optional_imports
from butfor.core.scores import Evaluation
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.paper_tables import Reproduction
from butfor.jobs.executors import Executor
from butfor.rankers.cases import Question
from butfor.rankers.choice import Choice, Named
from butfor.rankers.predictions import read_predictions, write_predictions

Folder = str | os.PathLike[str]
MOST_SEEDS = 100


def evaluate_carve(
    data: Folder | Carve,
    model: Named | None = None,
    *,
    predictions: Folder | None = None,
    labels: str | None = None,
    split: str = "test",
    by: str | None = None,
    subset: str = "all",
    out: Folder | None = None,
    limit: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """``model`` is a rule's name, a checkpoint's folder, a function of your own, or ``twin``; by
    default the contact walk. ``labels`` and ``by`` default to those of its training. ``limit``
    takes the split's first videos."""
    if limit is not None and limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}")
    choice = None if model == "twin" else Choice.of("contact-walk" if model is None else model)
    if choice and ray:
        raise InputError("ray applies only to the model twin")
    checkpoint = choice.checkpoint if choice else None
    chosen = Benchmark.like(
        _opened(data), checkpoint, labels or (None if choice else "robust"), by, subset
    )
    if not choice and chosen.labels != "robust":
        raise InputError("the twin is scored on robust labels: it answers as `why` does")
    notes = chosen.check_unseen(checkpoint, split) if checkpoint else []
    ranker = choice and choice.ranker(chosen.spare_main, device, progress)
    cases, more = chosen.cases(split, features=bool(choice and not choice.is_rule))[:limit], None
    if predictions is not None:
        name, (scores, notes) = os.fspath(predictions), read_predictions(Path(predictions), cases)
    elif choice and ranker:
        name, scores = choice.name, ranker(cases)
    else:
        from butfor.datasets.carve.twin_benchmark import twin_scores

        name = "twin"
        scores, more = twin_scores(chosen.carve, cases, Executor(workers, ray), progress)
        notes = ["the twin saw only the pixels; the baselines were given the true events"]
    if out is not None:
        write_predictions(Path(out), cases, scores)
    scored = chosen.evaluation(name, split, cases, scores, notes)
    return replace(scored, tally=scored.tally.beside(more)) if more else scored


def questions(
    data: Folder | Carve,
    split: str = "train",
    *,
    labels: str | None = None,
    by: str = "video",
    subset: str = "all",
) -> Iterator[Question]:
    """Each target of a split with its candidates, features and triggers, for a model of your
    own."""
    cases = Benchmark.like(_opened(data), None, labels, by, subset).cases(split)
    return (question for case in cases for question in case.questions())


def reproduce(
    paper: str,
    data: Folder | Carve,
    out: Folder,
    *,
    preset: str = "default",
    only: str | Iterable[str] = (),
    backbone: str | None = None,
    pixels: int | None = None,
    pixel_subset: str = "all",
    seeds: int = 1,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Reproduction:
    """Train and score what the paper's Tables 1 and 2 need, or resume, and write the tables."""
    check_choice("benchmark", paper, ["carve"])
    with optional_imports():
        from butfor.datasets.carve import reproduction
    carve, parts = _opened(data), [only] if isinstance(only, str) else list(only)
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"seeds must be from 1 to {MOST_SEEDS}, not {seeds}")
    changes = {name: value for name, value in settings.items() if value is not None}
    plan = reproduction.Plan(preset, changes, seeds, backbone, pixels, pixel_subset)
    return reproduction.reproduce(
        carve, Path(out), plan, parts, Executor(workers, ray), device, progress
    )


def _opened(data: Folder | Carve) -> Carve:
    return data if isinstance(data, Carve) else Carve(Path(data))
