"""The colour that people would call a billiard ball by, whatever its stripe and the light."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Points
from butfor.core.colours import PALETTE, RGB
from butfor.vision.rims import sample

PALE = 0.33  # saturation below which a bright pixel is white
STRIPED = (0.17, 0.75)  # the shares of white on a striped ball
DARK = 52  # levels
_SPIRAL = 0.8 * np.sqrt(np.arange(80) / 80) * np.exp(2.4j * np.arange(80))


class Look(NamedTuple):
    colour: RGB
    striped: bool


def pixels_of(frames: list[Image], places: Points, radii: Floats, usual: Floats) -> Floats:
    """An object's pixels; or ``usual``, the colour of its sightings, if it is in no frame whole."""
    found = [
        sample(frame, at + radius * _SPIRAL[None])[0]
        for frame, at, radius in zip(frames, places, radii, strict=True)
        if radius < min(at.real, at.imag, frame.shape[1] - at.real, frame.shape[0] - at.imag)
    ]
    return np.concatenate(found or [usual[None]]).astype(float)


def ball_looks(balls: list[Floats]) -> list[Look]:
    """The whitest ball shows the colour of the light, if it is nearly white."""
    whitest = max(balls, key=lambda pixels: np.median(pixels.min(axis=1)))
    light = np.quantile(whitest, 0.75, axis=0)
    gain = 245 / light if light.min() > max(100, light.max() / 2) else np.ones(3)
    looks = []
    for pixels in balls:
        white = _is_white((pixels * gain).clip(max=255))
        if white.mean() > (STRIPED[1] if pixels is whitest else 0.93):
            looks.append(Look(PALETTE["white"], False))
        elif np.median(pixels[~white].max(axis=1)) < DARK:  # it mirrors the cloth
            looks.append(Look(PALETTE["black"], False))
        else:
            colour = as_rgb(
                (np.median(_purest(_purest(pixels[~white])), axis=0) * gain.min()).clip(max=255)
            )
            looks.append(Look(colour, bool(white.mean() > STRIPED[0])))
    return looks


def _is_white(pixels: Floats) -> Flags:
    high = pixels.max(axis=1)
    return np.asarray((np.ptp(pixels, axis=1) < PALE * high) & (high > 130))


def _purest(pixels: Floats) -> Floats:
    chroma = np.ptp(pixels, axis=1)
    return pixels[chroma >= np.median(chroma)] if np.median(chroma) > 30 else pixels


def as_rgb(colour: Floats) -> RGB:
    red, green, blue = colour.astype(int).tolist()
    return red, green, blue
