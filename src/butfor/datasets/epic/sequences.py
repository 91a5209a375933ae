"""Each video's actions as a sequence of events, and the pasts that an oracle is shown."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Protocol

import numpy as np

from butfor.core.arrays import Flags, Floats, Ints
from butfor.files.epic import Segment
from butfor.rankers.labels import PAST as PAST

TOP = 5


@dataclass(frozen=True, eq=False)
class Sequences:
    """All videos' events end to end. Adjacent segments of one action are one event."""

    events: Sequence[Segment]
    """Each with the id of its first segment."""
    firsts: Ints
    """(events,) each one's first segment, among those that they were made of."""
    visual: Floats | None = None
    """(events, width)"""

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> Sequences:
        runs = [list(run) for _, run in groupby(segments, lambda s: (s.video, s.verb, s.noun))]
        events = [run[0]._replace(end=max(each.end for each in run)) for run in runs]
        return cls(events, np.cumsum([0, *map(len, runs)])[:-1])

    def seeing(self, of_segments: Floats) -> Sequences:
        """With each event's mean of its segments' visual features."""
        counts = np.diff(self.firsts, append=len(of_segments))[:, None]
        means = np.add.reduceat(of_segments, self.firsts) / counts
        return replace(self, visual=means.astype(np.float32))

    @cached_property
    def videos(self) -> dict[str, Ints]:
        """Each one's events."""
        runs = groupby(range(len(self.events)), lambda at: self.events[at].video)
        return {video: np.array(list(run)) for video, run in runs}

    @cached_property
    def places(self) -> Ints:
        """(events,) each one's place in its video, from 0."""
        return np.concatenate([np.arange(len(each)) for each in self.videos.values()])

    @cached_property
    def times(self) -> Floats:
        return np.array([(event.start, event.end) for event in self.events])

    @cached_property
    def digest(self) -> str:
        whole = hashlib.sha256(json.dumps(self.events).encode())
        whole.update(b"" if self.visual is None else self.visual.tobytes())
        return whole.hexdigest()

    def pasts(self, targets: Ints) -> Pasts:
        back = np.arange(PAST, 0, -1)
        rows = np.where(back <= self.places[targets, None], targets[:, None] - back, -1)
        return Pasts(self, rows, np.zeros(rows.shape, bool))


@dataclass(frozen=True, eq=False)
class Pasts:
    """N observations, each of the events before some action."""

    sequences: Sequences
    rows: Ints
    """(N, 18) indices of ``sequences.events``, oldest first; -1 before a video's start."""
    masked: Flags
    """(N, 18) the events that must not be looked at."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> list[Segment | None]:
        """One observation's events, with None for each that is masked."""
        pairs = zip(self.rows[index].tolist(), self.masked[index].tolist(), strict=True)
        return [None if masked else self.sequences.events[row] for row, masked in pairs if row >= 0]


class Oracle(Protocol):
    def __call__(self, pasts: Pasts) -> Ints:
        """(N, 5, 2): the verb and noun classes of the five likeliest next actions."""


def foresees(oracle: Oracle, pasts: Pasts, targets: Ints) -> Flags:
    """Whether each target is among the oracle's five."""
    truth = np.array([pasts.sequences.events[at][4:6] for at in targets.tolist()]).reshape(-1, 1, 2)
    return np.asarray((oracle(pasts) == truth).all(2).any(1))
