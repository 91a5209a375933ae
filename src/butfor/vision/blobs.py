"""Where a frame differs from its background, and the seeds of objects in those blobs."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Image

NECK = 0.8  # two peaks are two objects if the blob between them is this much thinner than both
MOST_SEEDS = 40  # in one blob


class Seed(NamedTuple):
    """A point deep inside an object, in the frame's pixel indices."""

    centre: complex
    depth: float
    """The distance to the nearest edge: a disc's radius."""
    reach: float
    """A bound on the distance to the farthest edge."""
    crowded: bool
    """Whether its blob holds other objects."""
    framed: bool
    """Whether its blob runs out of the picture, as an arm does."""


def thinned(image: Image, stride: int) -> Image:
    """Every ``stride``-th pixel."""
    if stride == 1:
        return image
    return cv2.resize(image, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_NEAREST)


def changed(first: Image, second: Image, tolerance: float | Image) -> Image:
    """A mask of the pixels that differ by more than ``tolerance`` levels in any channel."""
    if not isinstance(tolerance, np.ndarray):
        tolerance = np.full_like(first, min(tolerance, 255))
    over = cv2.compare(cv2.absdiff(first, second), tolerance, cv2.CMP_GT)
    return cv2.threshold(cv2.cvtColor(over, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_BINARY)[1]


def find_seeds(
    mask: Image, stride: int, smallest: float, bridge: Image, longest: float = 5
) -> tuple[list[Seed], Image]:
    """One seed an object at least ``smallest`` pixels deep, and their blobs with holes filled. No
    object reaches farther than ``longest`` times its depth."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, bridge)
    filled = np.zeros_like(mask)
    height, width = mask.shape
    least = smallest / stride
    seeds = []
    for contour in cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, across, down = cv2.boundingRect(contour)
        if min(across, down) < least or max(across, down) < 2 * least:
            continue
        # No margin at the frame's edge, so an object that is cut off there counts as going on.
        left, top = max(x - 1, 0), max(y - 1, 0)
        blob = np.zeros((min(y + down + 1, height) - top, min(x + across + 1, width) - left), "u1")
        cv2.drawContours(blob, [contour], 0, 255, cv2.FILLED, offset=(-left, -top))
        peaks = _peaks(blob, least)
        if peaks:
            cv2.drawContours(filled, [contour], 0, 255, cv2.FILLED)
        framed = min(x, y, width - x - across, height - y - down) <= 1
        for at, depth in peaks:
            centre = at + complex(left, top)
            reach = float(np.abs(contour[:, 0, 0] + 1j * contour[:, 0, 1] - centre).max()) + 1
            reach = min(reach, (2.3 if len(peaks) > 1 else longest) * depth)
            seeds.append(
                Seed(centre * stride, depth * stride, reach * stride, len(peaks) > 1, framed)
            )
    return seeds, filled


def _peaks(blob: Image, least: float) -> list[tuple[complex, float]]:
    """The centres and radii of the largest discs that fit in ``blob`` with necks between them."""
    depths = cv2.distanceTransform(blob, cv2.DIST_L2, 5)
    left = depths.copy()
    peaks: list[tuple[complex, float]] = []
    for _ in range(MOST_SEEDS):
        _, depth, _, (x, y) = cv2.minMaxLoc(left)
        if not least <= depth < max(blob.shape):
            break
        at = complex(x, y)
        summit = depths[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].max() <= depth
        if summit and all(_shallowest(depths, at, other) < NECK * depth for other, _ in peaks):
            peaks.append((at, depth))
        cv2.circle(left, (x, y), int(depth) + 1, 0, cv2.FILLED)
    return peaks


def _shallowest(depths: Image, start: complex, end: complex) -> float:
    steps = int(abs(end - start)) + 1
    line = start + (end - start) / steps * np.arange(steps) + (0.5 + 0.5j)
    return float(depths[line.imag.astype(int), line.real.astype(int)].min())
