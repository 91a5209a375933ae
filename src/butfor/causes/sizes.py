"""Objects' sizes from where they meet, for tracks that give none or give them in another sense."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np

from butfor.causes.clock import steady
from butfor.causes.courses import courses_of
from butfor.core.shapes import Shape
from butfor.core.tracks import Tracks

AGREE = 0.1  # the share by which given sizes may differ from the distances at contacts
GUESSED = 0.3  # the error of a size that no contact shows, as a share
ALONG = 0.85  # the least cosine between a push and the line of centres


def with_contact_sizes(tracks: Tracks) -> tuple[Tracks, float, list[str]]:
    """The tracks with sizes that fit their collisions; the sizes' error; notes for the user.

    A radius of 0 stands for an unknown one.
    """
    given = np.array([thing.shape.reach for thing in tracks.things])
    known = bool((given > 0).all())
    if known and not all(thing.shape.is_disc for thing in tracks.things):
        return tracks, 0.0, []
    radii = given if known else np.full(len(given), _rough_radius(tracks))
    meetings = _meetings(_resized(tracks, radii))
    if not meetings:
        note = "the tracks give no sizes and show no collision, so the objects' size is a guess"
        return _resized(tracks, radii), 0.0 if known else GUESSED, [] if known else [note]
    ratio = float(np.median([distance / (radii[a] + radii[b]) for a, b, distance in meetings]))
    if known and (abs(ratio - 1) < AGREE or not 0.3 < ratio < 3):
        return tracks, 0.0, []
    if known:
        note = (
            f"objects collide at {ratio:.2f} times the distance that their sizes imply, so the "
            "sizes were scaled"
        )
        return _resized(tracks, radii * ratio), 0.0, [note]
    pairs = np.zeros((len(meetings), len(radii)))
    for row, (a, b, _) in enumerate(meetings):
        pairs[row, [a, b]] = 1
    misses = np.array([distance for _, _, distance in meetings]) - pairs @ (radii * ratio)
    radii = np.maximum(radii * ratio + np.linalg.lstsq(pairs, misses)[0], 0.2 * radii * ratio)
    error = 0.02 if np.ptp(radii) < AGREE * radii.mean() else GUESSED / 2
    return (
        _resized(tracks, radii),
        error,
        ["the tracks give no sizes, so they were taken from the distances at collisions"],
    )


def _resized(tracks: Tracks, radii: np.ndarray) -> Tracks:
    things = (
        thing if thing.shape.reach == radius else replace(thing, shape=Shape.disc(float(radius)))
        for thing, radius in zip(tracks.things, radii, strict=True)
    )
    return replace(tracks, things=tuple(things))


def _rough_radius(tracks: Tracks) -> float:
    """A thirtieth of the ground covered, or less if two centres come closer than that allows."""
    seen = tracks.centres[~np.isnan(tracks.centres)]
    radius = max(np.ptp(seen.real), np.ptp(seen.imag)) / 30 or 1.0
    for a, b in combinations(range(len(tracks.things)), 2):
        closest = np.fmin.reduce(np.abs(tracks.centres[:, a] - tracks.centres[:, b]))
        radius = min(radius, max(closest / 2, radius / 5)) if closest == closest else radius
    return float(radius)


def _meetings(tracks: Tracks) -> list[tuple[int, int, float]]:
    """Pairs pushed apart along their line of centres at one moment, and their distance then."""
    tracks, _ = steady(tracks)
    frame = float(np.median(np.diff(tracks.times)))
    courses = courses_of(tracks)
    kinks = sorted(
        (
            (kink, body)
            for body, course in enumerate(courses)
            for kink in course.kinks
            if kink.simple
        ),
        key=lambda entry: entry[0].time,
    )
    meetings = []
    for index, (one, a) in enumerate(kinks):
        for other, b in kinks[index + 1 : index + 6]:
            apart = complex(courses[b].at(one.time)) - one.at
            if a == b or other.time - one.time > frame / 2 or not apart:
                continue
            pushes = (-one.change / apart, other.change / apart)
            closing = ((other.before - one.before) / apart).real < 0
            middle = one.at + apart / 2
            between = any(abs(c.at(one.time) - middle) < 0.2 * abs(apart) for c in courses)
            if closing and not between and all(push.real > ALONG * abs(push) for push in pushes):
                meetings.append((a, b, abs(apart)))
    closest = {
        (a, b): np.fmin.reduce(np.abs(tracks.centres[:, a] - tracks.centres[:, b]))
        for a, b, _ in meetings
    }
    return [(a, b, distance) for a, b, distance in meetings if distance < 1.2 * closest[a, b]]
