"""A table top in a picture: its four corners, its true proportions, and its pockets."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Flags, Image, Points, as_points, as_xy
from butfor.core.shapes import signed_area
from butfor.core.views import View
from butfor.vision.floor import edge_strength, shade_and_tint
from butfor.vision.outlines import crossings_of
from butfor.vision.rims import sample

WIDTH = 512  # pixels at which the surface is looked for
SMOOTH = 12  # levels across three pixels
LIT = (0.45, 1.7)  # the range of brightness of one cloth
TINT = 0.17  # of its brightness: how far a cloth's colour strays
LEAST_SHARE = 0.08  # of the picture
AREAS = 3  # plain ones that are tried
FILLED = 0.7  # of its four sides
BORDERED = 0.65  # of each side
STRICTER = ((0, 3), (0, 7), (0.6, 3), (0.6, 7), (0.6, 13))  # the least shade, and width in pixels
SLANTED = 0.02  # of a side: a corner this far from a rectangle's is seen in perspective
BILLIARDS = 1.93  # length over width of a pocketed table's cloth, cushions and all
LENS = (1.0, 0.6)  # a usual focal length, in picture widths, and the spread of its logarithm
UNIT_SQUARE = np.array([0, 1, 1 + 1j, 1j])


class Surface(NamedTuple):
    """In a frame's pixels, measured from its corner."""

    corners: Points
    """Top left, top right, bottom right, bottom left."""
    aspect: float
    pockets: Points
    """Where they are on its edge, with its own sides as 1."""

    @property
    def size(self) -> complex:
        """Of the plane, whose unit is about a pixel at the middle."""
        view = _view(self.corners, complex(self.aspect, 1))
        return complex(self.aspect, 1) * float(view.zoom(complex(self.aspect, 1) / 2))

    @property
    def view(self) -> View:
        return _view(self.corners, self.size)

    def mask(self, shape: tuple[int, ...], margin: float = 0.0) -> Image:
        """Its pixels, and those within ``margin`` of it in the plane."""
        plane = as_points(as_xy(UNIT_SQUARE) * as_xy(self.size)) + margin * (
            2 * UNIT_SQUARE - 1 - 1j
        )
        outline = (as_xy(self.view.shown(plane)) - 0.5).round().astype(np.int32)
        return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), outline, 255)

    @property
    def is_slanted(self) -> bool:
        sides = np.roll(self.corners, -1) - self.corners
        return bool(np.abs(np.cos(np.angle(sides / np.roll(sides, 1)))).max() > SLANTED)


def _view(corners: Points, size: complex) -> View:
    plane = as_xy(UNIT_SQUARE) * [size.real, size.imag]
    return View(
        cv2.getPerspectiveTransform(plane.astype("f4"), as_xy(corners).astype("f4")).astype(float)
    )


def like_cloth(image: Image, cloth: Image) -> Flags:
    shade, tint = shade_and_tint(image, cloth)
    level = np.linalg.norm(cloth.astype("f4"), axis=-1)
    return np.asarray((shade > LIT[0]) & (shade < LIT[1]) & (tint < 6 + TINT * shade * level))


def find_surface(image: Image, given: Points | None = None) -> Surface | None:
    """The one plain, four-sided area that takes up much of the picture, unless its corners are
    ``given``."""
    if given is not None:
        return _surface(image, given)
    shrink = max(1, round(image.shape[1] / WIDTH))
    small = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    soft, tries = cv2.blur(small, (3, 3)), []
    for seed, framed in _plain_areas(soft):
        found = _corners_around(soft, seed, framed)
        surface = None if found is None else _surface(image, _sharpened(image, found * shrink))
        if surface and len(surface.pockets):  # a table's side may be larger than its cloth
            return surface
        tries.append(surface)
    return tries[0] if tries else None


def _surface(image: Image, corners: Points) -> Surface:
    corners = _in_order(corners)
    pockets = _pockets(image, corners)
    return Surface(corners, _aspect(corners, image.shape[1::-1], pockets), pockets)


def _plain_areas(image: Image) -> Iterator[tuple[Flags, bool]]:
    """The largest few, and whether each reaches the picture's edge."""
    height, width = image.shape[:2]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        (edge_strength(image) < SMOOTH).view(np.uint8), connectivity=4
    )
    x, y, across, down, areas = stats[1:].T
    framed = np.sum([x == 0, y == 0, x + across == width, y + down == height], axis=0)
    worth = areas * (framed < 3) / (1 + framed)
    for at in np.argsort(-worth, kind="stable")[:AREAS]:
        if worth[at] >= LEAST_SHARE / 3 * width * height:
            yield labels == 1 + at, bool(framed[at])


