"""A first look at a video, from a few frames: the usual picture, and what its objects are like."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Image
from butfor.core.errors import CannotTellError
from butfor.vision.blobs import thinned
from butfor.vision.floor import is_shadow, shade_and_tint
from butfor.vision.footage import Footage
from butfor.vision.outlines import fit_circles
from butfor.vision.rims import LEAST_TOLERANCE, RimFinder, Rims, Sensitivity, joined_rims, sample

ROUNDER = 0.05  # of a rim, which lies on a circle only once its shadow is left out
SAMPLES = 14  # frames spread over the clip, besides the last
SURVEY_WIDTH = 400  # pixels; the background is surveyed at about this size
MOST_TOLERANCE = 40  # levels; nothing but noise raises the tolerance past this
SMALLEST = 2.5  # pixels of radius
FAINT = 0.4  # of the faintest object's contrast: weaker changes are shadows and codec trails
SPECK = 0.3  # of the smallest object's radius
CRACK = 0.45  # radii; an object with a floor-coloured stripe this wide is still one


class Survey(NamedTuple):
    times: list[float]
    frames: list[Image]
    background: Image
    """Each pixel's median."""
    noise: float
    """Levels by which a pixel changes with nothing there."""

    @property
    def stride(self) -> int:
        return max(1, round(max(self.background.shape[:2]) / SURVEY_WIDTH))


def survey(footage: Footage) -> Survey:
    return surveyed(_spread_frames(footage))


def surveyed(timed: list[tuple[float, Image]]) -> Survey:
    if not timed:
        raise CannotTellError("no frame lies between start and end")
    times, frames = map(list, zip(*timed, strict=True))
    background = median(frames)
    thin = thinned(background, 8)
    usual = [np.sort(cv2.absdiff(thinned(frame, 8), thin), axis=None) for frame in frames]
    levels = sorted(float(levels[len(levels) * 3 // 4]) for levels in usual)
    return Survey(
        times, frames, background, max(LEAST_TOLERANCE, 3.5 * levels[len(levels) * 3 // 4])
    )


def sensitivity(seen: Survey) -> Sensitivity:
    """Thresholds scaled to the objects themselves, so that artefacts fall below them."""
    keen = Sensitivity(seen.noise, max(SMALLEST, 1.5 * seen.stride), 0.0, 0.0)
    finder = RimFinder(seen.background, keen, seen.stride)
    rims = joined_rims([finder.rims(frame, finder.change(frame)) for frame in seen.frames[::2]])
    if not len(rims.seeds):
        return keen
    strengths = rims.depths * rims.contrasts
    strong = strengths > 0.25 * np.sort(strengths)[-min(3, len(strengths))]
    plainly_round = (fit_circles(rims.points).support > 0.9) & (rims.depths > 2 * keen.smallest)
    faintest = float(rims.contrasts[plainly_round].min(initial=255))
    rims = rims.take(np.flatnonzero(strong | plainly_round))
    radius = float(np.sort(rims.depths)[len(rims.depths) // 8])
    contrast = min(faintest, float(np.sort(rims.contrasts)[len(rims.depths) // 20]))
    reach = float(np.median(np.nan_to_num(rims.lengths).max(axis=1)))
    tolerance = max(seen.noise, min(FAINT * contrast, MOST_TOLERANCE))
    found = Sensitivity(tolerance, max(keen.smallest, SPECK * radius), CRACK * reach, radius)
    return found._replace(shadowless=_shadows_mislead(seen, found, rims))


def _shadows_mislead(seen: Survey, keenness: Sensitivity, rims: Rims) -> bool:
    """Whether the objects are coloured, and far rounder without what looks like a shadow. Leaving
    that out would lose a grey object, so it is done only where it is needed."""
    under = sample(seen.background, rims.seeds[None])[0]
    _, tint = shade_and_tint(rims.colours, under)
    roundness = fit_circles(rims.points).support
    # A shadow is joined to its object, so one that is plainly round is a grey object.
    grey = is_shadow(rims.colours, under) & (roundness > 0.9)
    if grey.any() or (tint > 3 * LEAST_TOLERANCE).mean() < 0.6 or roundness.mean() > 1 - ROUNDER:
        return False
    finder = RimFinder(seen.background, keenness._replace(shadowless=True), seen.stride)
    bare = joined_rims([finder.rims(frame, finder.change(frame)) for frame in seen.frames[::2]])
    kept = (np.abs(rims.seeds[:, None] - bare.seeds) < 2 * rims.depths[:, None]) & (
        bare.depths > rims.depths[:, None] / 2
    )
    lost = np.count_nonzero(~kept.any(axis=1) & (roundness > 0.6))
    return bool(
        len(bare.seeds)
        and lost < 2
        and fit_circles(bare.points).support.mean() > roundness.mean() + ROUNDER
    )


def _spread_frames(footage: Footage) -> list[tuple[float, Image]]:
    """Frames at even steps, whether or not the file is honest about its length."""
    step = max(1, -(-footage.video.expected_frames // SAMPLES))
    frames: list[tuple[float, Image]] = []

    def wanted(index: int) -> bool:
        return index % step == 0

    for frame in footage.frames(wanted):
        frames.append(frame)
        if len(frames) > 2 * SAMPLES:
            frames, step = frames[::2], step * 2
    return frames


def median(frames: list[Image]) -> Image:
    """Each pixel's median, by Batcher's sorting network: many times faster than ``np.median``."""
    layers, spare = [frame.copy() for frame in frames], np.empty_like(frames[0])
    count, span = len(layers), 1
    while span < count:
        gap = span
        while gap:
            for start in range(gap % span, count - gap, 2 * gap):
                for low in range(start, min(start + gap, count - gap)):
                    if low // (2 * span) == (low + gap) // (2 * span):
                        np.minimum(layers[low], layers[low + gap], out=spare)
                        np.maximum(layers[low], layers[low + gap], out=layers[low + gap])
                        layers[low], spare = spare, layers[low]
            gap //= 2
        span *= 2
    return layers[count // 2]
