"""Objects of one plain colour each, which can be told apart even when they lie in a heap."""

from __future__ import annotations

import math

import cv2
import numpy as np

from butfor.core.arrays import Flags, Floats, Image, runs
from butfor.core.shapes import Shape
from butfor.vision.floor import edge_strength, looks_like, shade_and_tint

SEAM = 40  # levels across three pixels between two plain colours
SHADE = 45  # levels by which one plain colour may vary
BOLD = 60  # levels from the floor, below which a resting patch is a tint of it
RESTING_SIZES = (0.3, 3.5)  # times the depths of what moves
BARED = 0.02  # the share of a patch that, if ever seen as floor, makes it an object
LONGEST = 14  # times its width: a plain block may be as long as a domino
FRINGE = 2  # pixels around an object that are partly its colour


def cores(image: Image) -> Image:
    """A mask of the pixels that lie within one colour, clear of any edge."""
    return cv2.threshold(edge_strength(image), SEAM, 255, cv2.THRESH_BINARY_INV)[1]


def clear_plain(
    background: Image, frames: list[Image], colours: Image, depths: Floats, cornered: bool
) -> bool:
    """Paint resting objects of any shape out of ``background``, unless all objects are discs, which
    their necks tell apart. The other arguments describe those that were seen to move."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cores(background), connectivity=4)
    few = background[::4, ::4].reshape(-1, 3)
    floor = np.median(few, axis=0)
    colours = np.array(
        _distinct([c for c in colours.astype(float) if np.abs(c - floor).max() > BOLD])
    ).reshape(-1, 3)
    longest = 2 * RESTING_SIZES[1] * max(depths.max(), 2 * depths.min())
    found: list[tuple[tuple[slice, slice], Flags, Image, bool]] = []
    walls = []
    for label in np.flatnonzero(stats[1:count, cv2.CC_STAT_AREA] > 8) + 1:
        x, y, across, down, _ = stats[label].tolist()
        window = np.s_[max(y - 7, 0) : y + down + 7, max(x - 7, 0) : x + across + 7]
        own = labels[window] == label
        pixels = background[window][own]
        colour = np.median(pixels[:: len(pixels) // 200 + 1], axis=0)
        if np.abs(colour - floor).max() < BOLD:
            continue
        depth = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3).max() + 1
        views = np.stack([frame[window][own] for frame in frames])
        gone = np.abs(views - colour).max(axis=2) > BOLD
        left = gone.mean(axis=1).max() > 0.5
        long = max(across, down) > min(longest, 7 * depth)
        if depth < RESTING_SIZES[0] * depths.min() or (
            long and (not left or own.sum() > background.size / 12)
        ):
            if (
                long
                and not left
                and max(across, down) < 2 * LONGEST * depth
                and (np.abs(colours - colour).max(axis=1) < SHADE).any()
            ):
                found.append((window, own, colour, False))  # a domino that is never reached
            elif not left:
                walls.append(colour)
            continue
        around = background[window][~_grown(own, FRINGE + 1)]
        bare = looks_like(views, around) | (np.abs(views - floor).max(axis=2) < SHADE)
        bare &= ~_like_any(views, colours)
        found.append((window, own, colour, bool((gone & bare).mean(axis=1).max() > BARED)))
    hidden, palette = np.zeros(labels.shape, bool), list(colours)
    for window, own, colour, moved in found:
        wall_like = any(np.abs(colour - wall).max() < SHADE for wall in walls)
        if moved or (not wall_like and (_stands(background[window], own, floor) or _is_round(own))):
            hidden[window] |= _grown(
                own | (_grown(own, 6) & _like_any(background[window], [colour])), FRINGE + 1
            )
            palette.append(colour)
            cornered |= _is_cornered(own)
    if not cornered:
        return False
    palette = _distinct(
        [c for c in palette if all(np.abs(c - wall).max() > SHADE for wall in walls)]
    )
    walled = _like_any(background, walls)
    hidden &= ~walled
    # Slow objects leave smears. Whatever was ever seen as floor is no wall.
    tinted = ~_like_any(background, [floor], SHADE / 3) & ~walled
    for frame in frames:
        bare = tinted & _like_any(frame, [floor]) & ~_like_any(frame, palette)
        bare[bare] = np.abs(frame[bare] - floor).max(axis=1) + SHADE / 2 < np.abs(
            background[bare] - floor
        ).max(axis=1)
        hidden |= _grown(bare, 1) & ~walled
    if hidden.any():
        _uncover(background, frames, hidden, palette, walled)
    return True


def box_at(frame: Image, at: complex, colour: Image) -> tuple[Shape, complex, float] | None:
    """The shape, centre and angle of the patch of one colour at a pixel, if it is a long box."""
    _, labels = cv2.connectedComponents(_like_any(frame, [colour]).view(np.uint8), connectivity=4)
    label = labels[
        int(np.clip(at.imag, 0, len(labels) - 1)), int(np.clip(at.real, 0, labels.shape[1] - 1))
    ]
    if not label:
        return None
    points = cv2.findNonZero((labels == label).view(np.uint8))
    centre, (across, down), degrees = cv2.minAreaRect(points)
    if len(points) < 0.9 * across * down or max(across, down) < 1.25 * min(across, down):
        return None
    return Shape.box(across + 1.5, down + 1.5), complex(*centre), math.radians(degrees)


def _grown(mask: Flags, by: int) -> Flags:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), kernel) > 0


def _like_any(image: Image, colours: Image | list[Image], within: float = SHADE) -> Flags:
    like: Image = np.zeros(image.shape[:2], np.uint8)
    for colour in np.asarray(colours, float):
        like |= cv2.inRange(image, colour - within, colour + within)
    return like > 0


def _is_round(own: Flags) -> bool:
    _, radius = cv2.minEnclosingCircle(cv2.findNonZero(own.view(np.uint8)))
    return bool(own.sum() > 0.85 * math.pi * (radius + 0.5) ** 2)


def _is_cornered(own: Flags) -> bool:
    """Whether it is a whole box or triangle, and not the smear of a disc."""
    points = cv2.findNonZero(own.view(np.uint8))
    across, down = cv2.minAreaRect(points)[1]
    area = cv2.contourArea(cv2.convexHull(points))
    fills = area / min(across * down + 1, cv2.minEnclosingTriangle(points.astype("f4"))[0] + 1)
    return bool(fills > 0.9 and min(across, down) > 5)


def _stands(picture: Image, own: Flags, floor: Image) -> bool:
    """Whether a patch has something right under it: it may be a thing on a shelf, where a marking
    would lie anywhere."""
    lowest = np.flatnonzero(own.any(axis=1))[-1]
    under = np.abs(picture[lowest + FRINGE : lowest + FRINGE + 3, own[lowest]] - floor).max(axis=2)
    return bool(under.size and (under > BOLD).all(axis=0).any())


def _uncover(
    background: Image, frames: list[Image], hidden: Flags, palette: list[Image], walled: Flags
) -> None:
    """Fill ``hidden`` from frames in which no object is there, and the rest along its rows, which
    keeps the edge of a shelf."""
    x, y, across, down = cv2.boundingRect(hidden.view(np.uint8))
    window = np.s_[max(y - 8, 0) : y + down + 8, max(x - 8, 0) : x + across + 8]
    crop, left = background[window], hidden[window].copy()
    floor = np.median(background[::4, ::4], axis=(0, 1))
    solid = np.ones((3, 3), np.uint8)
    covers = [
        cv2.morphologyEx(
            (_like_any(f[window], palette) | (shade_and_tint(f[window], floor)[1] > SHADE)).view(
                np.uint8
            ),
            cv2.MORPH_OPEN,
            solid,
        )
        > 0
        for f in frames
    ]
    for margin in (3 * FRINGE, FRINGE + 1):  # the farther off the objects, the cleaner the pixel
        for frame, cover in zip(frames, covers, strict=True):
            shown = left & ~_grown(cover, margin)
            crop[shown], left = frame[window][shown], left & ~shown
    edge = ~_like_any(crop, palette)
    for row in np.flatnonzero(left.any(axis=1)):
        for start, stop in runs(left[row]):
            beside = np.s_[max(start - 8, 0) : stop + 8]
            known, wall = ~left[row, beside], walled[window][row, beside]
            before = crop[row, start:stop].copy()
            if (known & ~wall).any():
                crop[row, start:stop] = np.median(crop[row, beside][known & ~wall], axis=0)
            if (known & wall).sum() > 0.4 * known.sum():  # a shelf, with a tint of what is on it
                shelf = np.median(crop[row, beside][known & wall], axis=0)
                tinted = edge[row, start:stop] & (np.abs(before - shelf).mean(axis=1) < BOLD)
                crop[row, start:stop][tinted] = shelf


def _distinct(colours: list[Image]) -> list[Image]:
    kept: list[Image] = []
    for colour in colours:
        if all(math.dist(colour, other) > SHADE / 3 for other in kept):
            kept.append(colour)
    return kept