def _corners_around(image: Image, seed: Flags, framed: bool) -> Points | None:
    colour, tries = np.median(image[seed][::7], axis=0), []
    alike, shade = like_cloth(image, colour), shade_and_tint(image, colour)[0]
    # A sleeve or a rail may have the cloth's colour. Then a side hangs in the air, and a stricter
    # reading is tried.
    for darkest, thread in STRICTER[: 1 if framed else None]:
        tries.append(_outline_of(alike & (shade > darkest), seed, thread))
        if tries[-1][0] > BORDERED:
            return tries[-1][1]
    if tries[0][1] is None and not framed:  # the floor has its colour too, so only edges bound it
        whole = cv2.dilate(seed.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        bordered, corners = _outline_of(whole, seed, 3)
        return corners if bordered > BORDERED else None
    return tries[0][1]


def _outline_of(cloth: Flags, seed: Flags, thread: int) -> tuple[float, Points | None]:
    """The least share of a side that the cloth runs along, and the corners."""
    height, width = cloth.shape
    # Over the shadow of a cushion, but not along a thread to something else of its colour.
    closed = cv2.morphologyEx(cloth.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    opened = cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((thread, thread), np.uint8))
    pieces = cv2.connectedComponents(opened, connectivity=4)[1]
    own = (pieces == np.bincount(pieces[seed]).argmax()) & (opened > 0)
    if own.sum() <= LEAST_SHARE * width * height:
        return 0, None
    hull = as_points(cv2.convexHull(cv2.findNonZero(own.view(np.uint8)))[:, 0])
    corners = _four_sides(hull + 0.5 + 0.5j)
    if corners is None or not FILLED < own.sum() / abs(signed_area(tuple(corners))) < 1.1:
        return 0, None
    middles = (corners + np.roll(corners, 1)) / 2
    room = np.min([middles.real, middles.imag, width - middles.real, height - middles.imag], axis=0)
    sides = corners[:, None] + np.outer(np.roll(corners, -1) - corners, np.linspace(0.1, 0.9, 40))
    beside = sample(cv2.dilate(own.view(np.uint8), np.ones((7, 7), np.uint8)), sides, smooth=False)
    return (float(beside.mean(axis=1).min()), corners) if room.min() > 1.5 else (0, None)


def _four_sides(hull: Points) -> Points | None:
    """Sides are taken away, those that add least area first."""
    hull = as_points(cv2.approxPolyDP(as_xy(hull).astype("f4"), 0.7, True)[:, 0])
    while len(hull) > 4:
        ends = np.roll(hull, -1)
        before, after = hull - np.roll(hull, 1), np.roll(hull, -2) - ends
        with np.errstate(divide="ignore", invalid="ignore"):
            reach = ((ends - hull) / after).imag / (before / after).imag
            added = np.where(
                reach >= 0, np.abs(((ends - hull).conj() * before * reach).imag), np.inf
            )
        if not np.isfinite(added[side := int(added.argmin())]):
            return None
        hull[side] += before[side] * reach[side]
        hull = np.delete(hull, (side + 1) % len(hull))
    return hull if len(hull) == 4 else None


def _in_order(corners: Points) -> Points:
    corners = corners[np.argsort(np.angle(corners - corners.mean()))]
    return np.roll(corners, -int((corners + np.roll(corners, -1)).imag.argmin()))


def _sharpened(image: Image, corners: Points) -> Points:
    """The corners, once each side lies on the strongest edge near it."""
    corners, steps, lines = _in_order(corners), np.arange(-6, 6.1, 0.5), []
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        outward = -1j * (end - start) / abs(end - start)
        along = start + (end - start) * np.linspace(0.08, 0.92, 60)
        pixels = sample(image, along[:, None] + outward * steps - 0.5 - 0.5j).astype("f4")
        slopes = np.abs(pixels[:, 3:] - pixels[:, :-3]).sum(axis=2)
        edge = along + outward * (steps[slopes.argmax(axis=1)] + 0.75)
        lines.append(
            as_points(
                cv2.fitLine(as_xy(edge).astype("f4"), cv2.DIST_WELSCH, 1, 0.01, 0.001).reshape(2, 2)
            )
        )
    return crossings_of(*np.array(lines).T)


def _pockets(image: Image, corners: Points) -> Points:
    """A billiard table's six, if its cloth is notched there and whole elsewhere."""
    side = 160
    grid = (np.arange(side) + 0.5) / side
    flat = sample(image, _view(corners, 1 + 1j).shown(grid + 1j * grid[:, None]) - 0.5 - 0.5j)
    notched = ~like_cloth(flat, np.median(flat[::4, ::4], axis=(0, 1)))
    at_corners = [np.rot90(notched, turn)[:7, :7].mean() > 0.15 for turn in range(4)]
    strips = np.array([np.rot90(notched, turn)[1:5].mean(axis=0) for turn in range(4)])
    middles = strips[:, side // 2 - 3 : side // 2 + 3].mean(axis=1) - np.median(strips, axis=1)
    if sum(at_corners) < 3 or np.median(strips) > 0.4 or middles.max() < 0.15:
        return np.zeros(0, complex)
    level = middles[0] + middles[2] > middles[1] + middles[3]
    return np.concatenate([UNIT_SQUARE, [0.5, 0.5 + 1j] if level else [0.5j, 1 + 0.5j]])


def _aspect(corners: Points, size: tuple[int, ...], pockets: Points) -> float:
    """Width over height. The focal length is the one that makes the corners right angles; a view
    along the table leaves it open, and then it is a usual one."""
    if len(pockets):
        return BILLIARDS if pockets[-1].real == 0.5 else 1 / BILLIARDS
    matrix = _view(corners - complex(*size) / 2, 1 + 1j).matrix
    assert matrix is not None
    spreads = np.linspace(-3, 3, 241)
    focal = max(size) * LENS[0] * np.exp(LENS[1] * spreads)
    across, down = (
        np.c_[np.outer(1 / focal, matrix[:2, axis]), np.full(len(focal), matrix[2, axis])]
        for axis in (0, 1)
    )
    lengths = np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1)
    askew = (across * down).sum(axis=1) / math.prod(lengths)
    return float((lengths[0] / lengths[1])[((askew / 0.01) ** 2 + spreads**2).argmin()])
