"""Balls of one size on a cloth. Knowing how large one must look at each place, it is found by its
rim alone: in a cluster, half behind another, or under a cue."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image, Points, as_points
from butfor.vision.blobs import changed, thinned
from butfor.vision.floor import shade_and_tint
from butfor.vision.rims import DIRECTIONS, NO_RIMS, RAYS, Rims, joined_rims, sample
from butfor.vision.surface import Surface

TOLERANCE = 22  # levels
TINTED, BRIGHTER, DARKER = 21.0, 0.24, 0.62  # levels, and shares of the cloth's brightness
BOLD = 60  # levels from the cloth, which no shadow has all over
EDGE = 20.0  # levels across a rim
ON_RIM = 0.13  # radii
STRETCH = 1.1
ROUND_ENOUGH = 0.42  # the share of a rim that must be seen
FREE = 0.15  # the share of it that may run on into something that is no ball
AFRESH = 12  # frames between searches of the whole table
RESTED = 4  # frames
UNCHANGED = 10.0  # levels by which a ball that has not moved may differ from how it looked
_RING = np.concatenate([0.35 * DIRECTIONS[::10], 0.72 * DIRECTIONS[1::4], DIRECTIONS[3::4]])
_RINGS = np.outer([0.35, 0.75, 1.35, 1.75], DIRECTIONS).astype("c8")
_STEPS = np.linspace(0.4, 1.6, 25, dtype=np.float32)


def foreign(pixels: Image, cloth: Image) -> Floats:
    """How surely each pixel is something on the cloth, and not the cloth or a shadow: 0 to 1."""
    return _foreign(*shade_and_tint(pixels, cloth))


def _foreign(shade: Floats, tint: Floats) -> Floats:
    lit = np.maximum((shade - 1) / BRIGHTER, (1 - shade) / DARKER)
    return np.asarray(np.clip(2 * np.maximum(tint / TINTED, lit) - 1.2, 0, 1))


def _coloured(shade: Floats, tint: Floats) -> Floats:
    """The same, but whatever is only darker counts as a shadow."""
    return np.asarray(np.clip(np.maximum(tint / TINTED, (shade - 1) / BRIGHTER) - 0.6, 0, 1))


class Cloth(NamedTuple):
    surface: Surface
    image: Image
    """The picture without balls or players."""
    radius: float
    """Of a ball, in the plane."""


def without_shadows(frame: Image, cloth: Image, mask: Image) -> Image:
    """``mask`` without shadows."""
    where = np.flatnonzero(mask > 0)
    pixels, under = (image.reshape(-1, 3).take(where, axis=0) for image in (frame, cloth))
    mask.ravel()[where[foreign(pixels, under) < 0.3]] = 0
    return mask


def edges_of(frame: Image, cloth: Image, centres: Points, radii: Floats) -> Floats:
    """(balls, RAYS) along each ray the sharpest edge near the radius, NaN if faint. One at which a
    colour ends beats that of a shadow."""
    lengths = radii[:, None].astype("f4") * _STEPS
    rays = centres[:, None, None].astype("c8") + DIRECTIONS[:, None] * lengths[:, None]
    pixels = sample(frame, rays.reshape(-1, len(_STEPS)))
    strength = cv2.transform(cv2.absdiff(pixels[:, 4:], pixels[:, :-4]), np.full((1, 3), 0.5))
    coloured = _coloured(
        *shade_and_tint(pixels.reshape(len(centres), -1, 3), sample(cloth, centres[:, None]))
    ).reshape(pixels.shape[:2])
    ends = 0.45 + 0.55 * coloured[:, :-4] * (
        1 - coloured[:, np.arange(6, len(_STEPS) + 2).clip(max=len(_STEPS) - 1)] / 2
    )
    slopes = (
        np.sqrt(strength, dtype=np.float32) * ends * np.exp(-(((_STEPS[2:-2] - 1) / 0.55) ** 2))
    )
    peak, each = slopes[:, 1:-1].argmax(axis=1) + 1, np.arange(len(slopes))
    before, top, after = (slopes[each, peak + step] for step in (-1, 0, 1))
    between = ((after - before) / (2 * (2 * top - before - after) + 1e-3)).clip(-1, 1)
    found = (_STEPS[2 + peak] + between * (_STEPS[1] - _STEPS[0])).reshape(-1, RAYS) * radii[
        :, None
    ]
    return np.where(strength[each, peak].reshape(-1, RAYS) > EDGE, found, np.nan)


class SphereFinder:
    """Takes frames in order, and looks afresh only where something has changed."""

    stride = 1

    def __init__(self, cloth: Cloth) -> None:
        self._cloth, self._view = cloth, cloth.surface.view
        self._inside = cloth.surface.mask(cloth.image.shape, cloth.radius)
        self._centred = cloth.surface.mask(cloth.image.shape, -0.3 * cloth.radius)
        self._tolerance = cv2.merge(
            [np.where(self._inside, np.uint8(TOLERANCE), np.uint8(255))] * 3
        )
        self._least = float(self._radii(cloth.surface.corners).min())
        self._known, self._looks = NO_RIMS, np.zeros((0, len(_RING), 3), np.uint8)
        self._rested, self._frames = np.zeros(0, int), 0
        x, y, across, down = cv2.boundingRect(self._inside)
        self._table = np.s_[y : y + down, x : x + across]
        self._step = max(1, int(self._least / 2.2))
        self._centred, self._before = (
            thinned(self._centred, self._step),
            thinned(cloth.image, self._step),
        )

    def change(self, frame: Image) -> Image:
        mask, table = np.zeros(frame.shape[:2], np.uint8), self._table
        mask[table] = changed(frame[table], self._cloth.image[table], self._tolerance[table])
        return mask

    def _radii(self, centres: Points) -> Floats:
        return self._cloth.radius * self._view.zoom(self._view.flat(centres + 0.5 + 0.5j))

    def _look(self, frame: Image, rims: Rims) -> Image:
        if not len(rims.seeds):
            return self._looks[:0]
        return sample(frame, rims.seeds[:, None] + rims.depths[:, None] * _RING)

    def rims(self, frame: Image, change: Image) -> Rims:
        """``change`` is left with only what is neither a ball nor a shadow."""
        differences = np.abs(self._look(frame, self._known) - self._looks.astype(np.int16)).max(
            axis=2
        )
        still = np.flatnonzero(
            (differences.mean(axis=1) < np.where(self._rested > RESTED, UNCHANGED, UNCHANGED / 2.5))
            & (self._known.attached <= FREE)
        )
        kept = self._known.take(still)
        _erase(change, kept)
        without_shadows(frame, self._cloth.image, change)
        # What was no ball, and has not stirred, is none now.
        thin, lost = (
            thinned(frame, self._step),
            np.delete(self._known.seeds, still)[np.delete(self._known.attached, still) <= 2 * FREE],
        )
        stirred = changed(thin, self._before, TOLERANCE) if self._frames % AFRESH else self._centred
        self._before, self._frames = thin, self._frames + 1
        fresh = self._find(
            frame, change, cv2.dilate(stirred, np.ones((3, 3), np.uint8)), lost, kept
        )
        _erase(change, fresh.take(np.flatnonzero(fresh.attached <= FREE)))
        # A ball that is found again where it was has still rested.
        again = np.abs(fresh.seeds[:, None] - self._known.seeds) < 0.04 * fresh.depths[:, None]
        self._rested = np.concatenate(
            [self._rested[still] + 1, (again * (self._rested + 1)).max(axis=1, initial=0)]
        )
        self._known = joined_rims([kept, fresh])
        self._looks = np.concatenate([self._looks[still], self._look(frame, fresh)])
        return self._known

    def _find(self, frame: Image, mask: Image, stirred: Image, lost: Points, kept: Rims) -> Rims:
        width = -(-(int(self._least) | 1) // self._step) | 1
        solid = cv2.inRange(cv2.blur(thinned(mask, self._step), (width, width)), 121, 255)
        found = cv2.findNonZero(solid & self._centred & stirred)
        cells = np.zeros((0, 2)) if found is None else found.reshape(-1, 2)[:30_000]
        places = np.concatenate([lost, as_points(cells) * self._step]).astype(np.complex64)
        if not len(places):
            return NO_RIMS
        radii = self._radii(places).astype("f4")
        within, beyond = (
            places[:, None] + radii[:, None] * share * DIRECTIONS[::3] for share in (0.7, 1.3)
        )
        inner, outer = sample(frame, within), sample(frame, beyond)
        edges = np.minimum(
            cv2.transform(cv2.absdiff(inner, outer), np.full((1, 3), 0.5)) / (3 * EDGE), 1
        )
        filled, open_ = (
            sample(mask, within, smooth=False) > 0,
            sample(mask, beyond, smooth=False) == 0,
        )
        scores = (filled * edges * (0.6 + 0.4 * open_)).mean(axis=1)
        picks: list[int] = []
        while len(picks) < 40 and scores.max() > 0.3:
            picks.append(int(scores.argmax()))
            scores[np.abs(places - places[picks[-1]]) < 0.8 * radii] = 0
        return self._measure(frame, places[picks], radii[picks], kept) if picks else NO_RIMS

    def _measure(self, frame: Image, centres: Points, radii: Floats, kept: Rims) -> Rims:
        expected = radii
        for reach in (0.3, 0.15, 0.1):
            if reach > 0.1:
                lengths = edges_of(frame, self._cloth.image, centres, radii)
            strays = np.nan_to_num(lengths / radii[:, None] - 1, nan=9)
            weights = 1 / (1 + (strays / reach) ** 2) ** 2
            pull = (weights * strays * DIRECTIONS).sum(axis=1)
            total, skew = weights.sum(axis=1) + 1, (weights * DIRECTIONS**2).sum(axis=1)
            move = 2 * radii * (total * pull - skew * pull.conj()) / (total**2 - np.abs(skew) ** 2)
            centres, lengths = centres + move, lengths - (move[:, None] * DIRECTIONS.conj()).real
            # A lens stretches what is near the picture's edge.
            larger = (weights * np.nan_to_num(lengths - radii[:, None])).sum(axis=1) / (total + 8)
            radii = np.clip(radii + larger, expected / STRETCH, expected * STRETCH)
        return self._judge(frame, centres, radii, lengths, kept)

    def _judge(
        self, frame: Image, centres: Points, radii: Floats, lengths: Floats, kept: Rims
    ) -> Rims:
        """The best explain the picture first, and what lies within one is no evidence of
        another."""
        rings = centres[:, None, None] + radii[:, None, None] * _RINGS  # (balls, 4, RAYS)
        pixels, under = (
            sample(image, rings.reshape(-1, RAYS)).reshape(*rings.shape, 3)
            for image in (frame, self._cloth.image)
        )
        shade, tint = shade_and_tint(pixels, under)
        middle, inner, near, far = _foreign(shade, tint).swapaxes(0, 1)
        coloured = _coloured(shade, tint)[:, :2].mean(axis=1) ** 2
        contrasts = np.abs(pixels[:, 1] - under[:, 1].astype(np.int16)).max(axis=2).mean(axis=1)
        on = np.abs(lengths - radii[:, None]) < np.maximum(ON_RIM * radii[:, None], 0.8)
        colours = pixels[:, :2].mean(axis=(1, 2))
        every = np.concatenate([kept.seeds, centres])
        sizes, looks = np.concatenate([kept.depths, radii]), np.concatenate([kept.colours, colours])
        apart = np.abs(rings[:, 1:3, :, None] - every) / sizes  # (balls, 2, RAYS, all), in radii
        places = self._view.flat(every)
        same = np.abs(places[len(kept.seeds) :, None] - places) < 1.4 * self._cloth.radius
        same |= (np.abs(centres[:, None] - every) < 1.3 * sizes) & (
            np.abs(colours[:, None] - looks).max(axis=2) < 2 * TINTED
        )
        believed = np.arange(len(every)) < len(kept.seeds)
        for ball in np.argsort(-(on * (0.35 + 0.65 * np.maximum(inner, middle))).mean(axis=1)):
            if (same[ball] & believed).any():
                continue
            clear = (apart[ball, 0][:, believed] > 1).all(axis=1)
            # What is only darker than the cloth may be a shadow, unless it is round all round.
            shadowy = (coloured[ball] * clear).mean() < 0.25
            needed = (
                (1.15 if contrasts[ball] > BOLD and clear.all() else 1.4)
                if shadowy
                else 1
                if clear.all()
                else 0.8
            )
            filled = (inner[ball] * clear).mean() > 0.3 * min(1, 4 - 4.5 * on[ball].mean())
            on[ball] &= clear
            believed[len(kept.seeds) + ball] = filled and on[ball].mean() > needed * ROUND_ENOUGH
        whole = believed & (
            np.concatenate([~np.isnan(kept.lengths), on]).mean(axis=1) > 1.2 * ROUND_ENOUGH
        )
        attached = (
            (np.minimum(near, far) > 0.7) & ~((apart[:, 1] < 1.2) & whole).any(axis=2)
        ).mean(axis=1)
        lengths, radii, contrasts, attached = (
            each.astype("f4")
            for each in (np.where(on, lengths, np.nan), radii, contrasts, attached)
        )
        found = Rims(
            centres.astype("c8"),
            lengths,
            radii,
            colours.astype("u1"),
            contrasts,
            0 * radii,
            attached,
        )
        return found.take(np.flatnonzero(believed[len(kept.seeds) :]))


def _erase(mask: Image, balls: Rims) -> None:
    for at, radius in zip(balls.seeds.tolist(), balls.depths.tolist(), strict=True):
        cv2.circle(mask, (round(at.real), round(at.imag)), round(1.2 * radius + 1), 0, cv2.FILLED)
