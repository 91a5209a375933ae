"""The outlines of a background's walls, obstacles and markings."""

from __future__ import annotations

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Points, as_points
from butfor.core.colours import RGB
from butfor.core.shapes import Shape, offset_from_segments, signed_area
from butfor.core.things import Patch, Zone
from butfor.vision.background import Backdrop
from butfor.vision.blobs import thinned
from butfor.vision.outlines import fit_circles
from butfor.vision.rims import DIRECTIONS, RAYS, sample

MATERIAL = 55  # levels in any channel between two colours that are different materials
FAINT = 14  # levels by which a patch must differ from the floor around it,
STANDS_OUT = 3.5  # and by this many times that floor's own texture as well
MOST_MATERIALS = 8
STRAIGHT = 1.3  # surveyed pixels by which an outline may stray from its straight sides
OVERHANG = 3.0  # radii for which a wall is taken to go on past the frame's edge


def find_patches(backdrop: Backdrop, scale: float = 1.0) -> list[Patch]:
    """One patch for each connected region of one material, in pixels times ``scale``."""
    if not backdrop.radius:
        return []
    radius, stride = backdrop.radius, backdrop.stride
    thin = thinned(backdrop.image, stride)
    patches = []
    for region, left, top in _regions(cv2.medianBlur(thin, 3), backdrop.patches, radius / stride):
        down, across = region.shape
        colours = thin[top : top + down, left : left + across][region > 0]
        window = np.s_[max(top - 4, 0) : top + down + 4, max(left - 4, 0) : left + across + 4]
        colour = _colour(colours, thin[window][backdrop.patches[window] == 0])
        if colour is None:
            continue
        contours, nesting = cv2.findContours(
            region, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=(left, top)
        )
        parts = []
        for contour, (*_, parent) in zip(contours, nesting[0], strict=True):
            if parent < 0 or cv2.contourArea(contour) > np.pi * (radius / stride) ** 2:
                parts += _outline(backdrop, contour, parent >= 0, radius)
        unit = stride * scale
        shapes = [
            Shape(tuple((c + 0.5 + 0.5j) * scale for c in p.corners), p.radius * scale)
            for p in parts
        ]
        box = Zone("", left * unit, top * unit, (left + across) * unit, (top + down) * unit)
        enclosed = max(len(colours), *map(cv2.contourArea, contours))
        if shapes:
            patches.append(
                Patch(tuple(shapes), colour, len(colours) * unit**2, enclosed * unit**2, box)
            )
    return patches


