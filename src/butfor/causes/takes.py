"""Several takes before one background, which no change of the picture parts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.core.things import numbered
from butfor.core.tracks import Tracks

LEAP = 2.5  # radii from where it was heading, past which an object has not simply gone on
BRIEF = 4  # moments


def takes_of(tracks: Tracks) -> list[Tracks]:
    """A take ends where no object goes on, unless that is one lone object's leap."""
    seen = ~np.isnan(tracks.centres)
    busy = np.flatnonzero(seen.any(axis=1))
    if len(busy) < 2 * BRIEF:
        return [tracks]
    frame, girths = (
        float(np.median(np.diff(tracks.times))),
        np.array([t.shape.girth for t in tracks.things]),
    )
    steady = (np.abs(np.diff(tracks.centres[busy], axis=0)) < LEAP * girths).any(axis=1)
    blank = np.diff(tracks.times[busy]) > 2.5 * frame
    cuts = [
        int(busy[at + 1])
        for at in np.flatnonzero(blank | ~steady)
        if _is_cut(tracks, busy[at], busy[at + 1], bool(blank[at]), frame)
    ]
    if not cuts:
        return [tracks]
    takes = []
    for start, stop in zip([0, *cuts], [*cuts, len(seen)], strict=True):
        inside = busy[(busy >= start) & (busy < stop)]
        present = np.flatnonzero(seen[inside].sum(axis=0) >= BRIEF).tolist()
        if present:
            takes.append(_renumbered(tracks.select(slice(inside[0], inside[-1] + 1), present)))
    return takes or [tracks]


def _is_cut(tracks: Tracks, before: int, after: int, blank: bool, frame: float) -> bool:
    """After a blank, one object out of place is enough; without one, several must be, and all."""
    near, first, going, placed = (
        slice(max(before - BRIEF, 0), after + BRIEF + 1),
        max(before - BRIEF, 0),
        0,
        [],
    )
    for thing, path in zip(tracks.things, tracks.centres[near].T, strict=True):
        rows = np.flatnonzero(~np.isnan(path))
        going += len(rows) > 0
        if not 0 < (split := int(np.searchsorted(rows, after - first))) < len(rows):
            continue
        moves, spans, girth = (
            np.abs(np.diff(path[rows])),
            np.diff(tracks.times[near][rows]),
            thing.shape.girth,
        )
        pace = np.delete(moves / spans, split - 1).max(initial=0)
        at, size = path[rows[split]], tracks.size or (np.inf, np.inf)
        # What was hidden in mid-view does not come in at the edge.
        enters = (
            blank
            and tracks.size
            and min(at.real, at.imag, size[0] - at.real, size[1] - at.imag)
            < 2 * (girth + pace * frame)
        )
        reach = (
            6 * girth if enters else LEAP * girth + (1 if blank else 2.5) * pace * spans[split - 1]
        )
        heading = np.diff(path[rows])[split - 2] / spans[split - 2] if split > 1 else np.nan
        went_on = abs(at - path[rows[split - 1]] - heading * spans[split - 1]) < LEAP * girth
        placed.append(moves[split - 1] < reach or went_on)
    return not (placed and all(placed)) if blank else going > 1 and not any(placed)


def _renumbered(tracks: Tracks) -> Tracks:
    names = numbered([thing.name.rstrip("0123456789 ") or thing.name for thing in tracks.things])
    return replace(
        tracks,
        things=tuple(replace(t, name=name) for t, name in zip(tracks.things, names, strict=True)),
    )
