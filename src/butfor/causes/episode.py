"""One input, ready for questions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from butfor.causes.timeline import Cast, timeline_of
from butfor.core.events import Event, Timeline
from butfor.core.views import View
from butfor.physics.record import Record
from butfor.physics.replay import HandOver
from butfor.physics.scene import Scene

OVERRUN = 1.5  # seconds for which a replay runs past the clip's end, since late is not lost
MOVED = 0.5  # radii


@dataclass(frozen=True, eq=False)
class Episode:
    """What was seen."""

    cast: Cast
    record: Record
    end: float
    oddities: tuple[Event, ...] = ()
    """Their places are in the plane."""
    first_id: int = 1
    camera: Callable[[float], View] | None = None
    """How a shaky camera has moved by each time."""
    told: Timeline | None = None
    """The timeline, if this is a part of a longer episode."""

    def steadied(self, pixel: complex, time: float) -> complex:
        """Where a pixel of the frame at ``time`` is in the first frame."""
        return complex(self.camera(time).flat(pixel)) if self.camera else pixel

    def moves(self, body: int) -> bool:
        path = self.record.centres[:, body]
        return bool(
            np.nanmax(np.abs(path - path[np.isnan(path).argmin()]))
            > MOVED * self.cast.things[body].shape.girth
        )

    @cached_property
    def timeline(self) -> Timeline:
        if self.told is not None:
            return self.told
        return timeline_of(self.record, self.cast, self.end, self.oddities, self.first_id)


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
