"""Which trails of sightings are objects, and not hands, captions or artefacts."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Ints, as_points, as_xy
from butfor.core.errors import NoObjectsError
from butfor.core.limits import MAX_OBJECTS
from butfor.core.shapes import Shape, centroid
from butfor.vision.camera import NOT_RIGID
from butfor.vision.following import Candidate, follow
from butfor.vision.linking import link, rejoin, stitch
from butfor.vision.outlines import (
    RAGGED,
    Circles,
    Poses,
    fit_circles,
    fit_poses,
    rough_circles,
    shape_of,
)
from butfor.vision.plain import BOLD
from butfor.vision.rims import DIRECTIONS, Rims, sample
from butfor.vision.sightings import Sightings
from butfor.vision.survey import SMALLEST

FEWEST_SIGHTINGS = 4
MOST_DOUBT = 12.0  # a position this many times worse than a clear one is left out
AGREES = 0.6  # the share of a rim that must lie on the object's shape
RIGID = 0.6  # the share of its sightings in which a rigid object keeps its shape
WEAK = 0.25  # of the plainest object's size times contrast; less is an artefact, unless it is
CRISP = 0.04  # this true to its shape for a while, or is in view for half the clip
STAYS = 0.8  # the share of frames in which an object that goes nowhere is seen
LOOSE = 0.25  # the share of frames in which something that is not rigid may be in view
FIST = 1.4  # times the usual depth of a sighting
BATCH = 2048  # sightings fitted at once, which bounds the memory


class Sighted(NamedTuple):
    """An object, in the pixel indices of the frames that show it."""

    frames: Ints
    shape: Shape
    colour: Floats
    poses: Poses


def usable(poses: Poses) -> Flags:
    return (poses.agreement > AGREES) & (poses.doubt < MOST_DOUBT)


def _trails(seen: Sightings) -> tuple[list[Ints], Circles]:
    batches = [
        seen.rims.take(slice(at, at + BATCH)) for at in range(0, len(seen.frames) + 1, BATCH)
    ]
    fits = [rough_circles(batch.points) for batch in batches]
    circles = Circles(*map(np.concatenate, zip(*fits, strict=True)))
    trails = link(seen.times, seen.frames, circles, seen.rims.colours)
    trails = [rows for rows in trails if len(rows) >= min(FEWEST_SIGHTINGS, len(seen.times))]
    if len(trails) > 10 * MAX_OBJECTS:
        raise NoObjectsError(NOT_RIGID)
    return trails, circles


def plain_objects(sightings: Sightings, frames: Iterable[Image], backdrop: Image) -> list[Sighted]:
    """Plain-coloured objects, which a second pass over the ``frames`` follows through heaps."""
    (trails, circles), numbers, rims, count = (
        _trails(sightings),
        sightings.frames,
        sightings.rims,
        len(sightings.times),
    )
    candidates, sighted, floor = [], list[int](), np.median(backdrop[::8, ::8], axis=(0, 1))
    for rows in trails:
        moved = np.abs(np.diff(circles.centres[rows], prepend=np.inf)) > 0.5
        moved[:FEWEST_SIGHTINGS] = True
        few = rows[moved][:40]
        shape, _ = shape_of(rims.take(few).points, Circles._make(part[few] for part in circles))
        colour = np.median(rims.colours[few], axis=0)
        under = np.median(sample(backdrop, circles.centres[None, few])[0], axis=0)
        contrast = np.abs(colour - [floor, under]).max(axis=1).min()
        if shape.reach >= SMALLEST and contrast > BOLD * 0.75:
            places = dict(zip(numbers[few].tolist(), circles.centres[few].tolist(), strict=True))
            sighted += rows.tolist()
            candidates.append(Candidate(shape, colour, places))
    if not candidates:
        raise NoObjectsError(NOT_RIGID)
    bounds = np.searchsorted(numbers, np.arange(count + 1)).tolist()
    seen = [rims.take(slice(*pair)) for pair in pairwise(bounds)]
    found = [
        Sighted(np.arange(count), shape, colour, poses)
        for shape, colour, poses in follow(frames, backdrop, candidates, seen)
        if usable(poses).sum() >= FEWEST_SIGHTINGS
    ]
    found = [each for each in found if not _is_fragment(each, found, backdrop.shape)]
    explained = np.zeros(len(sighted), bool)
    for each in found:
        apart = np.abs(each.poses.centres[numbers[sighted]] - rims.seeds[sighted])
        explained |= apart < each.shape.reach
    if explained.mean() < RIGID:
        raise NoObjectsError(NOT_RIGID)
    return [each for each in found if not any(_is_part(each, whole) for whole in found)]


def _is_part(one: Sighted, whole: Sighted) -> bool:
    """Whether it overlaps something larger and goes everywhere with it, as a cart's wheel does. One
    that only touches may be pushed along."""
    both = usable(one.poses) & usable(whole.poses)
    if one.shape.area >= whole.shape.area or both.sum() < FEWEST_SIGHTINGS:
        return False
    path, turn = whole.poses.centres[both], np.exp(1j * whole.poses.angles[both])
    offsets = (one.poses.centres[both] - path) / turn
    offset = complex(np.median(offsets))
    return bool(
        np.abs(path - path[0]).max() > whole.shape.girth
        and np.quantile(np.abs(offsets - offset), 0.95) < 0.3 * one.shape.girth
        and whole.shape.nearer_than(
            Shape.disc(one.shape.girth / 2).moved(offset), 0.2 * one.shape.girth
        )
    )


def _is_fragment(one: Sighted, objects: list[Sighted], size: tuple[int, ...]) -> bool:
    """Whether it is far smaller than the rest, or turns up in mid-view and goes nowhere: a corner
    of another object, or a smear that one left."""
    seen = usable(one.poses)
    path, least = (
        one.poses.centres[seen],
        min([each.shape.girth for each in objects if usable(each.poses).mean() > STAYS], default=0),
    )
    room = min(path[0].real, path[0].imag, size[1] - path[0].real, size[0] - path[0].imag)
    late = seen.argmax() > FEWEST_SIGHTINGS and room > 2 * one.shape.reach
    small = one.shape.girth < 0.7 * least and seen.mean() < STAYS
    within = (
        (np.abs(other.poses.centres - one.poses.centres) < other.shape.reach).sum() > seen.sum() / 2
        for other in objects
        if usable(other.poses).sum() > seen.sum()
    )
    stays = np.abs(path - path[0]).max() < 3 * one.shape.reach
    return bool(
        one.shape.girth < 1.2 * SMALLEST
        or (small and (late or seen.mean() < LOOSE))
        or ((small or late) and (stays or any(within)))
    )


def rigid_objects(seen: Sightings) -> list[Sighted]:
    """The trails that keep one shape. Fails if something sizeable that keeps none is there too."""
    # What reaches in from outside the picture, and is not round, is a hand.
    framed = np.flatnonzero(seen.rims.attached > 0)
    arcs = seen.rims.take(framed)
    hands = framed[fit_circles(arcs.points).support < 0.8 * (~np.isnan(arcs.lengths)).mean(axis=1)]
    # A ball that is half out of view may look like one too, but is no larger than the others.
    fists = len(hands) and (seen.rims.depths[hands] > FIST * np.median(seen.rims.depths)).any()
    rows: Ints = np.delete(np.arange(len(seen.frames)), hands)
    seen, frames = (
        seen._replace(frames=seen.frames[rows], rims=seen.rims.take(rows)),
        len(seen.times),
    )
    trails, circles = _trails(seen)
    trails = rejoin(trails, seen.frames, circles, seen.rims.colours)
    trails, rims, circles = _welded(
        stitch(trails, seen.frames, circles, seen.rims.colours), seen, circles
    )
    strengths = [float(np.median(rims.depths[rows] * rims.contrasts[rows])) for rows in trails]
    lasting = [s for s, rows in zip(strengths, trails, strict=True) if len(rows) > frames / 10]
    rigid, convincing = [], False
    loose = [int(len(hands) > LOOSE * frames), 0]  # what is not rigid: in one place, and travelling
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
        good = usable(poses)
        crisp = roughness < CRISP * shape.girth and good.mean() > RIGID
        if strength < WEAK * max(lasting, default=0) and good.sum() < frames * (
            0.1 if crisp else 0.5
        ):
            continue
        if np.count_nonzero(rims.attached[rows] == 0) < min(0.4 * len(rows), 0.2 * frames) and not (
            crisp and shape.is_disc and (good.sum() > STAYS * frames or not fists)
        ):
            loose[0] += 1  # a knuckle
            continue
        steps = np.sort(np.abs(np.diff(poses.centres)))
        # Its few largest steps are left out: the digits of a clock hop, but do not travel.
        span = np.abs(poses.centres - poses.centres[0]).max()
        travels = min(steps[: len(steps) * 9 // 10].sum(), span) > 2 * shape.reach
        true_to_shape = roughness < (RAGGED if shape.is_disc else 1.3 * CRISP) * shape.girth
        is_rigid = good.mean() > RIGID and shape.reach >= SMALLEST and true_to_shape
        if is_rigid and (travels or good.sum() > STAYS * frames or (crisp and shape.is_disc)):
            colour = np.median(rims.colours[rows[good]], axis=0)
            rigid.append(Sighted(seen.frames[rows], shape, colour, poses))
            convincing |= travels and ((crisp and shape.is_disc) or good.sum() > frames / 2)
        else:  # what changes in one place, as a caption or a clock does, is in nobody's way
            loose[int(travels)] += len(rows)
    if (
        loose[1] > LOOSE * frames
        or (loose[0] and not rigid)
        or (len(hands) > frames and not convincing)
    ):
        raise NoObjectsError(NOT_RIGID)
    return rigid


def _welded(
    trails: list[Ints], seen: Sightings, circles: Circles
) -> tuple[list[Ints], Rims, Circles]:
    """A long object with a waist is sighted as two that are not round and never part. One trail
    gets the outline of both."""
    rims = seen.rims._replace(seeds=seen.rims.seeds.copy(), lengths=seen.rims.lengths.copy())
    gone: set[int] = set()
    long = [at for at, rows in enumerate(trails) if np.median(circles.support[rows]) <= 0.7]
    for first, second in combinations(sorted(long, key=lambda at: -len(trails[at])), 2):
        _, ours, theirs = np.intersect1d(
            seen.frames[trails[first]], seen.frames[trails[second]], return_indices=True
        )
        one, other = trails[first][ours], trails[second][theirs]
        if {first, second} & gone or len(one) < max(FEWEST_SIGHTINGS, STAYS * len(trails[second])):
            continue
        reach = np.nanmax(rims.lengths[one], axis=1) + np.nanmax(rims.lengths[other], axis=1)
        if (np.abs(rims.seeds[one] - rims.seeds[other]) < reach).mean() > 0.9 and np.abs(
            rims.seeds[one] - rims.seeds[one[0]]
        ).max() > reach.max():
            for row, both in zip(
                one, np.hstack([rims.take(one).points, rims.take(other).points]), strict=True
            ):
                hull = as_points(cv2.convexHull(as_xy(both[~np.isnan(both)]).astype("f4"))[:, 0])
                rims.seeds[row] = middle = centroid(tuple(hull))
                outward = -1j * (np.roll(hull, -1) - hull)
                facing = (DIRECTIONS[:, None] * outward.conj()).real
                rims.lengths[row] = np.min(
                    ((hull - middle) * outward.conj()).real / facing.clip(1e-9), axis=1
                )
            gone.add(second)
    if gone:
        circles = rough_circles(rims.points)
    return [rows for at, rows in enumerate(trails) if at not in gone], rims, circles
