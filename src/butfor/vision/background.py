"""The scene without its objects, even those that rest for most or all of the clip."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Flags, Image, Points, as_xy
from butfor.files.video import Video
from butfor.vision.blobs import changed, peaks_of, thinned
from butfor.vision.floor import looks_like, not_floor
from butfor.vision.outlines import fit_circles
from butfor.vision.rims import BLUR, DIRECTIONS, RAYS, RimFinder, Rims, sample

SAMPLES = 14  # frames spread over the clip, besides the last
LEAST_TOLERANCE = 16  # levels; codecs change a still picture by less
SMALLEST = 2.5  # pixels of radius
SURVEY_WIDTH = 400  # pixels; the background is surveyed at about this size
RESTING_SIZES = (0.45, 2.2)  # a disc that never moves is an object at these ratios to those that do


class Backdrop(NamedTuple):
    image: Image
    tolerance: float
    """Levels by which a pixel may change without an object being there."""
    radii: list[float]
    """The sizes of the objects seen so far."""
    patches: Image
    """A mask, on every ``stride``-th pixel, of what is not floor."""
    stride: int


def spread_frames(video: Video) -> list[Image]:
    """Frames at even steps, whether or not the file is honest about its length."""
    step = max(1, -(-video.expected_frames // SAMPLES))
    frames: list[Image] = []
    for _, frame in video.frames(lambda index: index % step == 0):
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


def noise_tolerance(frames: list[Image], background: Image) -> float:
    thin = thinned(background, 8)
    usual = [np.sort(cv2.absdiff(thinned(frame, 8), thin), axis=None) for frame in frames]
    levels = sorted(float(levels[len(levels) * 3 // 4]) for levels in usual)
    return max(LEAST_TOLERANCE, 3.5 * levels[len(levels) * 3 // 4])


def survey_stride(image: Image) -> int:
    return max(1, round(max(image.shape[:2]) / SURVEY_WIDTH))


def clear_backdrop(frames: list[Image], background: Image, tolerance: float) -> Backdrop:
    """Take out of the median ``background``, in place, the objects that rested in it."""
    stride = survey_stride(background)
    smallest = max(SMALLEST, 1.5 * stride)
    travelled = np.zeros(thinned(background, stride).shape[:2], np.uint8)
    radii: list[float] = []
    finder = RimFinder(background, tolerance, stride, smallest)
    for frame in [frames[0], *frames[:0:-1]]:
        rims = finder.rims(frame, finder.change(frame))
        ghosts = _in_background(rims, frame, background)
        for rim, ghost in zip(rims.points, ghosts, strict=True):
            rim = rim[~np.isnan(rim)]
            if len(rim) < RAYS // 2:
                continue
            if ghost:
                _erase(background, rim, frames, tolerance)
            middle = rim.mean()
            radii.append(float(np.abs(rim - middle).mean()))
            cv2.fillConvexPoly(travelled, _hull((middle + 0.7 * (rim - middle)) / stride), 1)
        if ghosts.any():
            finder = RimFinder(background, tolerance, stride, smallest)
    if not radii:
        return Backdrop(background, tolerance, radii, travelled, stride)
    grain = float(np.median(radii)) / stride / 2
    patches = not_floor(thinned(background, stride), travelled > 0, grain)
    for rim in _resting_discs(patches, [radius / stride for radius in radii]):
        _erase(background, rim * stride, frames, tolerance)
        cv2.fillConvexPoly(patches, _hull(rim + BLUR * DIRECTIONS), 0)
        radii.append(float(np.abs(rim - rim.mean()).mean()) * stride)
    return Backdrop(background, tolerance, radii, patches, stride)


def _hull(points: Points) -> Image:
    return cv2.convexHull(as_xy(points).round().astype(np.int32))


def _in_background(rims: Rims, frame: Image, background: Image) -> Flags:
    """Whether each difference is a ghost: its edge is in the background, not in the frame."""
    if not len(rims.seeds):
        return np.zeros(0, bool)
    seen, points = ~np.isnan(rims.lengths), np.nan_to_num(rims.points)
    inside, outside = points - 1.5 * DIRECTIONS, points + BLUR * DIRECTIONS
    in_frame, behind = (
        cv2.absdiff(sample(image, inside), sample(image, outside)).sum(axis=2)
        for image in (frame, background)
    )
    return np.asarray(((behind > in_frame) & seen).sum(axis=1) > 0.7 * seen.sum(axis=1))


def _resting_discs(patches: Image, radii: list[float]) -> list[Points]:
    """The rims of the round patches that are about as large as the objects that move."""
    low, high = np.sort(radii)[[len(radii) // 5, -1 - len(radii) // 5]] * RESTING_SIZES
    filled = patches.copy()
    contours, nesting = cv2.findContours(patches, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for contour, (*_, parent) in zip(contours, nesting[0] if contours else [], strict=True):
        if parent >= 0 and cv2.contourArea(contour) < np.pi * high**2:
            cv2.drawContours(filled, [contour], 0, 255, cv2.FILLED)
    depths = cv2.distanceTransform(filled, cv2.DIST_L2, 5)
    cores = cv2.dilate((depths >= max(low, 2)).view(np.uint8), np.ones((3, 3), np.uint8))
    rims = []
    for contour in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, across, down = cv2.boundingRect(contour)
        left, top = max(0, x - int(low) - 2), max(0, y - int(low) - 2)
        window = filled[top : y + down + int(low) + 2, left : x + across + int(low) + 2]
        for at, depth in peaks_of(window, max(low, 2)):
            centre = at + complex(left, top)
            if depth > high or any(abs(rim.mean() - centre) < depth for rim in rims):
                continue
            steps = np.arange(0.6 * depth, 1.5 * depth + 2, 0.25)
            leaves = (sample(filled, centre + DIRECTIONS[:, None] * steps) > 127).argmin(axis=1)
            rim = np.where(leaves > 0, centre + DIRECTIONS * steps[leaves], np.nan)
            circle = fit_circles(rim[None])
            if circle.support[0] > 0.7:
                rims.append(circle.centres[0] + circle.radii[0] * DIRECTIONS)
    return rims


def _erase(background: Image, rim: Points, frames: list[Image], tolerance: float) -> None:
    """Fill an object's place with the floor from frames that show it, else from around it."""
    hull = _hull(rim)
    x, y, across, down = cv2.boundingRect(hull)
    fringe = round(BLUR + 0.1 * min(across, down))
    left, top = max(0, x - 3 * fringe), max(0, y - 3 * fringe)
    window = np.s_[top : y + down + 3 * fringe, left : x + across + 3 * fringe]
    crop = background[window]
    body = np.zeros(crop.shape[:2], np.uint8)
    cv2.fillConvexPoly(body, hull - np.array([left, top], np.int32), 1)
    place = cv2.dilate(body, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * fringe + 1,) * 2))
    around = crop[place == 0]
    if not len(around):
        return
    usual = np.sort(around, axis=0)[len(around) // 2]
    views = np.stack([frame[window] for frame in frames])  # (frames, height, width, 3)
    moved = np.stack([changed(view, crop, tolerance) for view in views]) > 0
    floor = looks_like(views, around) & (moved | (body == 0))
    # Frames from which the object has gone altogether show the floor best.
    order = np.argsort(-(floor & (body > 0)).sum(axis=(1, 2)), kind="stable")
    best = order[floor[order].argmax(axis=0)]
    shown = np.take_along_axis(views, best[None, :, :, None], axis=0)[0]
    shown[~floor.any(axis=0)] = usual
    crop[place > 0] = shown[place > 0]
