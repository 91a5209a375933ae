"""A billiard table's cushions and pockets. The cloth's edge gives them roughly, and bounces
exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from butfor.causes.courses import Course
from butfor.causes.scenery import ODD_BORDER
from butfor.core.arrays import Points
from butfor.core.shapes import Shape, offset_from_segments
from butfor.core.things import Fixed, Zone
from butfor.core.tracks import Tracks

# All in radii of a ball.
NOSE = 1.7  # from the cloth's edge to a cushion's
UNSEEN, BOUNCED = 0.5, 0.1  # how far off that may be
WIDEST = 3.5
MOUTHS = {True: 3.1, False: 2.3}  # from a pocket's middle to a cushion's end: a corner's, a side's
DROPS = {True: 1.3, False: 0.3}  # how far before the cushions' line a ball drops
VANISHING = 5.0  # a ball that is last seen this near a pocket is in it
SIDES = {1j: "top", -1 + 0j: "right", -1j: "bottom", 1 + 0j: "left"}  # by inward normal


def table_of(
    tracks: Tracks, courses: Sequence[Course], pockets: Points
) -> tuple[list[Fixed], list[Zone]]:
    """``pockets`` are on the edge of the tracks' plane, whose sides are 1."""
    assert tracks.size
    radius, (width, height) = tracks.things[0].shape.radius, tracks.size
    sites = pockets.real * width + 1j * pockets.imag * height
    edges = {normal: min(0, (complex(width, height) / normal).real) for normal in SIDES}
    measured = {
        normal: _noses(courses, normal, edge, sites, radius) for normal, edge in edges.items()
    }
    everywhere = [nose for noses, _ in measured.values() for nose in noses]
    usual = float(np.mean([NOSE * radius * bool(len(pockets)), *everywhere]))
    lines = {
        normal: edges[normal] + (float(np.median(noses)) if noses else min(usual, widest))
        for normal, (noses, widest) in measured.items()
    }
    left, top, right, bottom = lines[1], lines[1j], -lines[-1], -lines[-1j]
    mouths = left + pockets.real * (right - left) + 1j * (top + pockets.imag * (bottom - top))
    cornered = (pockets.real % 1 == 0) & (pockets.imag % 1 == 0)
    zones = [
        Zone(_pocket_name(pocket), mouth.real, mouth.imag, mouth.real, mouth.imag, swallows=True)
        for pocket, mouth in zip(pockets.tolist(), mouths.tolist(), strict=True)
    ]
    zones = [
        _opened(*each, radius)
        for each in zip(zones, pockets.tolist(), cornered.tolist(), strict=True)
    ]
    corners = [
        complex(left, top),
        complex(right, top),
        complex(right, bottom),
        complex(left, bottom),
    ]
    dropped = np.concatenate(
        [[0j], *(course.points[-12:] for course in courses if course.times[-1] < tracks.times[-1])]
    )
    fixed = []
    for (normal, name), start, end in zip(
        SIDES.items(), corners, np.roll(corners, -1), strict=True
    ):
        along, error = (
            (end - start) / abs(end - start),
            (BOUNCED if measured[normal][0] else UNSEEN) * radius,
        )
        gaps = sorted(
            (((mouth - start) / along).real, MOUTHS[corner] * radius)
            for mouth, corner in zip(mouths.tolist(), cornered.tolist(), strict=True)
            if abs(((mouth - start) / along).imag) < radius
        ) or [(0.0, 0.0), (abs(end - start), 0.0)]
        for (first, after), (last, before) in pairwise(gaps):
            ends = start + along * np.array([first + after, last - before])
            for side, inward in ((0, along), (1, -along)) if after else ():  # what dropped, fitted
                near = dropped[np.abs(dropped - ends[side]) < 3 * radius]
                for _ in range(6):
                    if (np.abs(offset_from_segments(near, ends[0], ends[1])) < 1.1 * radius).any():
                        ends[side] += inward * radius / 4
            solid = len(pockets) or measured[normal][0]  # or else it may be the edge of a desk
            fixed.append(
                Fixed(
                    f"{name} cushion",
                    Shape(tuple(ends[::-1].tolist())),
                    solidity=1.0 if solid else ODD_BORDER,
                    error=error,
                )
            )
    return fixed, zones


def _noses(
    courses: Sequence[Course], normal: complex, edge: float, sites: Points, radius: float
) -> tuple[list[float], float]:
    """How far from an edge each bounce puts the cushion; and the farthest that it can be."""

    def room(points: Points) -> np.ndarray:
        apart = np.abs(points[:, None] - sites).min(axis=1, initial=np.inf)
        return np.asarray((points[apart > 6 * radius] / normal).real - edge - radius)

    turns = [
        kink.at
        for course in courses
        for kink in course.kinks
        if kink.simple
        and (kink.before / normal).real
        < -3 * kink.error
        < 3 * kink.error
        < (kink.after / normal).real
    ]
    widest = float(
        np.concatenate([room(course.knots[1]) for course in courses]).min(initial=np.inf)
    )
    noses = room(np.array(turns, complex))
    return noses[noses < min(WIDEST * radius, widest + radius / 2)].tolist(), widest


def _pocket_name(pocket: complex) -> str:
    row, column = (
        ("top ", "", "bottom ")[round(2 * pocket.imag)],
        ("left ", "", "right ")[round(2 * pocket.real)],
    )
    return f"{row}{column}{'' if row and column else 'middle '}pocket"


def _opened(mouth: Zone, pocket: complex, cornered: bool, radius: float) -> Zone:
    """From a little before the mouth to well behind it."""
    wide, inside = mouth.widened(VANISHING * radius), mouth.widened(DROPS[cornered] * radius)
    wide = wide if cornered else mouth.widened(1.5 * MOUTHS[False] * radius)
    return replace(
        wide,
        left=inside.left if pocket.real == 1 else wide.left,
        right=inside.right if pocket.real == 0 else wide.right,
        top=inside.top if pocket.imag == 1 else wide.top,
        bottom=inside.bottom if pocket.imag == 0 else wide.bottom,
    )
