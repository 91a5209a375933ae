"""A scene as pictures."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from butfor.core.arrays import Image, Points, as_xy
from butfor.core.colours import PALETTE, RGB
from butfor.core.shapes import Shape
from butfor.physics.record import ANGLE, Record
from butfor.physics.scene import Scene

FLOOR: RGB = (255, 255, 255)
ZONE: RGB = (255, 225, 160)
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
        _paint(background, part.shape, part.shape.placed(0j), scale, part.colour)
    centres = record.centres
    for step in np.arange(0, len(centres) - 1 + 1e-6, scene.rate / rate):
        low = min(int(step), len(centres) - 2)
        weights = np.array([low + 1 - step, step - low])
        at, angles = (
            weights @ centres[low : low + 2],
            weights @ record.states[low : low + 2, :, ANGLE],
        )
        frame = background.copy()
        for thing, centre, angle in zip(scene.things, at, angles, strict=True):
            if abs(centre) * scale < 2**20:  # false where absent, too
                colour = thing.colour or PALETTE["gray"]
                _paint(frame, thing.shape, thing.shape.placed(centre, angle), scale, colour)
        yield frame


def _paint(image: Image, shape: Shape, corners: Points, scale: float, colour: RGB) -> None:
    def fixed_point(points: Points) -> Image:
        return np.asarray(((as_xy(points) - 0.5) * 2**SHIFT).round(), np.int32)

    corners = corners * scale
    if len(corners) <= 2:
        radius = max(shape.radius * scale - FEATHER, 0.5)
        circle = radius * np.exp(2j * np.pi * np.arange(64) / 64)
        outline = cv2.convexHull(fixed_point((corners[:, None] + circle).ravel()))
    else:
        inward = 1j * np.exp(1j * np.angle(np.roll(corners, -1) - corners))
        before = np.roll(inward, 1)
        mitre = (inward + before) / np.maximum(1 + (inward * before.conj()).real, 0.1)
        outline = fixed_point(corners + FEATHER * mitre)
    cv2.fillConvexPoly(image, outline, colour, cv2.LINE_AA, SHIFT)
