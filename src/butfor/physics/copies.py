"""Many versions of one scene, far apart in one engine, so that a step of all is one call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from butfor.core.arrays import Floats
from butfor.physics.engine import Engine
from butfor.physics.scene import Scene

APART = 1e5  # times the smallest object's reach


class Copies:
    """The scenes have the same things, and move by the first one's gravity and slowing."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        first = scenes[0]
        self._count, self._bodies, self._parts = len(scenes), len(first.bodies), len(first.fixed)
        apart = APART * min(thing.shape.reach for thing in first.things)
        self._origins = np.zeros((self._count, self._bodies, 6))
        self._origins[..., 1] = apart * np.arange(self._count)[:, None]
        self._parked = self._origins.copy()
        self._parked[..., 2] = -apart * np.arange(1, self._bodies + 1)
        fixed = (
            replace(part, shape=part.shape.moved(apart * copy)) if part.solidity else part
            for copy, scene in enumerate(scenes)
            for part in scene.fixed
        )
        bodies = (body for scene in scenes for body in scene.bodies)
        self._engine = Engine(replace(first, bodies=tuple(bodies), fixed=tuple(fixed)))
        for index, state in enumerate(self._parked.reshape(-1, 6).tolist()):
            self._engine.add(index, state)

    def run(self, states: Floats, steps: int) -> tuple[Floats, Floats]:
        """From (bodies, 6, copies) states, NaN for an absent body: the next (bodies, steps, 6,
        copies) states, and (bodies, steps, sides, copies) whether each body touches each side.
        Sides
        are indexed as in a contact."""
        start = states.transpose(2, 0, 1)
        start = np.where(np.isnan(start), self._parked, start + self._origins)
        moved, (step, one, other) = self._engine.leap(start.reshape(-1, 6), steps)
        moved = moved.reshape(steps, *self._origins.shape) - self._origins
        moved[:, np.isnan(states[:, 1]).T] = np.nan
        touching = np.zeros((self._bodies, steps, self._bodies + self._parts, self._count))
        for ours, theirs in ((one, other), (other, one)):
            rows = ours >= 0
            copy, body = np.divmod(ours[rows], self._bodies)
            side = np.where(theirs < 0, ~(~theirs % max(self._parts, 1)), theirs % self._bodies)
            touching[body, step[rows], side[rows], copy] = 1
        return moved.transpose(2, 0, 3, 1), touching
