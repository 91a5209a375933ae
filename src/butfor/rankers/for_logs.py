"""The ranker that a user names for a log."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.limits import MAX_RANKED
from butfor.rankers import text
from butfor.rankers.cases import Case, Ranker
from butfor.rankers.choice import Choice, Named, own_function
from butfor.rankers.clues import WINDOW
from butfor.rankers.labels import PAST, label_features
from butfor.rankers.rules import by_position


@dataclass(frozen=True)
class LogRanker:
    name: str
    ranker: Ranker
    window: int
    """The most events before a target that it weighs."""
    weights: text.Weights | None = None
    model: str = ""
    """Which of the ``weights``' models."""

    def __call__(self, cases: Sequence[Case]) -> list[Floats]:
        return self.ranker(cases)

    @classmethod
    def of(cls, named: Named, device: str | None = None) -> LogRanker:
        if own := own_function(named):
            return cls(own[0], Choice(own[0], own=own[1]).ranker(False), MAX_RANKED)
        name = os.fspath(named)  # type: ignore[arg-type]
        path = Path(name) / text.SHIPPED.name if Path(name).is_dir() else Path(name)
        if name in text.MODELS or (path.suffix.lower() == ".json" and path.exists()):
            model = name if name in text.MODELS else "text"
            weights = text.Weights.read(text.SHIPPED if name in text.MODELS else path)
            return cls(name, partial(text.rank_by, model, weights, device), WINDOW, weights, model)
        if name == "previous-event":
            return cls(name, partial(by_position, 1), 1)
        if not Path(name).is_dir():
            raise InputError(
                f"for a log, {name!r} is not a checkpoint, FILE.py:FUNCTION, or one of: "
                f"{', '.join(text.MODELS)}, previous-event"
            )
        choice = Choice.of(named)
        trained = choice.checkpoint.settings.get("data", {}) if choice.checkpoint else {}
        if trained.get("inputs") != "label":
            raise InputError(f"{choice.name}: does not read events' words, which is all a log has")
        network = choice.ranker(False, device)

        def by_labels(cases: Sequence[Case]) -> list[Floats]:
            texts = [event.text for case in cases for event in case.events]
            rows, told = label_features(texts, trained["encoder"], device), []
            for case in cases:
                told.append(replace(case, features=rows[: len(case.events)]))
                rows = rows[len(case.events) :]
            return network(told)

        return cls(choice.name, by_labels, PAST)
