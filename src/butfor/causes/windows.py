"""The part of a long shot that a question's replays cover, so that they cost no more than a short
one's."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from butfor.causes.episode import OVERRUN, Ensemble, Episode, Member
from butfor.core.errors import CannotTellError
from butfor.physics.record import Record

WHOLE = 60.0  # seconds of a shot that are replayed whole
BEFORE, AFTER = 30.0, 10.0  # or else this much around the target


def around(
    episode: Episode, ensemble: Ensemble, time: float | None
) -> tuple[Episode, Ensemble, tuple[str, ...]]:
    """The two, cut down if need be, and a note that says so. ``time`` is the target's."""
    times = episode.record.times
    if episode.end - times[0] <= WHOLE or ensemble.method != "twin":
        return episode, ensemble, ()
    if time is None:
        raise CannotTellError(
            f"a shot of over {WHOLE:g} s is replayed only around something that happened in "
            "it; pick a stretch with --start and --end"
        )
    first, last = np.searchsorted(times, [time - BEFORE, min(time + AFTER, episode.end)]).tolist()
    record = episode.record.cut(first, last + 1)
    start, end = float(record.times[0]), float(record.times[-1])
    part = replace(
        episode,
        cast=replace(episode.cast, pushes=record.pushes),
        record=record,
        end=end,
        oddities=tuple(oddity for oddity in episode.oddities if start <= oddity.start <= end),
        told=tuple(event for event in episode.timeline if start < event.start <= end),
    )
    window = _Window(ensemble, first, last + 1 + round(OVERRUN * episode.cast.rate))
    return part, window, (f"objects were taken away at {start:.2f} s, and replayed to {end:.2f} s",)


class _Window:
    def __init__(self, whole: Ensemble, first: int, stop: int) -> None:
        self._whole, self._first, self.method = whole, first, whole.method
        self._record: Record = whole.member(0).record.cut(first, stop)

    def member(self, index: int) -> Member:
        member = self._whole.member(index)
        state_at = member.state_at
        assert state_at
        return member._replace(
            record=self._record, state_at=lambda step, body: state_at(step + self._first, body)
        )

    def summary(self) -> dict[str, Any] | None:
        return self._whole.summary()