def _colour(own: Image, floor: Image) -> RGB | None:
    """A region's colour without its blurred fringe; None if it is only the floor's texture."""
    own, floor = (pixels[:: len(pixels) // 500 + 1] for pixels in (own, floor))
    usual = np.median(floor if len(floor) else own, axis=0)
    contrasts = np.abs(own - usual).max(axis=1)
    colour = np.median(own[contrasts >= np.sort(contrasts)[len(own) * 2 // 3]], axis=0)
    if len(floor):
        texture = np.median(np.abs(floor - usual).max(axis=1))
        if np.abs(colour - usual).max() < FAINT + min(STANDS_OUT * texture, 2 * MATERIAL):
            return None
    red, green, blue = colour.astype(int).tolist()
    return red, green, blue


def _regions(image: Image, mask: Image, radius: float) -> list[tuple[Image, int, int]]:
    """``mask`` in connected pieces, split where two materials abut; each with its left and top."""
    square = np.ones((3, 3), np.uint8)
    cores: Image = np.zeros(mask.shape, np.uint8)
    left: Image = cv2.erode(mask, square)
    materials = []
    for material in range(1, MOST_MATERIALS + 1):
        colours = image[left > 0][::5].astype(int)
        if len(colours) * 5 < radius**2 / 2:
            break
        bins = colours // 32 @ [64, 8, 1]
        usual = colours[bins == np.bincount(bins).argmax()].mean(axis=0).round()
        alike: Image = cv2.inRange(image, usual - MATERIAL, usual + MATERIAL)
        solid = cv2.morphologyEx(cv2.bitwise_and(alike, left), cv2.MORPH_OPEN, square)
        left &= ~alike
        materials.append(alike)
        count, pieces = cv2.connectedComponents(solid)
        substance = np.bincount(pieces[solid > 0], minlength=count) > radius**2 / 2
        cores[substance.take(np.asarray(pieces, int))] = material
    for _ in range(int(radius)):  # edges, seams and small details join the nearest core
        grown = cv2.bitwise_and(cv2.dilate(cores, square), mask & cv2.compare(cores, 0, cv2.CMP_EQ))  # type: ignore[call-overload]
        if not cv2.countNonZero(grown):
            break
        cores = cv2.bitwise_or(cores, grown)
    for material, alike in enumerate(materials, 1):  # and so do thin limbs of its own colour
        loose = (cores == 0) & (mask > 0) & (alike > 0)
        if loose.any():
            _, pieces = cv2.connectedComponents((loose | (cores == material)).view(np.uint8))
            cores[loose & np.isin(pieces, np.unique(pieces[cores == material]))] = material
    regions = []
    for material in range(int(cores.max()) + 1):
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(
            ((cores == material) & (mask > 0)).view(np.uint8)
        )
        for piece, (x, y, across, down, area) in enumerate(stats.tolist()):
            if piece and area > radius**2 / 4:
                regions.append(
                    ((pieces[y : y + down, x : x + across] == piece).view(np.uint8), x, y)
                )
    return regions


def _outline(backdrop: Backdrop, contour: Image, hole: bool, radius: float) -> list[Shape]:
    stride = backdrop.stride
    points = as_points(contour[:, 0]) * stride
    circle = fit_circles(points[np.arange(RAYS) * len(points) // RAYS][None])
    if (
        not hole
        and circle.support[0] > 0.9
        and circle.radii[0] < abs(points - points.mean()).max() * 1.2
    ):
        centre, size = complex(circle.centres[0]), float(circle.radii[0])
        edges = _edge_offsets(backdrop, (centre + size * DIRECTIONS)[:, None], DIRECTIONS)
        circle = fit_circles((centre + (size + edges) * DIRECTIONS)[None])
        return [Shape((complex(circle.centres[0]),), float(circle.radii[0]))]
    corners = as_points(cv2.approxPolyDP(contour, STRAIGHT, True)[:, 0]) * stride
    if len(corners) < 2:
        return []
    if (signed_area(tuple(corners.tolist())) < 0) != hole:
        corners = corners[::-1]
    # Bumps in the mask are no edges: once on the true edge, their corners fall in line and go.
    corners = _without_straight_corners(_sharpened(backdrop, corners), 0.5 + 0.03 * radius)
    starts = _sharpened(backdrop, corners)
    ends, outside = np.roll(starts, -1), _along_frame(backdrop, corners)
    sides = list(zip(starts[~outside].tolist(), ends[~outside].tolist(), strict=True))
    for index in np.flatnonzero(~outside):
        heading = ends[index] - starts[index]
        past = OVERHANG * radius * 1j ** round(np.angle(heading) / (np.pi / 2))
        if outside[index - 1]:
            sides.append((starts[index] - past, starts[index]))
        if outside[(index + 1) % len(outside)]:
            sides.append((ends[index], ends[index] + past))
    return [Shape((complex(a), complex(b))) for a, b in sides if abs(b - a) > 0.5]


def _along_frame(backdrop: Backdrop, corners: Points) -> Flags:
    """Which sides are the frame's edge, and no edge of the patch."""
    (height, width), near = backdrop.image.shape[:2], backdrop.stride + 1
    x, y = corners.real, corners.imag
    borders = np.array([x < near, y < near, x > width - 1 - near, y > height - 1 - near])
    outward = -1j * np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    facing = (outward * np.array([-1, 1j, 1, -1j])[:, None]).real > 0.7
    return np.asarray((borders & np.roll(borders, -1, axis=1) & facing).any(axis=0))


def _sharpened(backdrop: Backdrop, starts: Points) -> Points:
    """The corners, once each side is on the sharpest edge near its first half and its second."""
    stride, ends = backdrop.stride, np.roll(starts, -1)
    lengths, outward = np.abs(ends - starts), -1j * np.exp(1j * np.angle(ends - starts))
    early, late = (
        _edge_offsets(backdrop, starts[:, None] + (ends - starts)[:, None] * along, outward)
        * ~_along_frame(backdrop, starts)
        for along in (np.linspace(0.1, 0.5, 9), np.linspace(0.5, 0.9, 9))
    )
    tilt = np.where(lengths > 6 * stride, (late - early) / 0.4, 0)
    # A short side within a pixel or so of upright or level is so: its tilt cannot be measured.
    askew = lengths * np.tan((np.angle(outward) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
    tilt = np.where((np.abs(tilt - askew) < 1.2 * stride) & (lengths < 25 * stride), askew, tilt)
    firsts = starts + outward * ((early + late) / 2 - tilt / 2)
    lasts = ends + outward * ((early + late) / 2 + tilt / 2)
    return _meeting_points(firsts, lasts, 3 * stride)


def _without_straight_corners(corners: Points, tolerance: float) -> Points:
    while len(corners) > 4:
        strays = np.abs(offset_from_segments(corners, np.roll(corners, 1), np.roll(corners, -1)))
        if strays.min() > tolerance:
            break
        corners = np.delete(corners, strays.argmin())
    return corners


def _meeting_points(firsts: Points, lasts: Points, farthest: float) -> Points:
    """Where each side starts: its crossing with the one before, unless they run almost together."""
    before, ended = np.roll(lasts - firsts, 1), np.roll(lasts, 1)
    turn = (before.conj() * (lasts - firsts)).imag
    share = (before.conj() * (ended - firsts)).imag / np.where(turn == 0, 1e-9, turn)
    crossing, middle = firsts + share * (lasts - firsts), (firsts + ended) / 2
    return np.where(np.abs(crossing - middle) < farthest, crossing, middle)


def _edge_offsets(backdrop: Backdrop, places: Points, normals: Points) -> Floats:
    """How far along its normal the sharpest edge lies from each row of ``places``."""
    span = 2 * backdrop.stride + 2.5
    steps = np.arange(-span, span + 0.1, 0.5)
    lines = places[:, :, None] + normals[:, None, None] * steps
    pixels = sample(backdrop.image, lines.reshape(-1, len(steps))).reshape(*lines.shape, 3)
    levels = pixels * np.array([0.3, 0.59, 0.11], np.float32)  # codecs keep brightness sharpest
    slopes = np.abs(levels[:, :, 2:] - levels[:, :, :-2]).sum(axis=3).mean(axis=1)
    middles = steps[1:-1]
    near_peak = np.abs(middles - middles[slopes.argmax(axis=1)][:, None]) <= 1.5
    weights = near_peak * np.maximum(slopes - slopes.max(axis=1, keepdims=True) / 4, 0)
    return np.asarray((weights @ middles) / np.maximum(weights.sum(axis=1), 1e-6))
