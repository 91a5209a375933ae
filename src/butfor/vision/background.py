"""The scene without its objects, even those that rest for most or all of the clip."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image, Points, as_points, as_xy
from butfor.vision.blobs import changed, thinned
from butfor.vision.floor import looks_like, not_floor, unusual
from butfor.vision.outlines import RAGGED, fit_circles, is_lobed, lobes
from butfor.vision.plain import box_at, clear_plain
from butfor.vision.rims import (
    BLUR,
    DIRECTIONS,
    RAYS,
    RimFinder,
    Rims,
    Sensitivity,
    joined_rims,
    sample,
)
from butfor.vision.survey import MOST_TOLERANCE, Survey, sensitivity

RESTING_SIZES = (0.45, 2.2)  # a disc that never moves is an object at these ratios to moving ones
SURE = 0.8  # the share of a rim that must agree on whether it is in the frame or behind it
COMPACT = 0.3  # the least ratio of a whole object's nearest and farthest rim; a crescent has less
PLAIN = 0.15  # of its contrast: an object that is less mottled has one colour
HOLLOW = 0.5  # the share of a disc that may look like floor
GONE = 0.95  # the share of an object's middle that is floor once it has left
LAID_BARE = 0.1  # the share of a small patch that, if ever seen as floor, makes it an object


class Backdrop(NamedTuple):
    image: Image
    sensitivity: Sensitivity
    radius: float
    """The objects' usual size; 0 if none was seen."""
    patches: Image
    """A mask, on every ``stride``-th pixel, of what is not floor."""
    stride: int


def clear_backdrop(seen: Survey, maybe_plain: bool = False) -> Backdrop:
    """Take out of the survey's background, in place, the objects that rested in it."""
    background, stride, keenness = seen.background, seen.stride, sensitivity(seen)
    if maybe_plain and (moving := _plain_movers(seen, keenness)):
        keenness = keenness._replace(plain=clear_plain(background, seen.frames, *moving))
    travelled = np.zeros(thinned(background, stride).shape[:2], np.uint8)
    radii: list[float] = []
    finder = RimFinder(background, keenness, stride)
    for frame in seen.frames:
        rims = finder.rims(frame, finder.change(frame))
        shares = _share_behind(rims, frame, background)
        for middle, rim, behind in zip(rims.seeds, rims.points, shares, strict=True):
            rim = rim[~np.isnan(rim)]
            if len(rim) < RAYS // 3 or 1 - SURE < behind < SURE:
                continue
            spokes = np.abs(rim - middle)
            if spokes.min() < COMPACT * spokes.max() or spokes.mean() < 0.7 * keenness.radius:
                continue
            if behind >= SURE and not keenness.plain:
                _erase(seen, np.append(rim, middle), keenness.tolerance)
                finder = RimFinder(background, keenness, stride)
            elif behind < SURE:
                cv2.fillConvexPoly(travelled, _hull((middle + 0.7 * (rim - middle)) / stride), 1)
            radii.append(float(spokes.mean()))
    if not travelled.any():
        return Backdrop(background, keenness, 0.0, travelled, stride)
    radius = float(np.median(radii))
    patches = not_floor(thinned(background, stride), travelled > 0, radius / stride / 2)
    sizes = [size / stride for size in radii]

    def clear(rims: list[Points], mask: Image) -> None:
        for rim in rims:
            _erase(seen, rim * stride, keenness.tolerance)
            for stale in (patches, mask):
                cv2.fillConvexPoly(stale, _hull((rim[:, None] + BLUR * DIRECTIONS[::5]).ravel()), 0)

    for by_colour in () if keenness.plain else (False, True):
        thin = thinned(background, stride)
        mask = unusual(thin, keenness.tolerance) if by_colour else patches
        clear(_resting_discs(thin, mask, finder.bridge, sizes), mask)
        clear(_smears(seen, mask, sizes), mask)
    return Backdrop(background, keenness, radius, patches, stride)


