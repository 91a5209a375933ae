"""Which patches of a background are solid, judging by how objects behaved around them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from butfor.causes.contacts import TOUCHING, Stage, Touch
from butfor.core.arrays import Points
from butfor.core.colours import colour_name
from butfor.core.shapes import Shape, hull_gap
from butfor.core.things import Fixed, Patch, Zone, numbered

SAME_MATERIAL = 45.0  # RGB levels
CROSSED = 0.45  # radii; a centre this close to an outline has gone over it

# The probability that a patch which nothing touched is solid.
LIKE_A_WALL = 0.99  # it looks like one that something bounced off
LIKE_A_MARKING = 0.03  # or like one that something went over
BORDER = 0.96  # it runs along the frame's edge
ODD_BORDER = 0.7  # the same, but the walls that were hit look different
OBSTACLE = 0.7  # it stands in the open
LINE = 0.5  # it is as thin as a painted line
BEHIND_A_ZONE = 0.15  # it would shut a zone altogether, as the black bars of a video do
IN_A_ZONE = 0.4  # it lies within a zone without filling it


def crossings(stage: Stage, shape: Shape, within: float = CROSSED) -> Points:
    """The places at which objects went over a fixed shape's outline."""
    places = [np.zeros(0, complex)]
    corners = shape.placed(0j)
    for thing, course in zip(stage.things, stage.courses, strict=True):
        path = course.knots[1]
        steps = np.stack([path[:-1], path[1:] + 1e-9 * thing.shape.girth], axis=1)
        short = np.abs(np.diff(path)) < 4 * thing.shape.girth  # not a jump
        middle, span = corners.mean(), np.abs(corners - corners.mean()).max()
        steps = steps[
            short & (np.abs(path[:-1] - middle) < span + shape.radius + 5 * thing.shape.girth)
        ]
        near = hull_gap(steps, corners) - shape.radius < within * thing.shape.girth
        places.append(steps[near, 1])
    return np.concatenate(places)


def judge_patches(
    stage: Stage,
    patches: Sequence[Patch],
    touches: list[Touch],
    zones: Sequence[Zone],
    size: tuple[float, float],
    upright: bool = False,
) -> list[Fixed]:
    """The parts of ``patches`` that may be solid. ``stage`` holds all their parts, in order."""
    owners = [index for index, patch in enumerate(patches) for _ in patch.parts]
    struck = {~touch.other for touch in touches if _shows_solid(stage, touch, owners)}
    crossed = {
        part
        for part, shape in enumerate(stage.fixed)
        if len(crossings(stage, shape, 0 if upright else CROSSED))
    }
    if upright:  # what bears a weight is solid
        struck |= {~touch.other for touch in touches if touch.other < 0 and touch.end > touch.time}
    solid = {owners[part] for part in struck - crossed}
    painted = {owners[part] for part in crossed}
    girth = min(thing.shape.girth for thing in stage.things)

    def resembles(patch: Patch, others: set[int]) -> bool:
        return any(math.dist(patch.colour, patches[o].colour) < SAME_MATERIAL for o in others)

    inner = [index for index, patch in enumerate(patches) if not _is_border(patch, size, girth)]
    labels = numbered([f"{colour_name(patches[index].colour)} obstacle" for index in inner])
    names = dict(zip(inner, labels, strict=True))
    fixed, part = [], 0
    for index, patch in enumerate(patches):
        if index in solid:
            solidity = 1.0
        elif index in painted:
            solidity = 0.0
        elif resembles(patch, solid):
            solidity = LIKE_A_WALL
        elif any(_fills(patch, zone, size) for zone in zones):
            solidity = 0.0
        elif resembles(patch, painted - solid):
            solidity = LIKE_A_MARKING
        elif any(patch.box.overlap(zone) > 0.8 * patch.box.area < patch.area for zone in zones):
            solidity = IN_A_ZONE
        elif index not in names:
            solidity = ODD_BORDER if any(other not in names for other in solid) else BORDER
        else:
            outline = sum(abs(shape.corners[-1] - shape.corners[0]) for shape in patch.parts)
            solidity = LINE if 2 * patch.area < 0.3 * girth * outline else OBSTACLE
        group = next(other for other in range(index + 1) if resembles(patch, {other}))
        for shape in patch.parts:
            if solidity and part not in crossed:
                name = names.get(index) or f"{side_of(shape, size)} wall"
                behind = part not in struck and any(_backs(shape, zone, girth) for zone in zones)
                chance = min(solidity, BEHIND_A_ZONE) if behind else solidity
                fixed.append(Fixed(name, shape, patch.colour, solidity=chance, group=group))
            part += 1
    return fixed


def _shows_solid(stage: Stage, touch: Touch, owners: list[int]) -> bool:
    """Whether the touch is a firm bounce off a patch that nothing else nearby could account for."""
    kink = touch.kinks.get(touch.body)
    if touch.other >= 0 or kink is None or abs(kink.change) < 0.15 * abs(kink.before):
        return False
    then, margin = np.array([touch.time]), stage.tolerance(touch.body, TOUCHING) / 2
    within = max(float(stage.gaps(touch.body, touch.other, then)[0]), 0) + margin
    return not any(
        (other >= 0 or owners[~other] != owners[~touch.other])
        and stage.gaps(touch.body, other, then)[0] < within
        for other in stage.neighbours(touch.body, touch.time, within)
    )


def _fills(patch: Patch, zone: Zone, size: tuple[float, float]) -> bool:
    """Whether the patch is the zone painted in, or an unbroken line around it."""
    shared = patch.box.overlap(zone) * patch.enclosed / patch.box.area
    return shared > 0.4 * zone.overlap(Zone("", 0, 0, *size)) and shared > 0.5 * patch.enclosed


def _backs(shape: Shape, zone: Zone, girth: float) -> bool:
    """Whether a side runs along a zone so thin that no centre could enter it, were the side
    solid."""
    left, top, right, bottom = shape.bounds
    margin, across, down = girth / 4, zone.right - zone.left, zone.bottom - zone.top
    inside = (
        min(left - zone.left, top - zone.top, zone.right - right, zone.bottom - bottom) > -margin
    )
    return inside and min(across, down) < girth < max(right - left, bottom - top)


def _is_border(patch: Patch, size: tuple[float, float], girth: float) -> bool:
    box, (width, height) = patch.box, size
    upright = (
        box.left < girth or box.right > width - girth
    ) and box.bottom - box.top > 0.2 * height
    level = (box.top < girth or box.bottom > height - girth) and box.right - box.left > 0.2 * width
    return upright or level or box.area > 0.4 * width * height


def side_of(shape: Shape, size: tuple[float, float]) -> str:
    """The side of the view that a wall's part belongs to."""
    corners = [
        complex(min(max(c.real, 0), size[0]), min(max(c.imag, 0), size[1])) for c in shape.corners
    ]
    middle = sum(corners) / len(corners)
    room = {
        "left": middle.real,
        "top": middle.imag,
        "right": size[0] - middle.real,
        "bottom": size[1] - middle.imag,
    }
    along = corners[-1] - corners[0]
    if abs(along) > 0.15 * min(size):
        upright = abs(along.imag) > abs(along.real)
        room = {side: room[side] for side in (("left", "right") if upright else ("top", "bottom"))}
    beyond = [side for side in room if room[side] <= 0]  # a wall goes on past the frame's edge
    if len(beyond) == 1 and sorted(room.values())[1] < 0.1 * min(size):
        del room[beyond[0]]
    return min(room, key=lambda side: room[side])
