"""Collisions that were seen clearly enough to be measured."""

from __future__ import annotations

import math
from typing import NamedTuple

from butfor.causes.contacts import Touch
from butfor.causes.observation import Observation
from butfor.twin.legs import Leg

MEASURABLE = 8.0  # standard errors of closing speed
LIVELIEST = 1.2  # no restitution is above this
SLIGHT = 0.2  # of a speed: the direction of a smaller change is mostly noise
SIDEWAYS = 0.6  # friction between discs gives no more than this much of the push


class Impact(NamedTuple):
    """Velocities have the normal, from ``body`` toward ``other``, as their real axis."""

    touch: Touch
    gap: float
    """Between the outlines as they were seen."""
    gap_error: float
    before: tuple[complex, complex]
    after: tuple[complex, complex]
    errors: tuple[float, float]
    """Of each side's change of velocity."""
    normal_error: float
    """Radians."""

    @property
    def closing(self) -> complex:
        return self.before[0] - self.before[1]

    @property
    def parting(self) -> complex:
        return self.after[0] - self.after[1]

    @property
    def changes(self) -> tuple[complex, complex]:
        return self.after[0] - self.before[0], self.after[1] - self.before[1]

    @property
    def error(self) -> float:
        """Of the relative velocity along the normal."""
        return math.hypot(*self.errors, self.normal_error * self.closing.imag)

    @property
    def measurable(self) -> bool:
        return self.closing.real > MEASURABLE * self.error

    def offender(self) -> int | None:
        """The body whose change of velocity no collision could give, if any."""
        slack = 5 * math.hypot(self.error, 0.04 * max(map(abs, self.before)))
        ours, theirs = self.changes
        if max(abs(ours), abs(theirs)) < SLIGHT * max(map(abs, self.before)):
            return None
        sides = zip((self.touch.body, self.touch.other), (-ours, theirs), self.before, strict=True)
        for body, push, velocity in sides:
            if abs(push) > SLIGHT * abs(velocity) and (
                push.real < -slack or abs(push.imag) > SIDEWAYS * abs(push.real) + slack
            ):
                return body
        if -self.parting.real > LIVELIEST * max(self.closing.real, 0) + slack:
            return self.touch.body if abs(ours) > abs(theirs) else self.touch.other
        return None


def impact_of(seen: Observation, touch: Touch, legs: list[tuple[Leg, Leg]]) -> Impact:
    """``legs`` holds the leg before and the one after, for each of the touch's bodies."""
    stage, time = seen.stage, touch.time
    at, radius = complex(stage.courses[touch.body].at(time)), stage.things[touch.body].shape.radius
    if touch.other >= 0:
        toward = complex(stage.courses[touch.other].at(time)) - at
        radius += stage.things[touch.other].shape.radius
    else:
        toward = stage.nearest_point(touch.other, at) - at
        radius += stage.fixed[~touch.other].radius
    normal = toward / abs(toward)
    sides = [
        (
            early.velocity(time) / normal,
            late.velocity(time) / normal,
            math.hypot(early.error, late.error),
        )
        for early, late in legs
    ]
    (before, after, error), (theirs, later, other_error) = (*sides, (0j, 0j, 0.0))[:2]
    noise = max(stage.courses[body].noise for body in (touch.body, touch.other) if body >= 0)
    # The moment of a glancing contact is ill defined, and the normal turns quickly around it.
    timing = noise / max(abs(after - before), abs(later - theirs), 1e-9)
    normal_error = math.hypot(noise, timing * (before - theirs).imag) / abs(toward)
    return Impact(
        touch,
        abs(toward) - radius,
        1.5 * noise,
        (before, theirs),
        (after, later),
        (error, other_error),
        normal_error,
    )
