"""What rankers work on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from butfor.causes.graph import EventGraph
from butfor.core.arrays import Flags, Floats, Ints
from butfor.core.events import Event, Timeline


@dataclass(frozen=True, eq=False)
class Case:
    """One video's timeline, and the targets in it. A target's candidates are the events before it.

    An event's place is its id less one.
    """

    id: int
    events: Timeline
    objects: tuple[str, ...]
    """The things that move. A log of everyday events has none."""
    targets: Ints
    """(targets,) places, rising, none of them 0."""
    truth: Flags
    """(targets, events) whether each is a trigger; all false where nobody knows."""
    features: Floats
    """(events, width), from any source. The width is 0 where none was asked for."""
    video: Path | None = None

    @cached_property
    def times(self) -> Floats:
        """(events, 2) starts and ends."""
        return np.array([(event.start, event.end) for event in self.events])

    @property
    def candidates(self) -> Flags:
        """(targets, events)"""
        return np.arange(len(self.events)) < self.targets[:, None]

    @cached_property
    def graph(self) -> EventGraph:
        return EventGraph(self.events, self.objects)

    def questions(self) -> Iterator[Question]:
        for place, truth in zip(self.targets.tolist(), self.truth, strict=True):
            features = self.features[: place + 1].copy()
            triggers = tuple((np.flatnonzero(truth) + 1).tolist())
            yield Question(
                self.id, self.events[place], self.events[:place], self.objects, features, triggers
            )


@dataclass(frozen=True, eq=False)
class Question:
    """One target, as a user's own ranker gets it: with nothing that starts later."""

    video_id: int
    target: Event
    candidates: Timeline
    objects: tuple[str, ...]
    features: Floats
    """(candidates + 1, width): the candidates' rows, and then the target's."""
    triggers: tuple[int, ...] = ()
    """The true triggers' ids, for training. A ranker that is being scored gets none."""


class Ranker(Protocol):
    def __call__(self, cases: Sequence[Case]) -> list[Floats]:
        """For each case, (targets, events) probabilities, with 0 for what is no candidate."""
