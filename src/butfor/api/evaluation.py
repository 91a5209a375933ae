"""``evaluate``, for every benchmark."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from butfor.api.epic import evaluate_epic
from butfor.api.mecd import evaluate_mecd
from butfor.api.quizzes import COLUMNS, evaluate_answers
from butfor.api.rankers import evaluate_carve
from butfor.core.errors import InputError, check_choice
from butfor.core.scores import Evaluation
from butfor.datasets.manifest import Dataset
from butfor.files.paths import check_new
from butfor.rankers.choice import Named
from butfor.rankers.predictions import WRITTEN

FEW = 5  # videos
BENCHMARKS: dict[str, Callable[..., Evaluation]] = {
    "carve": evaluate_carve,
    "epic-ar": evaluate_epic,
    "mecd": evaluate_mecd,
    **{name: partial(evaluate_answers, name) for name in COLUMNS},
}


def evaluate(
    benchmark: str,
    data: str | os.PathLike[str] | Dataset,
    model: Named | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model, or a file of ``predictions``, beside rules that learn nothing.

    ``options`` are named as the command's. ``out`` gets the model's predictions.
    """
    check_choice("benchmark", benchmark, BENCHMARKS)
    scoring = BENCHMARKS[benchmark]
    if unknown := sorted(options.keys() - inspect.signature(scoring).parameters.keys()):
        raise InputError(f"{benchmark} has no option {unknown[0]}")
    if model is not None and options.get("predictions") is not None:
        raise InputError("give a model or a file of predictions, not both")
    if options.get("out") is not None:
        check_new(Path(options["out"]), (".json",) if benchmark in COLUMNS else WRITTEN)
    scored = scoring(data, model, **options)
    if 0 < (count := len(scored.tally.sums)) < FEW:
        doubt = f"the intervals are drawn over videos, and mean little with only {count}"
        return replace(scored, notes=(*scored.notes, doubt))
    return scored
