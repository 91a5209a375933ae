"""Whether a view is from the side, judging by how things move; and what its parts are called."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from butfor.causes.courses import Course
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Thing, Zone, numbered

DOWNWARD = 0.2  # radians off the vertical within which an acceleration may be a fall
DROP = 1.0  # radii that a fall must add to the path
ALIKE = 0.1  # the share by which two falls' accelerations may differ
LEVEL = 0.04  # radians
BASKET = (1.5, 14.0)  # its width, in radii of the smallest object


def gravity_of(things: Sequence[Thing], courses: Sequence[Course], pictured: bool) -> complex:
    """The acceleration of free fall, or 0 for a view from above. Friction on a table bends paths
    too, but never speeds anything up."""
    falls = []
    for body, (thing, course) in enumerate(zip(things, courses, strict=True)):
        for piece in course.pieces:
            pull, lasts = 2 * complex(piece.terms[2]), piece.until - piece.since
            if (
                abs(pull.real) < DOWNWARD * pull.imag
                and pull.imag * lasts**2 / 2 > DROP * thing.shape.girth
                and complex(piece.velocity(piece.until)).imag > 0.3 * pull.imag * lasts
            ):
                falls.append((pull, 1 / piece.covariance[2, 2], body))
    if not falls:
        return 0j
    pulls, weights, bodies = map(np.array, zip(*falls, strict=True))
    alike = np.abs(pulls[:, None] - pulls) < ALIKE * np.abs(pulls)
    best = alike[(np.sqrt(alike @ weights) * np.abs(pulls) ** 2).argmax()]
    pull = complex(np.average(pulls[best], weights=weights[best]))
    # What rises or sinks steadily is on a table. So, with no picture of shelves, is what keeps
    # its height while something else goes lower.
    lowest = max(c.points.imag.max() + t.shape.girth for t, c in zip(things, courses, strict=True))
    afloat = set()
    for body, (thing, course) in enumerate(zip(things, courses, strict=True)):
        for piece in course.pieces:
            at, velocity, bend = piece.terms.tolist()
            lasts, girth = piece.until - piece.since, thing.shape.girth
            if (
                abs(bend) < 0.01 * abs(pull)
                and abs(pull) * lasts**2 > 2 * girth
                and (
                    abs(velocity.imag) * lasts > 3 * girth
                    or (not pictured and at.imag < lowest - 3 * girth)
                )
            ):
                afloat.add(body)
    return pull if len(set(bodies[best])) >= len(afloat) else 0j


def baskets(parts: Sequence[Shape], girth: float) -> list[tuple[Zone, int, int]]:
    """Each two thin uprights of one height with room between them: the room, and their indices."""
    uprights = {
        index: box
        for index, shape in enumerate(parts)
        if (box := shape.bounds)[2] - box[0] < min(girth, (box[3] - box[1]) / 4) and box[1] > 0
    }
    found, used = [], set[int]()
    for a, b in sorted(
        combinations(uprights, 2), key=lambda p: abs(uprights[p[0]][0] - uprights[p[1]][0])
    ):
        one, other = sorted((uprights[a], uprights[b]))
        left, right = (one[0] + one[2]) / 2, (other[0] + other[2]) / 2
        top, bottom = (one[1] + other[1]) / 2, max(one[3], other[3])
        if (
            not {a, b} & used
            and BASKET[0] * girth < right - left < min(BASKET[1] * girth, 3 * (bottom - top))
            and abs(one[1] - other[1]) < 0.2 * (bottom - top)
        ):
            found.append((Zone("basket", left, top, right, bottom + girth / 2), a, b))
            used |= {a, b}
    found.sort(key=lambda basket: basket[0].left)
    names = numbered(["basket"] * len(found))
    return [
        (replace(zone, name=name), a, b) for name, (zone, a, b) in zip(names, found, strict=True)
    ]


def named_upright(
    fixed: Sequence[Fixed], size: tuple[float, float], given: dict[Shape, str]
) -> list[Fixed]:
    """``fixed``, named as in a side view, and numbered from the top."""
    fixed = sorted(fixed, key=lambda part: (part.shape.bounds[1], part.shape.bounds[0]))
    kinds = [given.get(part.shape) or _kind(part.shape, size) for part in fixed]
    many = [
        index
        for index, kind in enumerate(kinds)
        if kind in ("peg", "ramp", "platform", "post", "obstacle")
    ]
    names = dict(zip(many, numbered([kinds[index] for index in many]), strict=True))
    return [replace(part, name=names.get(i, kinds[i])) for i, part in enumerate(fixed)]


def _kind(shape: Shape, size: tuple[float, float]) -> str:
    left, top, right, bottom = shape.bounds
    if shape.is_disc:
        return "peg"
    if (
        right - left > 0.8 * size[0]
        and (bottom >= size[1] or top <= 0)
        and bottom - top < right - left
    ):
        return "ground" if bottom >= size[1] else "ceiling"
    if bottom - top > 0.5 * size[1] and (left <= 0 or right >= size[0]):
        return "left wall" if left <= 0 else "right wall"
    sides = np.diff(shape.corners, append=shape.corners[0])
    slope = abs(np.arcsin(np.sin(np.angle(sides[np.abs(sides).argmax()]))))
    if shape.noun == "cube":
        return "obstacle"
    return "platform" if slope < LEVEL else "post" if slope > np.pi / 2 - LEVEL else "ramp"
