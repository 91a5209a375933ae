"""One input, ready for questions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from butfor.causes.timeline import Cast, timeline_of
from butfor.core.events import Event, Timeline
from butfor.physics.record import Record
from butfor.physics.replay import HandOver
from butfor.physics.scene import Scene

OVERRUN = 1.5  # seconds for which a replay runs past the clip's end, since late is not lost


@dataclass(frozen=True, eq=False)
class Episode:
    """What was seen."""

    cast: Cast
    record: Record
    end: float
    oddities: tuple[Event, ...] = ()

    @cached_property
    def timeline(self) -> Timeline:
        return timeline_of(self.record, self.cast, self.end, self.oddities)


class Member(NamedTuple):
    """One plausible version of the scene."""

    scene: Scene
    record: Record
    """It runs ``OVERRUN`` past the clip's end."""
    state_at: HandOver | None = None
    absent: frozenset[int] = frozenset()
    """Things that, in this version, are only spots on the floor."""


class Ensemble(Protocol):
    """Versions of a scene that differ by as much as is not known about it."""

    method: str

    def member(self, index: int) -> Member:
        """The same for the same ``index``."""

    def summary(self) -> dict[str, Any] | None:
        """How well it fits what was seen, if it was fitted."""
