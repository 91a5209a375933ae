"""Fitting and scoring the ranker for logs, on MECD."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from butfor.core.answers import SCHEMA, Displays
from butfor.core.arrays import Floats
from butfor.core.errors import InputError, check_choice
from butfor.core.scores import Evaluation
from butfor.datasets import mecd
from butfor.files.paths import Where, check_new, new_file
from butfor.rankers import text
from butfor.rankers.choice import Named
from butfor.rankers.for_logs import LogRanker
from butfor.rankers.predictions import read_predictions, write_predictions

FOLDS = 5


@dataclass(frozen=True)
class TextWeights(Displays):
    path: Path
    videos: int
    notes: tuple[str, ...] = ()

    def __fspath__(self) -> str:
        return str(self.path)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "out": str(self.path), "videos": self.videos}

    def __str__(self) -> str:
        return f"The weights from {self.videos:,} videos are in {self.path}; name it with --method."


def train_text(data: Path, out: Path, settings: dict[str, Any], device: str | None) -> TextWeights:
    if unknown := sorted(name for name, value in settings.items() if value is not None):
        raise InputError(f"text has no setting {unknown[0]}")
    path = out if out.suffix.lower() == ".json" else out / text.SHIPPED.name
    check_new(path)
    names, cases = mecd.read_mecd(data)
    models = {name: text.fitted(name, text.weighed(name, cases, device)) for name in text.MODELS}
    content = {
        "butfor_text_ranker": 1,
        "source": f"{data.name}, {len(cases)} timelines in MECD's layout",
        "videos": " ".join(sorted(text.digests(names))),
        "models": {name: model.model_dump() for name, model in models.items()},
    }
    with new_file(path) as scratch:
        scratch.write_text(json.dumps(content) + "\n", "utf-8")
    return TextWeights(path, len(cases))


def evaluate_mecd(
    data: Where,
    model: Named | None = None,
    *,
    predictions: Where | None = None,
    folds: int | None = None,
    out: Where | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """With ``folds``, or on the videos that the weights learned from, it cross-validates."""
    (names, cases), notes = mecd.read_mecd(Path(data)), []
    is_rule = isinstance(model, str) and model in mecd.RULES
    if isinstance(model, str) and not re.search(r"[/:.]", model) and not Path(model).exists():
        check_choice("model", model, (*text.MODELS, "previous-event", *mecd.RULES))
    ranker = LogRanker.of("position" if is_rule or predictions else model or "text", device)
    weights = ranker.weights or text.Weights.read()
    known = set(weights.videos.split())
    seen = sum(digest in known for digest in text.digests(names))
    if folds is None and 2 * seen > len(names) >= FOLDS:
        folds = FOLDS
        notes.append(
            f"the text rankers learned from these videos, so they are refitted in {folds} folds"
        )
    elif seen and folds is None:
        notes.append(f"the weights learned from {seen:,} of these videos, which flatters them")

    def by_text(name: str) -> list[Floats]:
        if folds is None:
            return text.rank_by(name, weights, device, cases)
        return mecd.cross_validated(name, names, cases, folds, device)

    baselines = {name: rule(cases) for name, rule in mecd.RULES.items()}
    baselines["position"] = by_text("position")
    if predictions is not None:
        name, (scores, notes) = os.fspath(predictions), read_predictions(Path(predictions), cases)
    elif is_rule:
        name, scores = str(model), baselines[str(model)]
    else:
        name, scores = ranker.name, by_text(ranker.model) if ranker.weights else ranker(cases)
    if out is not None:
        write_predictions(Path(out), cases, scores)
    tallies = {rule: mecd.tally(cases, values) for rule, values in baselines.items()}
    setting = {"dataset": "mecd"} | ({"folds": folds} if folds else {})
    count = sum(int(case.targets[0]) for case in cases)
    return Evaluation(name, count, setting, mecd.tally(cases, scores), tallies, tuple(notes))
