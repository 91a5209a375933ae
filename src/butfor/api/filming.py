"""A video, or tracks, as shots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from butfor.causes.observation import observe
from butfor.causes.takes import takes_of
from butfor.core.errors import CannotTellError, InputError, NoObjectsError
from butfor.core.things import Zone
from butfor.core.tracks import Tracks
from butfor.twin.shots import Shot, shot_of

if TYPE_CHECKING:
    from butfor.vision.watch import Picture

MOST_NOTED = 3  # shots that are left out


def shots_of(
    watched: Iterable[tuple[Tracks, Picture | None] | CannotTellError],
    zones: Sequence[Zone],
    notes: list[str],
) -> list[Shot]:
    """Raises ``CannotTellError`` if none can be followed. Events are numbered through them all."""
    shots: list[Shot] = []
    failures: list[CannotTellError] = []
    for found in watched:
        if isinstance(found, CannotTellError):
            failures.append(found)
            continue
        takes = takes_of(found[0])
        for take in takes:
            try:
                first_id = 1 + sum(len(shot.episode.timeline) for shot in shots)
                shots.append(shot_of(observe(take, found[1], zones), found[1], first_id))
            except CannotTellError as error:
                when = (
                    f"from {take.times[0]:.2f} to {take.times[-1]:.2f} s, "
                    if len(takes) > 1
                    else ""
                )
                failures.append(type(error)(f"{when}{error}"))
    if not shots:
        # A title card has no objects, but what is shown after it may have failed for want of them.
        failures.sort(key=lambda error: not isinstance(error, NoObjectsError))
        raise failures[0] if failures else NoObjectsError("every shot is too short to follow")
    notes += [
        f"left out: {error}"
        for error in failures[:MOST_NOTED]
        if "no object is seen" not in str(error)
    ]
    return shots


def between(tracks: Tracks, start: float, end: float) -> Tracks:
    moments = np.flatnonzero((tracks.times >= start) & (tracks.times <= end)).tolist()
    if not moments:
        raise InputError(
            f"nothing lies between start and end; the tracks run from {tracks.times[0]:g} to "
            f"{tracks.times[-1]:g} s"
        )
    return tracks.select(
        moments, np.flatnonzero((~np.isnan(tracks.centres[moments])).any(axis=0)).tolist()
    )


def corrected(seen: Tracks, given: Tracks, metres: float, seconds: float) -> Tracks:
    """A user's tracks in the place of a shot's own, which they were made from."""
    given = replace(given, times=given.times / seconds, centres=given.centres / metres)
    slack = float(np.median(np.diff(seen.times))) / 2
    given = between(given, seen.times[0] - slack, seen.times[-1] + slack)
    assert seen.size
    if np.nanmax(np.abs(given.centres)) < 0.05 * min(seen.size) or np.nanmedian(
        np.abs(given.centres)
    ) > 2 * max(seen.size):
        raise InputError(
            "the tracks do not lie in the video; repeat the --scale that they were written with"
        )
    known = {thing.name: thing for thing in seen.things}
    things = tuple(
        known.get(thing.name)
        or replace(
            thing,
            shape=thing.shape.scaled(1 / metres) if thing.shape.reach else seen.things[0].shape,
        )
        for thing in given.things
    )
    return replace(given, things=things, size=seen.size, pixel=seen.pixel, view=seen.view)
