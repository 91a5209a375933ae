"""Frames to tracks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Ints
from butfor.core.errors import CannotTellError, NoObjectsError
from butfor.core.limits import MAX_OBJECTS, MAX_SAMPLES
from butfor.core.shapes import Shape
from butfor.core.things import Thing, name_things
from butfor.core.tracks import Tracks
from butfor.vision.background import Backdrop
from butfor.vision.camera import MOST_CHANGE, NOT_RIGID
from butfor.vision.following import Candidate, follow
from butfor.vision.linking import link, stitch
from butfor.vision.outlines import RAGGED, Circles, Poses, fit_poses, rough_circles, shape_of
from butfor.vision.plain import BOLD
from butfor.vision.rims import RAYS, RimFinder, Rims, joined_rims
from butfor.vision.survey import SMALLEST

FEWEST_SIGHTINGS = 4
LEAST_RIM = 0.15  # the share of its rays that a sighting needs
MOST_DOUBT = 12.0  # a position this many times worse than a clear one is left out
AGREES = 0.6  # the share of a rim that must lie on the object's shape
RIGID = 0.6  # the share of its sightings in which a rigid object keeps its shape
WEAK = 0.25  # of the plainest object's size times contrast; less is an artefact, unless it is
CRISP = 0.04  # this true to its shape for a while, or is in view for half the clip
STAYS = 0.8  # the share of frames in which an object that goes nowhere is seen
LOOSE = 0.25  # the share of frames in which something that is not rigid may be in view
BATCH = 2048  # sightings fitted at once, which bounds the memory

Frames = Callable[[], Iterable[tuple[float, Image]]]
"""Starts a pass over the frames and their times."""


class Sighted(NamedTuple):
    """An object, in the pixel indices of the frames that show it."""

    frames: Ints
    shape: Shape
    colour: Floats
    poses: Poses


def track(frames: Frames, backdrop: Backdrop, scale: float = 1.0) -> Tracks:
    """The tracks of the rigid objects in ``frames``, in pixels times ``scale``."""
    times, numbers, rims = _sightings(frames(), backdrop)
    batches = [rims.take(slice(at, at + BATCH)) for at in range(0, len(numbers) + 1, BATCH)]
    fits = [rough_circles(batch.points) for batch in batches]
    circles = Circles(*map(np.concatenate, zip(*fits, strict=True)))
    trails = link(times, numbers, circles, rims.colours)
    trails = [rows for rows in trails if len(rows) >= min(FEWEST_SIGHTINGS, len(times))]
    if len(trails) > 10 * MAX_OBJECTS:
        raise NoObjectsError(NOT_RIGID)
    if backdrop.sensitivity.plain:
        shown = set(times.tolist())
        kept = (frame for time, frame in frames() if time in shown)
        rigid = _followed(kept, backdrop, trails, numbers, rims, circles, len(times))
    else:
        rigid = [
            Sighted(numbers[rows], shape, np.median(rims.colours[rows[_usable(poses)]], axis=0), poses)
            for rows, shape, poses in _rigid_objects(
                stitch(trails, numbers, circles, rims.colours), rims, circles, len(times)
            )
        ]
    if len(rigid) > MAX_OBJECTS or len(rigid) * len(times) > MAX_SAMPLES:
        raise CannotTellError(f"{len(rigid)} objects over {len(times)} frames is past the limits")

    centres = np.full((len(times), len(rigid)), np.nan, complex)
    angles, doubt = np.zeros(centres.shape), np.ones(centres.shape)
    looks = []
    for column, (rows, shape, colour, poses) in enumerate(rigid):
        good = _usable(poses)
        at = rows[good], column
        centres[at] = (
            poses.centres[good] + (0.5 + 0.5j)
        ) * scale  # from a pixel's index to its middle
        angles[at] = poses.angles[good]
        doubt[at] = np.maximum(1, poses.doubt[good] / np.median(poses.doubt[good])) ** 2
        red, green, blue = colour.astype(int).tolist()
        scaled = shape.scaled(scale)
        looks.append(((red, green, blue), scaled))
    names = name_things(looks)
    things = tuple(Thing(name, shape, rgb) for name, (rgb, shape) in zip(names, looks, strict=True))
    height, width = backdrop.image.shape[:2]
    return Tracks(things, times, centres, angles, doubt, (width * scale, height * scale), scale)


def _followed(
    frames: Iterable[Image], backdrop: Backdrop, trails: list[Ints], numbers: Ints, rims: Rims, circles: Circles, count: int
) -> list[Sighted]:
    candidates, floor = [], np.median(backdrop.image[::8, ::8], axis=(0, 1))
    for rows in trails:
        moved = np.abs(np.diff(circles.centres[rows], prepend=np.inf)) > 0.5
        moved[:FEWEST_SIGHTINGS] = True
        few = rows[moved][:40]
        shape, _ = shape_of(rims.take(few).points, Circles._make(part[few] for part in circles))
        colour = np.median(rims.colours[few], axis=0)
        if shape.reach >= SMALLEST and np.abs(colour - floor).max() > BOLD / 2:
            places = dict(zip(numbers[few].tolist(), circles.centres[few].tolist(), strict=True))
            candidates.append(Candidate(shape, colour, places))
    if not candidates:
        return []
    bounds = np.searchsorted(numbers, np.arange(count + 1)).tolist()
    seen = [rims.take(slice(*pair)) for pair in pairwise(bounds)]
    return [
        Sighted(np.arange(count), shape, colour, poses)
        for shape, colour, poses in follow(frames, backdrop.image, candidates, seen)
        if _usable(poses).sum() >= FEWEST_SIGHTINGS
    ]


def _usable(poses: Poses) -> Flags:
    return (poses.agreement > AGREES) & (poses.doubt < MOST_DOUBT)


def _rim_finder(backdrop: Backdrop) -> RimFinder:
    stride = int(np.clip(backdrop.sensitivity.radius / 7, 1, 4))
    return RimFinder(backdrop.image, backdrop.sensitivity, stride)


def _sightings(
    frames: Iterable[tuple[float, Image]], backdrop: Backdrop
) -> tuple[Floats, Ints, Rims]:
    """The time of each usable frame, and each sighting's frame and rim."""
    finder = _rim_finder(backdrop)
    times, found, covered = [], [], 0
    for time, frame in frames:
        change = finder.change(frame)
        if cv2.countNonZero(change) > 1.5 * MOST_CHANGE * change.size:
            covered += 1  # a title card or a flash
            continue
        times.append(time)
        found.append(finder.rims(frame, change))
    if covered > len(times):
        raise NoObjectsError(NOT_RIGID)
    numbers = np.repeat(np.arange(len(times)), [len(rims.seeds) for rims in found])
    rims = joined_rims(found)
    usable = np.flatnonzero((~np.isnan(rims.lengths)).sum(axis=1) >= LEAST_RIM * RAYS)
    return np.array(times), numbers[usable], rims.take(usable)


