"""Several takes before one background, which no change of the picture parts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.core.things import numbered
from butfor.core.tracks import Tracks

LEAP = 2.5  # radii from where it was heading, past which an object has not simply gone on
EMPTY = 0.25  # seconds for which a view must be empty between two takes, if nothing leaps
BRIEF = 4  # moments


def takes_of(tracks: Tracks) -> list[Tracks]:
    """A take ends where no object goes on, unless that is one lone object's leap."""
    seen = ~np.isnan(tracks.centres)
    busy = np.flatnonzero(seen.any(axis=1))
    if len(busy) < 2 * BRIEF:
        return [tracks]
    times, centres = tracks.times[busy], tracks.centres[busy]
    girths, spans = (
        np.array([thing.shape.girth for thing in tracks.things]),
        np.diff(times)[:, None],
    )
    moves = np.diff(centres, axis=0)
    velocities = np.pad(np.nan_to_num(moves / spans), ((1, 1), (0, 0)))
    # A bounce, or a start from rest, is as fast as the step before or the step after.
    pace = np.maximum(np.abs(velocities[:-2]), np.abs(velocities[2:]))
    frame = float(np.median(np.diff(tracks.times)))
    blank = spans > 2.5 * frame
    on_course = np.abs(moves - velocities[:-2] * spans) < LEAP * girths + 0.3 * pace * spans
    on_course &= ~blank | (
        np.abs(velocities[2:] - velocities[:-2]) * frame < 0.5 * pace * frame + 0.1 * girths
    )
    in_reach = np.abs(moves) < LEAP * girths + 1.5 * pace * spans
    goes_on = on_course | (in_reach & ~blank)
    several = np.maximum(seen[busy][1:].sum(axis=1), seen[busy][:-1].sum(axis=1)) > 1
    cuts = busy[1:][
        ~goes_on.any(axis=1)
        & (several | (spans[:, 0] > EMPTY) | (blank[:, 0] & ~in_reach.any(axis=1)))
    ]
    if not len(cuts):
        return [tracks]
    takes = []
    for start, stop in zip([0, *cuts], [*cuts, len(seen)], strict=True):
        inside = busy[(busy >= start) & (busy < stop)]
        present = np.flatnonzero(seen[inside].sum(axis=0) >= BRIEF).tolist()
        if present:
            takes.append(_renumbered(tracks.select(slice(inside[0], inside[-1] + 1), present)))
    return takes or [tracks]


def _renumbered(tracks: Tracks) -> Tracks:
    names = numbered([thing.name.rstrip("0123456789 ") or thing.name for thing in tracks.things])
    return replace(
        tracks,
        things=tuple(replace(t, name=name) for t, name in zip(tracks.things, names, strict=True)),
    )
