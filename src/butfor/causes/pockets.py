"""Objects that go for good: into a pocket, or into a hole that shows only by what it swallows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from butfor.causes.contacts import Oddity, Stage
from butfor.causes.cushions import VANISHING
from butfor.core.arrays import Floats, as_xy
from butfor.core.things import Zone, numbered
from butfor.physics.record import CENTRE, centres_of

HOLE = (0.9, 3.0)  # an object's radii


def holes(stage: Stage, vanishings: Sequence[Oddity], patches: Sequence[Zone]) -> list[Zone]:
    """The boxes of the small patches at which a moving object vanished."""
    found = [
        box
        for box in patches
        for gone in vanishings
        if (girth := stage.things[gone.body].shape.girth)
        and all(
            HOLE[0] < side / 2 / girth < HOLE[1]
            for side in (box.right - box.left, box.bottom - box.top)
        )
        and box.widened(girth / 2).holds(np.array(gone.at))
    ]
    found = list(dict.fromkeys(found))
    return [
        Zone(name, z.left, z.top, z.right, z.bottom, swallows=True)
        for name, z in zip(numbered(["pocket"] * len(found)), found, strict=True)
    ]


def pocket_near(at: complex, girth: float, zones: Sequence[Zone]) -> Zone | None:
    near = [
        z for z in zones if z.swallows and z.widened((VANISHING - 1) * girth).holds(np.array(at))
    ]
    return min(near, key=lambda zone: abs(zone.middle - at), default=None)


def drop(states: Floats, last_seen: int, pocket: Zone, girth: float) -> None:
    """End one object's (steps, 6) states in a pocket. It may have been seen in it, or last seen on
    its way there."""
    path = centres_of(states)
    outside = np.flatnonzero(
        ~pocket.holds(path[: last_seen + 1]) & ~np.isnan(path[: last_seen + 1])
    )
    if not len(outside):
        return
    step, at = int(outside[-1]) + 1, complex(path[outside[-1]])
    stride = max(abs(at - path[max(step - 2, 0)]), girth / 20)
    while step < len(states) and not pocket.holds(np.array(at)):
        at += (pocket.middle - at) * min(1, stride / abs(pocket.middle - at))
        states[step] = states[step - 1]
        states[step, CENTRE], step = as_xy(at), step + 1
    states[step:] = np.nan