def _rigid_objects(
    trails: list[Ints], rims: Rims, circles: Circles, frames: int
) -> list[tuple[Ints, Shape, Poses]]:
    """The trails that keep one shape. Fails if something sizeable that keeps none is there too."""
    strengths = [float(np.median(rims.depths[rows] * rims.contrasts[rows])) for rows in trails]
    lasting = [s for s, rows in zip(strengths, trails, strict=True) if len(rows) > frames / 10]
    rigid, loose = [], [0, 0]  # sightings of what is not rigid: in one place, and travelling
    for rows, strength in zip(trails, strengths, strict=True):
        few = rows[:: len(rows) // 200 + 1]
        shape, roughness = shape_of(
            rims.take(few).points, Circles._make(part[few] for part in circles)
        )
        fits = [
            fit_poses(shape, roughness, rims.take(part).points, circles.centres[part])
            for part in np.array_split(rows, len(rows) // BATCH + 1)
        ]
        poses = Poses._make(map(np.concatenate, zip(*fits, strict=True)))
        good = _usable(poses)
        crisp = roughness < CRISP * shape.girth and good.mean() > RIGID
        if strength < WEAK * max(lasting, default=0) and good.sum() < frames * (
            0.1 if crisp else 0.5
        ):
            continue
        steps = np.sort(np.abs(np.diff(poses.centres)))
        # Its few largest steps are left out: the digits of a clock hop, but do not travel.
        span = np.abs(poses.centres - poses.centres[0]).max()
        travels = min(steps[: len(steps) * 9 // 10].sum(), span) > 2 * shape.reach
        true_to_shape = roughness < (RAGGED if shape.is_disc else 1.5 * CRISP) * shape.girth
        is_rigid = good.mean() > RIGID and shape.reach >= SMALLEST and true_to_shape
        if is_rigid and (travels or good.sum() > STAYS * frames or (crisp and shape.is_disc)):
            rigid.append((rows, shape, poses))
        else:  # what changes in one place, as a caption or a clock does, is in nobody's way
            loose[int(travels)] += len(rows)
    if loose[1] > LOOSE * frames or (loose[0] and not rigid):
        raise NoObjectsError(NOT_RIGID)
    return rigid
