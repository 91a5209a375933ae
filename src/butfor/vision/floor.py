"""Which parts of a background are floor: those that look like what objects travelled over."""

from __future__ import annotations

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image

BINS = 32  # a channel
SMOOTH = 14  # levels across three pixels below which a change of colour is shading, not an edge
RARE = 0.0005  # a share of pixels; rarer colours are specks, and no part of a palette
BROAD = 7  # pixels of a median that takes a floor's lines and grain away
RIDGE = 45  # levels by which a thin wall stands out
DARKEST = 0.5  # the share of the light that a shadow leaves
COMMON = 0.015
_SQUARE = np.ones((3, 3), np.uint8)


def _bins(image: Image) -> Image:
    coarse = (image // (256 // BINS)).astype(np.uint16)
    return (coarse[..., 0] * BINS + coarse[..., 1]) * BINS + coarse[..., 2]


def _palette(bins: Image, rare: float = RARE) -> Flags:
    """The colour bins that are common among ``bins``, and those next to them."""
    common = np.bincount(bins.ravel(), minlength=BINS**3) > rare * bins.size
    cube = common.reshape(BINS, BINS, BINS)
    for axis in range(3):
        line = np.moveaxis(cube, axis, 0)
        before = line.copy()
        line[1:] |= before[:-1]
        line[:-1] |= before[1:]
    return common


def looks_like(image: Image, examples: Image) -> Flags:
    """Which pixels have a colour that is common among the ``examples``."""
    return _palette(_bins(examples), COMMON)[_bins(image)]


def shade_and_tint(image: Image, floor: Image) -> tuple[Floats, Floats]:
    """Each pixel's brightness as a share of the floor's, and its distance in levels from that
    shade of the floor. A shadow changes only the first."""
    image, floor = image.astype("f4"), floor.astype("f4") + np.float32(1)
    shade = np.einsum("...c,...c", image, floor) / np.einsum("...c,...c", floor, floor)
    rest = image - shade[..., None] * floor
    return shade, np.sqrt(np.einsum("...c,...c", rest, rest))


def is_shadow(image: Image, floor: Image) -> Flags:
    shade, tint = shade_and_tint(image, floor)
    return np.asarray((shade > DARKEST) & (shade < 0.95) & (tint < SMOOTH))


def edge_strength(image: Image) -> Image:
    """The largest change of any channel within each 3 x 3 square."""
    red, green, blue = cv2.split(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE))
    return cv2.max(cv2.max(red, green), blue)


def unusual(background: Image, tolerance: float) -> Image:
    """A mask of what stands out from the main floor, even if objects travelled over its like."""
    few = background[::4, ::4].reshape(-1, 3)
    usual = np.sort(few, axis=0)[len(few) // 2].astype(float)
    spread = max(tolerance, 2 * float(np.sort(np.abs(few - usual).max(axis=1))[len(few) * 6 // 10]))
    return cv2.bitwise_not(cv2.inRange(background, usual - spread, usual + spread))


def _floor(image: Image, travelled: Flags, rare: float) -> Flags:
    bins = _bins(image)
    floor = _palette(bins[travelled], rare)[bins]
    # Shading takes the floor to colours that nothing crossed, but by no edge.
    edges = edge_strength(image)
    smooth = edges < np.clip(3 * np.median(edges[travelled]) + SMOOTH / 2, 0, SMOOTH)
    count, regions = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    areas = np.bincount(regions.ravel(), minlength=count)
    for _ in range(3):
        known = np.bincount(regions[floor], minlength=count)
        shaded = (known > 0.2 * areas) & (known < areas)
        shaded[0] = False
        gained = shaded.take(np.asarray(regions, int)) & ~floor
        if gained.sum() < RARE * floor.size:
            break
        floor |= _palette(bins[gained])[bins] | gained
    return floor


def not_floor(background: Image, travelled: Flags, grain: float) -> Image:
    """A mask of the walls, markings and resting objects, without specks smaller than ``grain``."""
    floor = _floor(cv2.blur(background, (3, 3)), travelled, RARE)
    # Going over a floor's lines says nothing of a block of their colour, so look without them too.
    broad = _floor(cv2.medianBlur(background, BROAD), travelled, COMMON / 3)
    blocks = cv2.morphologyEx((~broad).view(np.uint8), cv2.MORPH_OPEN, _SQUARE, borderValue=(0,))
    mask = cv2.morphologyEx((~floor).view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
    # Something thin must stand out from both its sides, or it is only the blend of two colours.
    wide = np.ones((5, 5), np.uint8)
    hats = (
        cv2.morphologyEx(background, hat, wide) for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    ridges = cv2.dilate(
        cv2.bitwise_not(cv2.inRange(cv2.max(*hats), (0,) * 3, (RIDGE,) * 3)), _SQUARE
    )
    thick = cv2.morphologyEx(mask, cv2.MORPH_OPEN, wide, borderValue=(0,))
    mask = cv2.bitwise_and(mask, cv2.bitwise_or(ridges, thick))
    mask = cv2.bitwise_or(mask, blocks)
    _, patches, stats, _ = cv2.connectedComponentsWithStats(mask)
    large = (stats[:, cv2.CC_STAT_AREA] > grain**2).astype(np.uint8) * 255
    large[0] = 0
    return large.take(np.asarray(patches, int))
