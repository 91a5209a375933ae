"""The dataset's pairs as cases for rankers, and Table 3's scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from butfor.core.arrays import Floats, unit_rows
from butfor.core.errors import InputError, check_choice
from butfor.core.events import Event, logged
from butfor.core.scores import Tally
from butfor.datasets.epic.dataset import NAME, EpicAr
from butfor.datasets.epic.sequences import PAST
from butfor.rankers.cases import Case, Ranker
from butfor.rankers.labels import LABELLER, label_features
from butfor.rankers.metrics import tally
from butfor.rankers.rules import by_position, evenly

INPUTS = ("label", "visual", "both")


@dataclass(frozen=True)
class Benchmark:
    dataset: EpicAr
    inputs: str = "label"
    encoder: str = LABELLER
    device: str | None = None

    def __post_init__(self) -> None:
        check_choice("inputs", self.inputs, INPUTS)
        if self.inputs != "label" and not self.dataset.settings["visual"]:
            raise InputError(f"{self.dataset.folder}: was built with no --visual features")

    @property
    def training_data(self) -> dict[str, Any]:
        build = self.dataset.settings
        return {"dataset": NAME, "inputs": self.inputs, "encoder": self.encoder, "build": build}

    @cached_property
    def _events(self) -> dict[str, list[Any]]:
        return self.dataset.table("events").drop_columns("visual").to_pydict()

    @cached_property
    def _features(self) -> Floats:
        parts = []
        if self.inputs != "visual":
            parts.append(label_features(self._events["text"], self.encoder, self.device))
        if self.inputs != "label":
            rows = pc.list_flatten(self.dataset.table("events")["visual"]).to_numpy()
            rows = rows.reshape(len(self._events["id"]), -1)
            parts.append(unit_rows(rows))
        return np.hstack(parts)

    @cached_property
    def pairs(self) -> list[dict[str, Any]]:
        return self.dataset.table("pairs").to_pylist()

    def cases(self, split: str, features: bool = True) -> list[Case]:
        """One for each pair, under its id. Its events are the target and the 18 before it."""
        check_choice("split", split, self.dataset.splits)
        events, found = self._events, []
        rows = {key: at for at, key in enumerate(zip(events["video"], events["id"], strict=True))}
        spans = list(zip(events["start"], events["end"], events["text"], strict=True))
        every = self._features if features else np.zeros((len(spans), 0), np.float32)
        for pair in (pair for pair in self.pairs if pair["split"] == split):
            stop = rows[pair["video"], pair["target"]] + 1
            ours = slice(stop - PAST - 1, stop)
            timeline: tuple[Event, ...] = tuple(logged(n, *s) for n, s in enumerate(spans[ours], 1))
            truth = np.arange(PAST + 1)[None] == PAST - (pair["target"] - pair["trigger"])
            found.append(Case(pair["id"], timeline, (), np.array([PAST]), truth, every[ours]))
        if not found:
            raise InputError(f"{self.dataset.folder}: has no {split} pair; build from more videos")
        return found

    def videos_of(self, cases: Sequence[Case]) -> list[str]:
        return [self.pairs[case.id]["video"] for case in cases]

    @cached_property
    def rules(self) -> dict[str, Ranker]:
        """The best position is that of the most training pairs."""
        backs = [p["target"] - p["trigger"] for p in self.pairs if p["split"] == "train"]
        best = int(np.bincount(backs or [1]).argmax())
        return {
            "random": evenly,
            "previous-event": partial(by_position, 1),
            "best-position": partial(by_position, best),
        }

    def tally(self, cases: Sequence[Case], scores: Sequence[Floats]) -> Tally:
        """A target has one trigger, so the paper's accuracy is whether the top pick is it."""
        each = tally(cases, scores)
        videos, owners = np.unique(self.videos_of(cases), return_inverse=True)
        sums = np.zeros((len(videos), *each.sums.shape[1:]))
        np.add.at(sums, owners, each.sums)
        names = {"accuracy": "hit_at_1", "hit_at_1": "hit_at_1"}
        names |= {"average_precision": "average_precision"}
        return Tally(tuple(names), sums[:, [each.names.index(name) for name in names.values()]])
