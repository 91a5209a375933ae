"""The rim of each object in a frame, to a fraction of a pixel, along rays from its seed."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image, Ints, Points
from butfor.vision.blobs import Seed, changed, find_seeds, thinned
from butfor.vision.floor import edge_strength, is_shadow
from butfor.vision.plain import LONGEST, cores

LEAST_TOLERANCE = 16  # levels; codecs change a still picture by less
MOST_ROWS = 32_000  # that OpenCV samples at once
RINGING = 5  # and, beside an edge, by this much less than the edge
RAYS = 40
STEPS = 48  # samples a ray
BLUR = 2.5  # pixels over which an edge is smeared by the lens and the codec
DIRECTIONS = np.exp(2j * np.pi * np.arange(RAYS) / RAYS).astype(np.complex64)
_STEPS = np.arange(STEPS, dtype=np.float32)
_FAN = DIRECTIONS[:, None] * _STEPS


class Rims(NamedTuple):
    """The objects in one frame or in many, in pixel indices."""

    seeds: Points  # (objects,)
    lengths: Floats  # (objects, RAYS) from seed to rim, NaN where the rim is hidden
    depths: Floats  # (objects,) from seed to the nearest edge, roughly
    colours: Image  # (objects, 3)
    contrasts: Floats  # (objects,) levels between object and background, in the clearest channel
    mottle: Floats  # (objects,) levels by which its inside strays from its colour
    attached: Floats  # (objects,) from 0 to 1, how far it seems part of something larger

    @property
    def points(self) -> Points:
        points: Points = self.seeds[:, None] + self.lengths * DIRECTIONS
        return points

    def take(self, rows: Ints | slice) -> Rims:
        return Rims._make(column[rows] for column in self)


class Sensitivity(NamedTuple):
    tolerance: float
    """Levels by which a pixel must change to be part of an object."""
    smallest: float
    """The least radius, in pixels."""
    crack: float
    """The widest gap within one object."""
    radius: float
    """Of the smaller objects."""
    plain: bool = False
    """Whether each object has one colour, so that any edge within a blob parts two of them."""
    shadowless: bool = False
    """Whether no object looks like a shadow, so that shadows can be left out."""


_NONE = np.zeros(0, "f4")
NO_RIMS = Rims(
    np.zeros(0, "c8"), np.zeros((0, RAYS), "f4"), _NONE, np.zeros((0, 3), "u1"), _NONE, _NONE, _NONE
)


def joined_rims(rims: list[Rims]) -> Rims:
    return Rims._make(map(np.concatenate, zip(NO_RIMS, *rims, strict=True)))


def sample(image: Image, points: Points, scale: float = 1.0, smooth: bool = True) -> Image:
    """The pixels at a 2-D array of ``points``."""
    if len(points) > MOST_ROWS:
        parts = np.array_split(points, len(points) // MOST_ROWS + 1)
        return np.concatenate([sample(image, part, scale, smooth) for part in parts])
    where = (points * scale).astype(np.complex64, copy=False).view("f4").reshape(*points.shape, 2)
    mode = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    return cv2.remap(image, where, None, mode, borderMode=cv2.BORDER_REPLICATE)


class RimFinder:
    """Finds objects on every ``stride``-th pixel, then measures them on all pixels."""

    def __init__(self, background: Image, sensitivity: Sensitivity, stride: int) -> None:
        self.background, self.sensitivity, self.stride = background, sensitivity, stride
        self._thin = thinned(background, stride)
        ringing = cv2.dilate(edge_strength(self._thin), np.ones((3, 3), np.uint8)) // RINGING
        self._tolerance = cv2.merge(
            [
                np.maximum(
                    ringing + np.uint8(LEAST_TOLERANCE), np.uint8(min(sensitivity.tolerance, 255))
                )
            ]
            * 3
        )
        width = max(3, round(sensitivity.crack / stride) | 1)
        self.bridge = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE if width > 3 else cv2.MORPH_RECT, (width, width)
        )

    def change(self, frame: Image) -> Image:
        thin = thinned(frame, self.stride)
        mask = changed(thin, self._thin, self._tolerance)
        if self.sensitivity.shadowless:
            where = np.flatnonzero(mask > 0)
            mask.ravel()[
                where[
                    is_shadow(
                        *(image.reshape(-1, 3).take(where, axis=0) for image in (thin, self._thin))
                    )
                ]
            ] = 0
        return mask

    def rims(self, frame: Image, change: Image) -> Rims:
        smallest, bridge = self.sensitivity.smallest, self.bridge
        if self.sensitivity.plain:
            change = cv2.bitwise_and(change, cores(thinned(frame, self.stride)))
            smallest, bridge = smallest - 1.5 * self.stride, np.ones((1, 1), np.uint8)
        seeds, blobs = find_seeds(
            change, self.stride, smallest, bridge, LONGEST if self.sensitivity.plain else 5
        )
        if self.sensitivity.plain:  # a core stops a pixel short of its edge
            seeds = [
                s._replace(depth=s.depth + self.stride, reach=s.reach + 3 * self.stride)
                for s in seeds
            ]
        # Past this many there is no scene to follow, and OpenCV could not sample the rays.
        return self._measure(frame, seeds[:500], blobs) if seeds else NO_RIMS

    def _measure(self, frame: Image, seeds: list[Seed], blobs: Image) -> Rims:
        count = len(seeds)
        centres = np.array([seed.centre for seed in seeds], np.complex64)
        depths = np.array([seed.depth for seed in seeds], np.float32)
        step = (np.array([seed.reach for seed in seeds], "f4") + 2 * BLUR + self.stride) / STEPS
        rays = (centres[:, None, None] + step[:, None, None] * _FAN).reshape(-1, STEPS)
        pixels = sample(frame, rays)
        difference = cv2.absdiff(pixels, sample(self.background, rays))
        contrast = cv2.cvtColor(difference, cv2.COLOR_RGB2GRAY)  # (objects * RAYS, STEPS)

        # The blob gives the edge roughly. The rim is where the contrast falls to half.
        leaves = sample(blobs, rays, 1 / self.stride, smooth=False).argmin(axis=1)
        each, per_pixel = np.arange(len(rays)), np.repeat(1 / step, RAYS)
        leaves = leaves + (leaves > 0) * self.sensitivity.plain * self.stride * per_pixel
        outer = leaves + (self.stride / 2 + 1) * per_pixel
        inner = leaves - np.repeat(BLUR + self.stride / 2 + 0.15 * depths, RAYS) * per_pixel
        contrast *= outer[:, None] >= _STEPS
        # A running maximum from the outside hides letters and stripes within the object.
        falling = np.maximum.accumulate(contrast[:, ::-1], axis=1)[:, ::-1]
        half = falling[each, np.maximum(inner, 0).astype(int)] / np.float32(2)
        past = np.maximum((falling > half[:, None]).argmin(axis=1), 1)
        above, below = falling[each, past - 1], falling[each, past]
        lengths = (past - 1 + (above - half) / np.maximum(above - below, 1)) / per_pixel

        lengths = lengths.reshape(count, RAYS).astype(np.float32)
        points = centres[:, None] + lengths * DIRECTIONS
        height, width = frame.shape[:2]
        hidden = ((leaves == 0) | (half < 2)).reshape(count, RAYS)
        hidden |= np.abs(points.real - (width - 1) / 2) > width / 2 - 2
        hidden |= np.abs(points.imag - (height - 1) / 2) > height / 2 - 2
        if any(seed.crowded for seed in seeds):
            near = np.abs(points[:, :, None] - centres) < 1.1 * depths + BLUR + self.stride / 2
            near[np.arange(count), :, np.arange(count)] = False
            hidden |= near.any(axis=2)
        lengths[hidden] = np.nan

        ring = (0.7 * depths / step).astype(int)
        colours, contrasts = (
            np.sort(image.reshape(count, RAYS, STEPS, 3)[np.arange(count), :, ring], axis=1)[
                :, RAYS // 2
            ]
            for image in (pixels, difference)
        )
        inside = pixels.reshape(count, RAYS, STEPS, 3)[
            np.arange(count)[:, None], ::4, ring[:, None] * [1, 2, 3] // 4
        ]
        strays = np.abs(inside.reshape(count, -1, 3) - colours[:, None].astype(np.int16)).max(
            axis=2
        )
        mottle = np.sort(strays, axis=1)[:, -3].astype("f4")
        return Rims(
            centres,
            lengths,
            depths,
            colours.copy(),
            contrasts.max(axis=1).astype("f4"),
            mottle,
            np.array([seed.framed for seed in seeds], "f4"),
        )
