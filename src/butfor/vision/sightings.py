"""Everything that stands out in each frame, before it is known what is what."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image, Ints, Points, as_points
from butfor.core.errors import NoObjectsError
from butfor.vision.camera import MOST_CHANGE, NOT_RIGID
from butfor.vision.rims import RAYS, Rims, joined_rims

LEAST_RIM = 0.15  # the share of its rays that a sighting needs
REACHING = 3.5  # radii of length from which a blob may be a hand or a cue


class Finder(Protocol):
    @property
    def stride(self) -> int: ...

    def change(self, frame: Image) -> Image: ...

    def rims(self, frame: Image, change: Image) -> Rims: ...


class Sightings(NamedTuple):
    times: Floats
    """Of the frames that could be used."""
    frames: Ints
    """Each sighting's, in order."""
    rims: Rims
    large: list[Points]
    """For each frame, points on the outlines of what is larger than an object."""


def sight(
    frames: Iterable[tuple[float, Image]], finder: Finder, radius: float, framed: bool = True
) -> Sightings:
    """``radius`` is an object's usual one, in pixels. If ``framed``, only what reaches in from the
    picture's edge can be a hand: anything else may be an object that was missed."""
    times, found, large, covered = [], [], [], 0
    for time, frame in frames:
        change = finder.change(frame)
        if cv2.countNonZero(change) > 1.5 * MOST_CHANGE * change.size:
            covered += 1  # a title card or a flash
            continue
        times.append(time)
        found.append(finder.rims(frame, change))
        large.append(_outlines(change, max(radius, 2) / finder.stride, framed) * finder.stride)
    if covered > len(times):
        raise NoObjectsError(NOT_RIGID)
    numbers = np.repeat(np.arange(len(times)), [len(rims.seeds) for rims in found])
    rims = joined_rims(found)
    usable = np.flatnonzero((~np.isnan(rims.lengths)).sum(axis=1) >= LEAST_RIM * RAYS)
    return Sightings(np.array(times), numbers[usable], rims.take(usable), large)


def _outlines(mask: Image, radius: float, framed: bool) -> Points:
    points, (height, width) = [np.zeros(0, "c8")], mask.shape
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) > 2 * REACHING * radius:
            x, y, across, down = cv2.boundingRect(contour)
            if max(across, down) > REACHING * radius and not (
                framed and min(x, y, width - x - across, height - y - down) > 1
            ):
                points.append(as_points(contour[:: max(1, int(radius / 2)), 0]).astype("c8"))
    return np.concatenate(points)
