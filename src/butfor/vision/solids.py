"""A side view's ground, shelves, ramps and pegs, each as one convex shape.

Objects rest and slide on these, so a bump of half a pixel in an outline would trip them.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from butfor.core.arrays import Image, Points, as_points, as_xy
from butfor.core.shapes import Shape, gap, signed_area
from butfor.core.things import Patch, Zone
from butfor.vision.background import Backdrop
from butfor.vision.outlines import fit_circles
from butfor.vision.plain import BOLD
from butfor.vision.rims import RAYS, sample

FINEST = 1100  # pixels a side to which a small picture is enlarged, to place edges within pixels
STRAIGHT = 1.0  # pixels by which a straight side may waver
FILLED = 0.88  # the share of a convex part that must be the patch
SHORTEST = 4.0  # pixels of outline
LEVEL = 0.7  # pixels; a side that rises less from end to end is level, or upright


def find_solids(backdrop: Backdrop, scale: float = 1.0) -> list[Patch]:
    """One patch for each convex part, in pixels times ``scale``."""
    image = backdrop.image
    zoom = max(1, FINEST // max(image.shape[:2]))
    mask = _bold(backdrop, zoom)
    limit = complex(*image.shape[1::-1])
    shapes: list[Shape] = []
    faces: list[Points] = []
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        # Reversed, it goes by rising angle. It runs through the middles of the outermost pixels.
        rim: Points = np.asarray((as_points(contour[::-1, 0]) + 0.5 + 0.5j) / zoom)
        rim = np.asarray(
            rim - 0.5j / zoom * np.exp(1j * np.angle(np.roll(rim, -2) - np.roll(rim, 2)))
        )
        if len(rim) < zoom * max(2 * SHORTEST, 2 * backdrop.radius):
            continue
        circle = fit_circles(rim[np.arange(RAYS) * len(rim) // RAYS][None])
        if circle.support[0] > 0.9 and _filled(rim, mask, zoom) > FILLED:
            shapes.append(Shape((complex(circle.centres[0]),), float(circle.radii[0])))
            continue
        if (
            _filled(rim, mask, zoom) > FILLED
            and min(
                rim.real.min(), rim.imag.min(), (limit - rim).real.min(), (limit - rim).imag.min()
            )
            > 1
        ):
            shapes.append(_block(np.roll(rim, -int(np.abs(rim - rim.mean()).argmax()))))
            continue
        for chain in _convex_chains(rim, limit):
            for part in _filled_parts(chain, mask, zoom):
                if len(_corners(part)) == 2:
                    faces.append(part)
                else:
                    shapes.append(_block(rim=part))
    shapes += [
        _slab(face, mask, zoom, limit, backdrop.radius) for face in _joined(faces, mask, zoom)
    ]
    kept: list[Shape] = []
    for shape in sorted(shapes, key=lambda shape: -shape.area):
        corners = np.array(shape.corners)[:, None]
        within = (gap(Shape(), corners, other, other.placed(0j)).max() < 1.5 for other in kept)
        if shape.area > backdrop.radius and not any(within):
            kept.append(shape)
    return [_patch(shape, image, scale) for shape in kept]


def _bold(backdrop: Backdrop, zoom: int) -> Image:
    """A mask of what is nearer to a patch's colour than to the floor's."""
    image, size = backdrop.image, backdrop.image.shape[1::-1]
    floor = np.median(image[::4, ::4], axis=(0, 1))
    red, green, blue = cv2.split(cv2.absdiff(image, np.full_like(image, floor)))
    away, wide = cv2.max(cv2.max(red, green), blue), np.ones((5, 5), np.uint8)
    marked = cv2.dilate(cv2.resize(backdrop.patches, size, interpolation=cv2.INTER_NEAREST), wide)
    away[(marked == 0) & (cv2.morphologyEx(away, cv2.MORPH_TOPHAT, wide) < BOLD)] = 0
    half = np.maximum(cv2.dilate(away, wide) // 2, BOLD * 3 // 4)
    over = cv2.resize(away.astype("f4") - half, None, fx=zoom, fy=zoom)
    return np.asarray(over > 0, np.uint8)


def _corners(chain: Points, closed: bool = False) -> list[int]:
    """The indices at which an outline turns, with its two ends."""
    kept = cv2.approxPolyDP(as_xy(chain).astype("f4"), STRAIGHT, closed)
    return sorted(np.abs(as_points(kept[:, 0])[:, None] - chain).argmin(axis=1).tolist())


def _convex_chains(rim: Points, limit: complex) -> Iterator[Points]:
    """The outline, cut at its hollow corners and without what lies along the frame's edge."""
    at = np.array(_corners(rim, closed=True))
    sides = np.roll(rim[at], -1) - rim[at]
    hollow = np.angle(sides / np.roll(sides, 1)) < -0.1
    room = np.min([rim.real, rim.imag, (limit - rim).real, (limit - rim).imag], axis=0)
    framed = room < 0.3
    cuts = sorted({*at[hollow], *np.flatnonzero(framed != np.roll(framed, 1))})
    if not cuts:
        yield np.roll(rim, -at[np.abs(sides).argmax()])
    for start, stop in pairwise([*cuts, *(cut + len(rim) for cut in cuts[:1])]):
        rows = np.arange(start, stop) % len(rim)
        if not framed[rows].all() and np.abs(rim[rows] - rim[start]).max() > SHORTEST:
            yield rim[rows]


