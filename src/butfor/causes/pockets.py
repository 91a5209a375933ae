"""Objects that go for good: into a pocket, or into a hole that shows only by what it swallows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from butfor.causes.courses import LOST_FROM, Course
from butfor.causes.cushions import VANISHING
from butfor.core.arrays import Floats, as_xy
from butfor.core.things import Zone
from butfor.core.tracks import Tracks
from butfor.physics.record import CENTRE, centres_of

HOLE = (1.05, 3.0)  # an object's radii


def holes(tracks: Tracks, courses: Sequence[Course], boxes: Sequence[Zone]) -> list[Zone]:
    """Those of some patches' boxes into which an object was heading when it was last seen."""
    found, frame = [], float(np.median(np.diff(tracks.times)))
    for thing, course in zip(tracks.things, courses, strict=True):
        girth, velocity = thing.shape.girth, complex(course.pieces[-1].velocity(course.times[-1]))
        if course.times[-1] < tracks.times[-1] - LOST_FROM * frame and abs(velocity) > girth:
            ahead = course.points[-1] + velocity / abs(velocity) * np.linspace(
                0, 1.5 * girth + 2 * abs(velocity) * frame, 9
            )
            found += [
                box
                for box in boxes
                if box.holds(ahead).any()
                and all(
                    HOLE[0] < side / 2 / girth < HOLE[1]
                    for side in (box.right - box.left, box.bottom - box.top)
                )
            ]
    return list(dict.fromkeys(found))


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
