"""Changes of course that come from outside: from a hand, a cue or the like."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from butfor.causes.contacts import Stage, Touch
from butfor.causes.courses import Kink
from butfor.core.arrays import runs
from butfor.core.tracks import Tracks

SLACK = 2.5  # frames between a hand at an object and its push
SLIPS = 200.0  # radii a second squared at which a sliding ball comes to roll
LONGEST_SLIP = 0.8  # seconds
ROLLING = 0.25  # seconds, in which a ball that is in play moves a radius
GAIN = 1.3  # the ratio of speeds from which a change is no bounce


class Shove(NamedTuple):
    body: int
    start: float
    end: float
    kinks: list[Kink]


def find_shoves(
    stage: Stage, tracks: Tracks, touches: list[Touch], lone: list[tuple[int, Kink]]
) -> list[Shove]:
    """``tracks`` are of the stage's things."""
    found: list[Shove] = []
    if tracks.handled is None:
        return found
    for body, course in enumerate(stage.courses):
        struck = {t.kinks[body] for t in touches if body in t.kinks and _is_struck(t, body)}
        odd = {kink for own, kink in lone if own == body}
        for start, stop in runs(tracks.handled[:, body]):
            since, until = tracks.times[[start, stop - 1]] + SLACK * stage.frame * np.array([-1, 1])
            kinks = [
                kink
                for kink in course.kinks
                if since < kink.end
                and kink.start < until
                and kink not in struck
                and all(kink not in shove.kinks for shove in found)
                and (kink in odd or _gains(stage, body, kink))
            ]
            if found and found[-1].body == body and since < found[-1].end + 3 * stage.frame:
                last = found.pop()  # one push, in which the hand was lost for a moment
                found.append(
                    Shove(
                        body,
                        last.start,
                        max([last.end, *(k.end for k in kinks)]),
                        last.kinks + kinks,
                    )
                )
            elif kinks:
                found.append(Shove(body, kinks[0].start, kinks[-1].end, kinks))
            elif (
                tracks.times[0] < course.times[0]
                and since < course.times[0] < until
                and _moves(stage, body, complex(course.pieces[0].velocity(course.times[0])))
            ):
                found.append(
                    Shove(body, float(course.times[0]), float(course.times[0]) + stage.frame, [])
                )  # it comes out of a hand
    return sorted(found, key=lambda shove: shove.start)


def is_in_play(stage: Stage, time: float) -> bool:
    """Whether a ball was rolling just before. No player touches one then, so what looks like a push
    is a knock that was not seen; and a replay would keep it, whatever was taken away."""
    moments = time - SLACK * stage.frame - np.array([ROLLING, 0])
    return any(
        abs(np.diff(course.at(moments.clip(course.times[0], course.times[-1])))[0])
        > thing.shape.girth
        for thing, course in zip(stage.things, stage.courses, strict=True)
    )


def _is_struck(touch: Touch, body: int) -> bool:
    """Whether another object that was moving may have done it."""
    return touch.other >= 0 and any(
        abs(kink.before) > abs(touch.kinks[body].change) / 3
        for other, kink in touch.kinks.items()
        if other != body
    )


def _moves(stage: Stage, body: int, velocity: complex) -> bool:
    return abs(velocity) > stage.tolerance(body, 1)


def _gains(stage: Stage, body: int, kink: Kink) -> bool:
    leaves = complex(stage.courses[body].at(kink.end) - stage.courses[body].at(kink.start)) / max(
        kink.end - kink.start, stage.frame
    )
    faster = max(kink.after, leaves, key=abs)
    return abs(faster) > GAIN * abs(kink.before) and _moves(stage, body, faster)


def slip_time(kink: Kink, radius: float) -> float:
    """For how long after a knock a rolling ball slides, and its spin bends its path."""
    return min(max(abs(kink.change), abs(kink.before) / 2) / (SLIPS * radius), LONGEST_SLIP)


def is_slip(stage: Stage, body: int, kink: Kink, knocks: list[Kink]) -> bool:
    """Whether a lone kink is only part of one of the ball's ``knocks``: a sighting spoiled by the
    other ball, or its spin taking hold."""
    radius, slack = stage.things[body].shape.radius, SLACK * stage.frame
    return any(
        (knock.start - slack < kink.end and kink.start < knock.end + slack)
        or (
            knock.time <= kink.time
            and kink.start < knock.end + 1.5 * slip_time(knock, radius) + slack
            and abs(kink.change) < 0.7 * max(abs(knock.before), abs(knock.after))
            and kink.miss < 2 * radius
        )
        for knock in knocks
    )
