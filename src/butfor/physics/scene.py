"""Everything that the engine needs to know."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.things import Fixed, Thing, Zone

STRIDE = 1 / 6  # radii that an object may move in one step; more would let grazes slip through
FINE_STRIDE = 1 / 200  # and in one substep: the depth at which a contact is found


@dataclass(frozen=True)
class Body:
    """An object's material and its state at the start."""

    thing: Thing
    at: complex = 0j
    velocity: complex = 0j
    angle: float = 0.0
    spin: float = 0.0
    mass: float = 1.0
    bounce: float = 1.0
    """A contact's restitution is the geometric mean of its two sides'; so is its friction."""
    friction: float = 0.0


@dataclass(frozen=True)
class Scene:
    bodies: tuple[Body, ...]
    fixed: tuple[Fixed, ...] = ()
    size: tuple[float, float] = (800.0, 600.0)
    duration: float = 10.0
    gravity: float = 0.0
    """Downward, in units a second squared; 0 is a table seen from above."""
    drag: float = 0.0
    """The rate, per second, at which speed decays."""
    braking: float = 0.0
    """The constant deceleration from a table's surface, in units a second squared."""
    rate: float = 60.0
    """Steps a second."""
    substeps: int = 1
    """A step in which something touches is split into this many."""
    zones: tuple[Zone, ...] = ()
    sideways: float = 0.0
    """Gravity's pull to the right, where a camera is not level."""

    @property
    def things(self) -> tuple[Thing, ...]:
        return tuple(body.thing for body in self.bodies)

    def start(self) -> Floats:
        """(bodies, 6) states, laid out as in a record."""
        rows = [
            (b.angle, b.at.real, b.at.imag, b.velocity.real, b.velocity.imag, b.spin)
            for b in self.bodies
        ]
        return np.array(rows, float).reshape(-1, 6)


def stepping(things: Sequence[Thing], speed: float) -> tuple[float, int]:
    """The steps a second, and the substeps, that place contacts well up to this ``speed``."""
    radius = min(thing.shape.girth for thing in things)
    rate = max(30, math.ceil(speed / radius / STRIDE))
    return rate, max(1, math.ceil(speed / radius / rate / FINE_STRIDE))
