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
    known, frame = {thing.name: thing for thing in seen.things}, np.median(np.diff(seen.times))
    sizes = [
        t.shape.reach / metres / known[t.name].shape.reach
        for t in given.things
        if t.name in known and t.shape.reach
    ]
    if given.in_metres == (metres == 1) or (
        given.in_metres and sizes and abs(np.median(sizes) - 1) > 0.05
    ):
        raise InputError(
            "the tracks do not lie in the video; repeat the --scale that they were written with"
        )
    if len(given.times) > 1 and np.median(np.diff(given.times)) / seconds < 0.9 * frame:
        raise InputError(
            "the tracks' times are not the video's; repeat the --capture-fps that they were "
            "written with"
        )
    given = replace(
        given, times=given.times / seconds, centres=given.centres / metres, in_metres=False
    )
    given = between(given, seen.times[0] - frame / 2, seen.times[-1] + frame / 2)
    things = tuple(
        known.get(thing.name)
        or replace(
            thing,
            shape=thing.shape.scaled(1 / metres) if thing.shape.reach else seen.things[0].shape,
        )
        for thing in given.things
    )
    return replace(given, things=things, size=seen.size, pixel=seen.pixel, view=seen.view)