def _plain_movers(seen: Survey, keenness: Sensitivity) -> tuple[Image, Floats, bool] | None:
    """If the objects are each of one colour: some colours and depths, and whether any has
    corners."""
    finder, found, boxes = RimFinder(seen.background, keenness, seen.stride), [], 0
    for frame in seen.frames:
        rims = finder.rims(frame, finder.change(frame))
        behind = _share_behind(rims, frame, seen.background)
        plain = rims.mottle < PLAIN * rims.contrasts
        # An object that overlaps its own ghost looks mottled, whatever its colours.
        telling = (behind < np.where(plain, SURE, 1 - SURE)) & (
            np.isnan(rims.lengths).mean(axis=1) < 0.3
        )
        telling &= rims.depths >= 3 * seen.stride  # and no sliver that a slow object leaves
        found.append(rims.take(np.flatnonzero(telling)))
        long = telling & plain & (np.nan_to_num(rims.lengths).max(axis=1) > 2.5 * rims.depths)
        boxes += any(box_at(frame, rims.seeds[at], rims.colours[at]) for at in np.flatnonzero(long))
    rims = joined_rims(found)
    plain = rims.mottle < PLAIN * rims.contrasts
    if plain.sum() <= 0.3 * len(plain):
        return None
    rims = rims.take(np.flatnonzero(plain))
    whole = rims.points[~np.isnan(rims.lengths).any(axis=1)]
    cornered = len(whole) and np.count_nonzero(lobes(whole) > 0.7) > 1 + len(whole) / 20
    return rims.colours, rims.depths, bool(cornered or boxes > 1)


def _hull(points: Points) -> Image:
    return cv2.convexHull(as_xy(points).round().astype(np.int32))


def _share_behind(rims: Rims, frame: Image, background: Image) -> Floats:
    """The share of each rim whose edge is in the background, not in the frame: a ghost's is all."""
    if not len(rims.seeds):
        return np.zeros(0)
    seen, points = ~np.isnan(rims.lengths), np.nan_to_num(rims.points)
    inside, outside = points - 1.5 * DIRECTIONS, points + BLUR * DIRECTIONS
    in_frame, behind = (
        cv2.absdiff(sample(image, inside), sample(image, outside)).sum(axis=2)
        for image in (frame, background)
    )
    # Where an object lies against a wall there is an edge either way, which says nothing.
    votes = seen & (np.minimum(in_frame, behind) < np.maximum(in_frame, behind) / 4)
    share = ((behind > in_frame) & votes).sum(axis=1) / votes.sum(axis=1).clip(1)
    plain = ((behind > in_frame) & seen).sum(axis=1) / seen.sum(axis=1).clip(1)
    return np.asarray(np.where(votes.sum(axis=1) > 0.4 * seen.sum(axis=1), share, plain))


