"""Things that never move: an object at rest, a fixed post, or a spot on the floor."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from butfor.causes.contacts import Stage, Touch
from butfor.causes.courses import LOST_FROM, Course
from butfor.causes.scenery import SAME_MATERIAL
from butfor.core.things import Fixed, Thing

RESTING_TRAVEL = 0.15  # radii; an object that never gets farther than this never moved

# The probability that a disc which never moves, and which nothing hits, is a fixed post.
PINNED_LOOKALIKE = 0.03  # it is the size of a disc that does move
PINNED = 0.15  # it has a size of its own
PINNED_WALL = 0.85  # and the colour of a wall
PAINTED = {"lookalike": 0.02, "smaller": 0.5, "larger": 0.25}  # or is a spot on the floor, by size
GIANT = 1.4  # times the largest moving disc, from which one of a wall's colour is surely a post


def never_moves(thing: Thing, course: Course) -> bool:
    path = course.knots[1]
    return bool(
        np.abs(path - path[0]).max() < RESTING_TRAVEL * thing.shape.girth + 2 * course.noise
    )


def _still_and_moving(stage: Stage) -> tuple[list[bool], list[float]]:
    """Whether each thing never moves, and the sizes of those that do."""
    still = [never_moves(*pair) for pair in zip(stage.things, stage.courses, strict=True)]
    return still, [t.shape.girth for t, rests in zip(stage.things, still, strict=True) if not rests]


def pinned_chances(stage: Stage, fixed: Sequence[Fixed]) -> list[float]:
    """For each thing, the probability that it is a fixed post."""
    still, sizes = _still_and_moving(stage)
    chances = []
    for thing, rests in zip(stage.things, still, strict=True):
        ratios = [thing.shape.girth / size for size in sizes] or [1.0]
        if not rests or any(abs(ratio - 1) < 0.05 for ratio in ratios):
            chances.append(PINNED_LOOKALIKE * rests)
        elif thing.colour and any(
            math.dist(thing.colour, part.colour) < SAME_MATERIAL / 2 for part in fixed
        ):
            chances.append(1.0 if min(ratios) > GIANT else PINNED_WALL)
        else:
            chances.append(0.5 if min(ratios) > GIANT else PINNED)
    return chances


def painted_chances(stage: Stage, touches: list[Touch]) -> list[float]:
    """For each thing, the probability that it is only a spot on the floor."""
    met = {body for touch in touches if touch.kinks for body in (touch.body, touch.other)}
    still, sizes = _still_and_moving(stage)
    chances = []
    for body, thing in enumerate(stage.things):
        size = thing.shape.girth / min(
            sizes or [thing.shape.girth], key=lambda size: abs(size - thing.shape.girth)
        )
        kind = "smaller" if size < 0.8 else "larger" if size > 1.25 else "lookalike"
        chances.append(PAINTED[kind] if still[body] and body not in met else 0.0)
    return chances


def not_objects(
    stage: Stage, touches: list[Touch], fixed: Sequence[Fixed]
) -> tuple[list[int], list[int]]:
    """The things that never move and are really fixed posts, and those that are painted spots."""
    posts, spots, pinned = [], [], pinned_chances(stage, fixed)
    for body, (thing, course) in enumerate(zip(stage.things, stage.courses, strict=True)):
        if not never_moves(thing, course):
            continue
        met = any(body in (touch.body, touch.other) for touch in touches)
        movers = [other for other in range(len(stage.things)) if other != body]
        if any(
            (
                stage.gaps(body, other, stage.courses[other].times)
                < -0.8 * min(thing.shape.girth, stage.things[other].shape.girth)
            ).any()
            for other in movers
        ):
            spots.append(body)
        elif (
            pinned[body] == 1
            or not (thing.shape.is_disc or met)
            or any(
                touch.alone
                and body not in touch.kinks
                and touch.time < course.times[-1] - LOST_FROM * stage.frame
                and body in (touch.body, touch.other)
                and any(abs(kink.change) > 0.3 * abs(kink.before) for kink in touch.kinks.values())
                for touch in touches
            )
        ):
            posts.append(body)
    return posts, spots
