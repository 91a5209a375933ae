"""Frames to tracks."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image, Ints
from butfor.core.errors import CannotTellError
from butfor.core.limits import MAX_OBJECTS, MAX_SAMPLES
from butfor.core.shapes import Shape
from butfor.core.things import Thing, name_things
from butfor.core.tracks import Tracks
from butfor.vision.background import SMALLEST, Backdrop
from butfor.vision.camera import MOST_CHANGE, NOT_RIGID
from butfor.vision.linking import link, stitch
from butfor.vision.outlines import Circles, Poses, fit_circles, fit_poses, shape_of
from butfor.vision.rims import NO_RIMS, RAYS, RimFinder, Rims

FEWEST_SIGHTINGS = 4
LEAST_RIM = 0.15  # the share of its rays that a sighting needs
MOST_DOUBT = 12.0  # a position this many times worse than a clear one is left out
AGREES = 0.6  # the share of a rim that must lie on the object's shape
RIGID = 0.6  # the share of its sightings in which a rigid object keeps its shape
SPECK = 0.3  # of the largest object's radius; a smaller thing that keeps no shape is noise
BATCH = 2048  # sightings fitted at once, which bounds the memory


def track(frames: Iterable[tuple[float, Image]], backdrop: Backdrop, scale: float = 1.0) -> Tracks:
    """The tracks of the rigid objects in ``frames``, in pixels times ``scale``."""
    times, numbers, rims = _sightings(frames, backdrop)
    batches = [_rows(rims, slice(at, at + BATCH)) for at in range(0, len(numbers) + 1, BATCH)]
    fits = [fit_circles(batch.points) for batch in batches]
    circles = Circles(*map(np.concatenate, zip(*fits, strict=True)))
    np.clip(circles.radii, 1, None, out=circles.radii)
    trails = link(times, numbers, circles, rims.colours)
    trails = [rows for rows in trails if len(rows) >= min(FEWEST_SIGHTINGS, len(times))]
    if len(trails) > 10 * MAX_OBJECTS:
        raise CannotTellError(NOT_RIGID)
    rigid = _rigid_objects(
        stitch(trails, numbers, circles, rims.colours), rims, circles, len(times)
    )
    if len(rigid) > MAX_OBJECTS or len(rigid) * len(times) > MAX_SAMPLES:
        raise CannotTellError(f"{len(rigid)} objects over {len(times)} frames is past the limits")

    centres = np.full((len(times), len(rigid)), np.nan, complex)
    angles, doubt = np.zeros(centres.shape), np.ones(centres.shape)
    looks = []
    for column, (rows, shape, poses) in enumerate(rigid):
        good = (poses.agreement > AGREES) & (poses.doubt < MOST_DOUBT)
        at = numbers[rows[good]], column
        centres[at] = (
            poses.centres[good] + (0.5 + 0.5j)
        ) * scale  # from a pixel's index to its middle
        angles[at] = poses.angles[good]
        doubt[at] = np.maximum(1, poses.doubt[good] / np.median(poses.doubt[good])) ** 2
        red, green, blue = np.median(rims.colours[rows[good]], axis=0).astype(int).tolist()
        scaled = Shape(tuple(corner * scale for corner in shape.corners), shape.radius * scale)
        looks.append(((red, green, blue), scaled))
    names = name_things(looks)
    things = tuple(Thing(name, shape, rgb) for name, (rgb, shape) in zip(names, looks, strict=True))
    height, width = backdrop.image.shape[:2]
    return Tracks(things, times, centres, angles, doubt, (width * scale, height * scale))


def _rows(rims: Rims, rows: Ints | slice) -> Rims:
    return Rims(rims.seeds[rows], rims.lengths[rows], rims.colours[rows])


def _sightings(
    frames: Iterable[tuple[float, Image]], backdrop: Backdrop
) -> tuple[Floats, Ints, Rims]:
    """The time of each usable frame, and each sighting's frame and rim."""
    radii = sorted(backdrop.radii) or [SMALLEST]
    small = radii[len(radii) // 10]
    stride = int(np.clip(small / 7, 1, 4))
    smallest = max(SMALLEST, 1.5 * stride, 0.2 * small)
    finder = RimFinder(backdrop.image, backdrop.tolerance, stride, smallest)
    times, found, covered = [], [NO_RIMS], 0
    for time, frame in frames:
        change = finder.change(frame)
        if cv2.countNonZero(change) > 1.5 * MOST_CHANGE * change.size:
            covered += 1  # a title card or a flash
            continue
        times.append(time)
        found.append(finder.rims(frame, change))
    if covered > len(times):
        raise CannotTellError(NOT_RIGID)
    numbers = np.repeat(np.arange(len(times)), [len(rims.seeds) for rims in found[1:]])
    rims = Rims(*map(np.concatenate, zip(*found, strict=True)))
    usable = np.flatnonzero((~np.isnan(rims.lengths)).sum(axis=1) >= LEAST_RIM * RAYS)
    return np.array(times), numbers[usable], _rows(rims, usable)


def _rigid_objects(
    trails: list[Ints], rims: Rims, circles: Circles, frames: int
) -> list[tuple[Ints, Shape, Poses]]:
    """The trails that keep one shape. Fails if something sizeable that keeps none is there too."""
    rigid, loose = [], []
    for rows in trails:
        few = rows[:: len(rows) // 200 + 1]
        shape = shape_of(_rows(rims, few).points, Circles(*(part[few] for part in circles)))  # type: ignore[arg-type]
        batches = np.array_split(rows, len(rows) // BATCH + 1)
        fits = [
            fit_poses(shape, _rows(rims, part).points, circles.centres[part]) for part in batches
        ]
        poses = Poses(*map(np.concatenate, zip(*fits, strict=True)))
        good = (poses.agreement > AGREES) & (poses.doubt < MOST_DOUBT)
        if good.mean() > RIGID and shape.reach >= SMALLEST:
            rigid.append((rows, shape, poses))
        else:
            loose.append((len(rows), shape.reach))
    largest = max((shape.reach for _, shape, _ in rigid), default=0.0)
    if sum(count for count, reach in loose if reach > SPECK * largest) > 0.25 * frames:
        raise CannotTellError(NOT_RIGID)
    return rigid
