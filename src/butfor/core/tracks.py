"""Where each object was at each moment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from butfor.core.arrays import Flags, Floats, Points
from butfor.core.things import Thing
from butfor.core.views import SQUARE_ON, View


@dataclass(frozen=True, eq=False)
class Tracks:
    things: tuple[Thing, ...]
    times: Floats
    """(moments,) seconds, rising."""
    centres: Points
    """(moments, things), NaN where an object is not seen."""
    angles: Floats
    """(moments, things) radians, clockwise on the screen."""
    doubt: Floats
    """(moments, things) each position's error over that of a clear view, which is 1."""
    size: tuple[float, float] | None = None
    """The width and height of the view, when known."""
    pixel: float = 0.0
    """The step to which positions may have been rounded, by a renderer or a tracker."""
    view: View = SQUARE_ON
    """How the plane of these positions lies in a video's pixels."""
    handled: Flags | None = None
    """(moments, things) whether a hand, a cue or the like is at the object."""
    in_metres: bool = False

    def __post_init__(self) -> None:
        shape = (len(self.times), len(self.things))
        if not self.centres.shape == self.angles.shape == self.doubt.shape == shape:
            raise ValueError(f"tracks need arrays of shape {shape}")
        if not (np.diff(self.times) > 0).all():
            raise ValueError("the times of tracks must rise")

    @classmethod
    def of(
        cls,
        things: tuple[Thing, ...],
        times: Floats,
        centres: Points,
        size: tuple[float, float] | None = None,
    ) -> Tracks:
        """Tracks of which only the centres are known."""
        return cls(things, times, centres, np.zeros(centres.shape), np.ones(centres.shape), size)

    def select(self, moments: list[int] | slice, things: list[int]) -> Tracks:
        return Tracks(
            tuple(self.things[thing] for thing in things),
            self.times[moments],
            self.centres[moments][:, things],
            self.angles[moments][:, things],
            self.doubt[moments][:, things],
            self.size,
            self.pixel,
            self.view,
            None if self.handled is None else self.handled[moments][:, things],
            self.in_metres,
        )
