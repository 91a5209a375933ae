"""Every object's legs, checked on held-out motion, and its velocity at any moment."""

from __future__ import annotations

import bisect
import math

import numpy as np

from butfor.causes.contacts import Oddity, Touch
from butfor.causes.courses import Kink
from butfor.causes.observation import Observation
from butfor.causes.pushes import slip_time
from butfor.core.errors import CannotTellError
from butfor.twin.legs import Leg, Samples, fit_free_motion, held_out_misses, split, strays

WORST_DRIFT = 0.15  # of the distance predicted, on motion held out from the fit
HARMLESS_DRIFT = 0.3  # radii
SPUN = 1.5  # and more for a ball, whose spin is not seen
UNCHECKED = 0.01  # the drift assumed when no leg is long enough to check
BENT = 0.6  # radii by which a track may stray from its leg before it is no free motion
BIAS = 0.006  # radii; shadows and floors shift a track by amounts that no averaging removes
UNCLEAR = 0.3  # of the change of velocity: its error in the midst of a tangle of contacts


class Paths:
    def __init__(self, seen: Observation) -> None:
        """Raises ``CannotTellError`` if the motion between contacts is not that of a table."""
        self._seen = seen
        self._turns = [_turns(seen, body) for body in range(len(seen.stage.things))]
        self._firsts = np.cumsum([0, *(len(turns) + 1 for turns in self._turns)]).tolist()
        bodies, samples, pockets = [], [], [zone for zone in seen.zones if zone.swallows]
        for body, (course, turns) in enumerate(zip(seen.stage.courses, self._turns, strict=True)):
            radius = seen.stage.things[body].shape.radius
            for rows, turn in zip(
                split(course.times, [(turn.start, turn.end) for turn in turns]),
                [None, *turns],
                strict=True,
            ):
                if seen.rolling and turn:  # the leg is the line on which it settles
                    rolls = int(np.searchsorted(course.times, turn.end + slip_time(turn, radius)))
                    rows = slice(
                        max(
                            rows.start,
                            min(rolls, rows.stop - max(3, (rows.stop - rows.start) // 2)),
                        ),
                        rows.stop,
                    )
                if pockets and rows.stop == len(course.times):  # a ball rattles as it drops
                    clear = np.flatnonzero(
                        ~np.any(
                            [p.widened(2 * radius).holds(course.points[rows]) for p in pockets],
                            axis=0,
                        )
                    )
                    rows = (
                        slice(rows.start, rows.start + int(clear[-1]) + 1)
                        if len(clear) > 2
                        else rows
                    )
                bodies.append(body)
                samples.append(
                    Samples(course.times[rows], course.points[rows], course.weights[rows])
                )
        radii = [seen.stage.things[body].shape.radius for body in bodies]

        misses, distances = held_out_misses(samples)
        shares = misses / np.maximum(distances, radii)
        order = np.argsort(shares)
        usual = order[np.searchsorted(distances[order].cumsum(), distances.sum() / 2)]
        self.drift = float(shares[usual]) if distances.any() else None
        """The held-out miss as a share of the distance: the median over the distance covered."""
        if (
            shares[usual] > WORST_DRIFT * (1 + seen.rolling)
            and misses[usual] > (HARMLESS_DRIFT + SPUN * seen.rolling) * radii[usual]
        ):
            raise CannotTellError(
                "the objects do not move like discs on a flat surface seen from above: on motion "
                f"held out from the fit, a twin misses by {shares[usual]:.0%} of the distance; "
                + (
                    "if the view is slanted, give the surface's --corners"
                    if seen.pictured
                    else "if the tracks are of a video, name it with --video"
                )
            )
        drifts = np.maximum(shares, UNCHECKED if self.drift is None else self.drift)
        # A path that bends does so more and more, so a large miss counts for more than itself.
        self._drifts = np.minimum(drifts * (0.5 + 20 * drifts), UNCLEAR).tolist()

        self._legs, self.slowing, self.covariance = fit_free_motion(samples)
        self.bends = []
        for body, leg, own, radius in zip(bodies, self._legs, samples, radii, strict=True):
            away = strays(leg, own)
            if np.count_nonzero(away > (BENT + SPUN / 2 * seen.rolling) * radius) > max(
                2, len(away) / 20
            ):
                quarter = len(away) // 4
                worst = quarter + int(away[quarter : len(away) - quarter].argmax())
                self.bends.append(
                    Oddity("swerve", body, float(own.times[worst]), complex(own.points[worst]))
                )

    def around(self, touch: Touch) -> list[tuple[Leg, Leg]]:
        """The leg before a touch and the one after, for each of its bodies."""
        legs = []
        for body in (body for body in (touch.body, touch.other) if body >= 0):
            kink = touch.kinks.get(body)
            after = self._index(body, kink.time if kink else touch.time)
            legs.append((self._legs[after - bool(kink)], self._legs[after]))
        return legs

    def velocity(self, body: int, time: float) -> tuple[complex, float, float]:
        """A body's velocity for the engine to start from, its error, and that of its position."""
        stage, index = self._seen.stage, self._index(body, time)
        course, leg = stage.courses[body], self._legs[index]
        if (kink := course.tangle_at(time)) and kink in self._turns[body]:
            moved = complex(course.at(time + stage.frame / 2) - course.at(time - stage.frame / 2))
            error = UNCLEAR * abs(kink.change)
            return moved / stage.frame, error, error * stage.frame / 2
        # The engine moves a body by its velocity before slowing it, so it takes the mid-step one.
        velocity = leg.velocity(time + 0.5 / self._seen.rate)
        bias = math.hypot(course.noise, BIAS * stage.things[body].shape.radius)
        slant = bias / max(leg.until - leg.since, 10 * stage.frame)
        error = math.hypot(leg.error, self._drifts[index] * abs(velocity), slant)
        return velocity, error if velocity else 0.0, bias

    def _index(self, body: int, time: float) -> int:
        turns = bisect.bisect_right(self._turns[body], time, key=lambda kink: kink.time)
        return int(self._firsts[body] + turns)


def _turns(seen: Observation, body: int) -> list[Kink]:
    """The kinks that end a leg: those at contacts and oddities. The rest are noise."""
    real = {touch.kinks[body] for touch in seen.touches if body in touch.kinks}
    real |= {kink for shove in seen.shoves if shove.body == body for kink in shove.kinks}
    odd = [oddity.time for oddity in seen.oddities if oddity.body == body]
    kinks = seen.stage.courses[body].kinks
    return [k for k in kinks if k in real or any(k.start <= time <= k.end for time in odd)]