def _smears(seen: Survey, patches: Image, radii: list[float]) -> list[Points]:
    """The outlines of what slow objects left in the median: small patches that are floor at
    times."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(patches)
    thin, views, smears = thinned(seen.background, seen.stride), None, []
    for label, (x, y, across, down, _) in enumerate(stats.tolist()[1:count], 1):
        if max(across, down) > 5 * max(radii):
            continue
        views = np.stack([thinned(f, seen.stride) for f in seen.frames]) if views is None else views
        window = np.s_[max(y - 4, 0) : y + down + 4, max(x - 4, 0) : x + across + 4]
        own, around = labels[window] == label, thin[window][patches[window] == 0]
        inside, usual = views[:, *window][:, own], thin[window][own]
        unlike = np.abs(inside.astype(int) - usual).max(axis=2) > 2 * seen.noise
        if len(around) and (looks_like(inside, around) & unlike).any(axis=0).mean() > LAID_BARE:
            smears.append(as_points(np.argwhere(labels == label)[:, ::-1]))
    return smears


def _resting_discs(image: Image, patches: Image, bridge: Image, radii: list[float]) -> list[Points]:
    """The rims of the round patches that are about as large as the objects that move."""
    low, high = np.sort(radii)[[len(radii) // 5, -1 - len(radii) // 5]] * RESTING_SIZES
    filled = cv2.morphologyEx(patches, cv2.MORPH_CLOSE, bridge)
    contours, nesting = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, links in zip(contours, nesting[0] if contours else [], strict=True):
        if links[3] >= 0 and cv2.contourArea(contour) < np.pi * high**2:
            cv2.drawContours(filled, [contour], 0, 255, cv2.FILLED)
    depths = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
    summits = (depths >= cv2.dilate(depths, np.ones((5, 5), np.uint8))) & (depths >= max(low, 2))
    _, _, stats, middles = cv2.connectedComponentsWithStats((summits & (depths <= high)).view("u1"))
    rims: list[Points] = []
    for (x, y), extent in zip(middles[1:], stats[1:, 2:4].max(axis=1), strict=True):
        centre, depth = complex(x, y), float(depths[round(y), round(x)])
        if extent > depth or any(abs(rim.mean() - centre) < depth for rim in rims):
            continue  # the ridge of a wall, or a disc already found
        steps = np.arange(0.6 * depth, 1.5 * depth + 2, 0.25)
        leaves = (sample(filled, centre + DIRECTIONS[:, None] * steps) > 127).argmin(axis=1)
        if (leaves > 0).mean() < 0.5:
            continue
        rim = np.where(leaves > 0, centre + DIRECTIONS * steps[leaves], np.nan)
        circle = fit_circles(rim[None])
        centre, radius = complex(circle.centres[0]), float(circle.radii[0])
        ring = centre + radius * DIRECTIONS
        inner, outer = sample(image, centre + np.outer([0.7, 1.3], ring - centre))
        leans = (leaves == 0) & (
            cv2.absdiff(inner, outer).max(axis=1) > MOST_TOLERANCE
        )  # on a wall
        on = np.abs(np.abs(rim - centre) - radius) < RAGGED * radius
        ragged = on.mean() > 0.5 and (on | leans).mean() > 0.75
        spokes = np.outer(np.linspace(0.1, 0.8, 5), ring - centre)
        hollow = (sample(patches, centre + spokes, smooth=False) == 0).mean() > HOLLOW
        contrast = np.median(cv2.absdiff(inner, outer).max(axis=1))
        blotchy = np.median(np.abs(inner - np.median(inner, axis=0)).max(axis=1)) > contrast / 3
        if hollow or (blotchy and circle.support[0] < 0.85):
            continue  # a ring, a letter, or the floor's own texture
        if circle.support[0] > 0.7 or (ragged and not is_lobed(np.where(leans, ring, rim)[None])):
            rims.append(ring)
    return rims


def _erase(seen: Survey, rim: Points, tolerance: float) -> None:
    """Fill an object's place with the floor from frames that show it, else from around it."""
    hull = _hull(rim)
    x, y, across, down = cv2.boundingRect(hull)
    fringe = round(BLUR + 0.1 * min(across, down))
    left, top = max(0, x - 3 * fringe), max(0, y - 3 * fringe)
    window = np.s_[top : y + down + 3 * fringe, left : x + across + 3 * fringe]
    crop = seen.background[window]
    body = np.zeros(crop.shape[:2], np.uint8)
    cv2.fillConvexPoly(body, hull - np.array([left, top], np.int32), 1)
    place = cv2.dilate(body, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * fringe + 1,) * 2))
    around = crop[place == 0]
    if not len(around):
        return
    usual = np.sort(around, axis=0)[len(around) // 2]
    views = np.stack([frame[window] for frame in seen.frames])  # (frames, height, width, 3)
    moved = np.stack([changed(view, crop, tolerance) for view in views]) > 0
    floor = looks_like(views, around) & (moved | (body == 0))
    # Frames from which the object has gone altogether show the floor best.
    order = np.argsort(-(floor & (body > 0)).sum(axis=(1, 2)), kind="stable")
    best = order[floor[order].argmax(axis=0)]
    shown = np.take_along_axis(views, best[None, :, :, None], axis=0)[0]
    depths = cv2.distanceTransform(np.pad(body, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    # Once it has left, what is never floor is a wall that it lay against.
    if floor[order[0], depths > 0.4 * depths.max()].mean() < GONE:
        shown[~floor.any(axis=0)] = usual
    crop[place > 0] = shown[place > 0]
