"""A scene as pictures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import compress

import cv2
import numpy as np

from butfor.core.arrays import Image, Points, as_xy
from butfor.core.colours import PALETTE, RGB
from butfor.core.shapes import Shape
from butfor.physics.record import ANGLE, Record, centres_of
from butfor.physics.scene import Scene

FLOOR: RGB = (255, 255, 255)
ZONE: RGB = (228, 228, 228)
BLOCK = 512  # frames whose outlines are placed at once
SHIFT = 6  # bits of sub-pixel precision
FEATHER = 0.6  # pixels by which OpenCV's smooth edges spill past a shape


def draw(
    scene: Scene, record: Record, rate: float = 30, width: int | None = None
) -> Iterator[Image]:
    """Frames, ``rate`` a second, ``width`` pixels wide (by default one a unit), of even size."""
    scale = (width or scene.size[0]) / scene.size[0]
    across, down = (2 * round(length * scale / 2) for length in scene.size)
    background = np.full((down, across, 3), FLOOR, np.uint8)
    for zone in scene.zones:
        left, top, right, bottom = (
            max(0, round(edge * scale)) for edge in (zone.left, zone.top, zone.right, zone.bottom)
        )
        background[top:bottom, left:right] = ZONE
    for part in scene.fixed:
        outline = fixed_point(outline_of(part.shape, scale))
        cv2.fillConvexPoly(background, outline, part.colour, cv2.LINE_AA, SHIFT)
    outlines = [outline_of(thing.shape, scale) for thing in scene.things]
    colours = [thing.colour or PALETTE["gray"] for thing in scene.things]
    steps = np.arange(0, len(record.times) - 1 - 1e-6, scene.rate / rate)
    for block in np.array_split(steps, len(steps) // BLOCK + 1):
        low, share = block.astype(int), (block % 1)[:, None, None]
        states = record.states[low] * (1 - share) + record.states[low + 1] * share
        centres, turns = centres_of(states) * scale, np.exp(1j * states[..., ANGLE])
        shown = np.abs(centres) < 2**20  # false where absent, too
        placed = [
            fixed_point(
                np.where(shown[:, [body]], centres[:, [body]] + turns[:, [body]] * outline, 0)
            )
            for body, outline in enumerate(outlines)
        ]
        for index, visible in enumerate(shown.tolist()):
            frame = background.copy()
            for corners, colour in compress(zip(placed, colours, strict=True), visible):
                cv2.fillConvexPoly(frame, corners[index], colour, cv2.LINE_AA, SHIFT)
            yield frame


def outline_of(shape: Shape, scale: float) -> Points:
    """The shape as a convex polygon in pixels, drawn in by what smooth edges add."""
    corners = np.array(shape.corners) * scale
    if len(corners) <= 2:
        radius = max(shape.radius * scale - FEATHER, 0.3)
        half = int(4 * math.sqrt(radius)) + 2  # sides that stray under a tenth of a pixel
        turn = np.angle(corners[-1] - corners[0]) + np.pi * (np.arange(half + 1) / half - 0.5)
        arc = radius * np.exp(1j * turn)[: half + len(corners) - 1]
        return np.concatenate([corners[-1] + arc, corners[0] - arc])
    inward = 1j * np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    before = np.roll(inward, 1)
    mitre = (inward + before) / np.maximum(1 + (inward * before.conj()).real, 0.1)
    return np.asarray(corners + FEATHER * mitre)


def fixed_point(points: Points) -> Image:
    return np.asarray(((as_xy(points) - 0.5) * 2**SHIFT).round(), np.int32)