def _filled(points: Points, mask: Image, zoom: int) -> float:
    """The share of the points' hull that is in the mask."""
    hull = cv2.convexHull((as_xy(points) * zoom - 0.5).round().astype(np.int32))
    x, y, across, down = cv2.boundingRect(hull)
    inside: Image = np.zeros((down + 2, across + 2), np.uint8)
    cv2.fillConvexPoly(inside, hull - [x - 1, y - 1], 1)
    inside = cv2.erode(inside, np.ones((3, 3), np.uint8))[1:-1, 1:-1]
    under = sample(
        mask, complex(x, y) + np.arange(across) + 1j * np.arange(down)[:, None], smooth=False
    )
    return float(under[inside > 0].mean()) if inside.any() else 1.0


def _filled_parts(chain: Points, mask: Image, zoom: int) -> Iterator[Points]:
    """A chain that bends round open floor, as a roof does, in parts that do not."""
    corners = _corners(chain)[1:-1]
    if not corners or _filled(chain, mask, zoom) > FILLED:
        yield chain
        return
    cut = max(
        corners,
        key=lambda at: min(_filled(chain[: at + 1], mask, zoom), _filled(chain[at:], mask, zoom)),
    )
    for part in (chain[: cut + 1], chain[cut:]):
        if np.abs(part - part[0]).max() > SHORTEST:
            yield from _filled_parts(part, mask, zoom)


def _heading(side: Points) -> complex:
    """The direction of a straight stretch of outline."""
    middle = side[len(side) // 8 : len(side) - len(side) // 8]
    heading = complex(
        *cv2.fitLine(as_xy(middle).astype("f4"), cv2.DIST_HUBER, 0.1, 0.01, 0.001)[:2, 0]
    )
    heading *= 1 if ((side[-1] - side[0]) / heading).real > 0 else -1
    axis = 1j ** round(np.angle(heading) / (np.pi / 2))
    return axis if abs(heading - axis) * abs(side[-1] - side[0]) < LEVEL else heading


def _block(rim: Points) -> Shape:
    """A box, if the outline is nearly one, or else its hull."""
    start, stop = max(pairwise(_corners(rim)), key=lambda side: abs(rim[side[1]] - rim[side[0]]))
    heading = _heading(rim[start : stop + 1])
    local, hull = as_xy(rim / heading), cv2.convexHull(as_xy(rim).astype("f4"))
    low, high = local.min(axis=0), local.max(axis=0)
    if cv2.contourArea(hull) > 0.75 * (high - low).prod():
        near = np.minimum(1.0, (high - low) / 3)
        low[1] = np.median(local[local[:, 1] < low[1] + near[1], 1])
        high[1] = np.median(local[local[:, 1] > high[1] - near[1], 1])
        return Shape.box(*(high - low)).moved(
            complex(*(low + high)) / 2 * heading, float(np.angle(heading))
        )
    corners = tuple(as_points(cv2.approxPolyDP(hull, STRAIGHT, True)[:, 0]).tolist())
    return Shape(corners if signed_area(corners) > 0 else corners[::-1])


def _joined(faces: list[Points], mask: Image, zoom: int) -> list[Points]:
    """Straight faces, with those in one line as one if something that stands on it parts them."""
    whole: list[Points] = []
    for face in sorted(faces, key=len, reverse=True):
        for index, other in enumerate(whole):
            heading = _heading(other)
            both = np.concatenate([other, face])
            both = both[np.argsort((both / heading).real)]
            behind = np.linspace(both[0], both[-1], 60) + 1j * heading
            if (
                abs(np.median(((face - other.mean()) / heading).imag)) < STRAIGHT
                and ((face[-1] - face[0]) / heading).real > 0.95 * abs(face[-1] - face[0])
                and sample(mask, behind[None] * zoom, smooth=False).mean() > FILLED
            ):
                whole[index] = both
                break
        else:
            whole.append(face)
    return whole


def _slab(face: Points, mask: Image, zoom: int, limit: complex, radius: float) -> Shape:
    """What lies behind a straight face. At the frame's edge, it goes on out of view."""
    heading = _heading(face)
    local = face / heading
    first, last = (
        complex(end, np.median(local.imag)) for end in (local.real.min(), local.real.max())
    )
    steps = np.arange(1, 6 * radius, 0.5)
    probes = (np.linspace(first, last, 9)[1:-1, None] + 1j * steps) * heading
    through = np.c_[sample(mask, probes * zoom, smooth=False), np.zeros(len(probes))].argmin(axis=1)
    depth = 1 + float(np.median(through)) / 2
    if depth > 3 * radius:
        reach, ends = abs(limit), np.array([first - 2 * SHORTEST, last + 2 * SHORTEST]) * heading
        open_ = sample(mask, (ends[None] + 1j * heading) * zoom, smooth=False)[0] > 0
        open_ &= (
            np.min([ends.real, ends.imag, (limit - ends).real, (limit - ends).imag], axis=0) < 0
        )
        first, last = first - reach * open_[0], last + reach * open_[1]
    corners = np.array([first, last, last + 1j * depth, first + 1j * depth]) * heading
    return Shape(tuple(corners.tolist()))


def _patch(shape: Shape, image: Image, scale: float) -> Patch:
    corners = np.array(shape.corners)
    inside = corners.mean() + np.outer([0, 0.2], corners - corners.mean()) - 0.5 - 0.5j
    red, green, blue = np.median(sample(image, inside), axis=(0, 1)).astype(int).tolist()
    shape = shape.scaled(scale)
    return Patch((shape,), (red, green, blue), shape.area, shape.area, Zone("", *shape.bounds))
