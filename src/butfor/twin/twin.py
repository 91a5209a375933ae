"""A twin: the scenes, of discs on a table, that could have made these tracks."""

from __future__ import annotations

import bisect
import math
from dataclasses import replace
from typing import Any

import numpy as np

from butfor.causes.contacts import Oddity
from butfor.causes.episode import OVERRUN, Member
from butfor.causes.observation import Observation
from butfor.causes.scenery import painted_chances, pinned_chances
from butfor.core.arrays import Floats
from butfor.core.errors import CannotTellError
from butfor.core.shapes import Shape
from butfor.core.things import Fixed
from butfor.physics.record import CENTRE, SPIN, VELOCITY, Record
from butfor.physics.replay import HandOver, replay
from butfor.physics.scene import Body, Scene
from butfor.twin import materials
from butfor.twin.impacts import impact_of
from butfor.twin.legs import Leg, Samples, fit_free_motion, held_out_misses, split, strays

WORST_DRIFT = 0.15  # of the distance predicted, on motion held out from the fit
HARMLESS_DRIFT = 0.3  # radii
UNCHECKED = 0.01  # the drift assumed when no leg is long enough to check
BENT = 0.6  # radii by which a track may stray from its leg before it is no free motion
WORST_BOUNCE = 0.25  # the typical miss, as a share, on rebounds held out from the fit
BIAS = 0.006  # radii; shadows and floors shift a track by amounts that no averaging removes
UNCLEAR = 0.3  # of the change of velocity: its error in the midst of a tangle of contacts


class Twin:
    method = "twin"

    def __init__(self, seen: Observation, seed: int = 0) -> None:
        """Raises ``CannotTellError`` if no such scene fits."""
        self._seen, self._seed, stage = seen, seed, seen.stage
        if odd := [thing.name for thing in stage.things if not thing.shape.is_disc]:
            raise CannotTellError(
                f"{odd[0]} is not round, and a twin covers only discs on a flat surface; "
                "describe the scene in a scene file"
            )
        self.oddities: list[Oddity] = []
        """Bends between contacts, and changes at contacts that cannot account for them."""
        self._fit_legs()
        impacts = [
            impact_of(
                seen,
                touch,
                [
                    self._legs_around(body, touch.time, body in touch.kinks)
                    for body in (touch.body, touch.other)
                    if body >= 0
                ],
            )
            for touch in seen.touches
            if touch.alone and touch.end == touch.time
        ]
        self.oddities += [
            Oddity(
                "swerve",
                body,
                impact.touch.time,
                complex(stage.courses[body].at(impact.touch.time)),
            )
            for impact in impacts
            if (body := impact.offender()) is not None
        ]
        impacts = [impact for impact in impacts if impact.measurable and impact.offender() is None]
        self._materials = materials.Slots(len(stage.things), [part.group for part in seen.fixed])
        self._walls = materials.Slots(len(stage.things), [part.name for part in seen.fixed])
        self._masses = materials.masses(seen, impacts)
        self._bounces = materials.bounces(self._materials, impacts)
        self._outlines = materials.outlines(seen, self._walls, impacts)
        self._friction = materials.Friction(
            seen, impacts, np.exp(self._masses.draw(None)[0]), self._motion.slowing.drag
        )
        self._liveliest = max([1.0, *(-i.parting.real / i.closing.real for i in impacts)])
        self._impacts = len(impacts)
        misses = self._bounces.held_out()
        self._bounce_miss = float(np.median([abs(miss) for miss, _ in misses])) if misses else None
        if (
            len(misses) > 3
            and np.median([abs(miss) - spread for miss, spread in misses]) > WORST_BOUNCE
        ):
            raise CannotTellError(
                "the collisions differ too much from each other to be those of plain discs, "
                "so no twin can predict a new one"
            )
        self._pinned = (
            pinned_chances(seen.stage, seen.fixed) if seen.pictured else [0.0] * len(stage.things)
        )
        self._painted = painted_chances(seen.stage, seen.touches) if seen.pictured else []
        self._record = self._carried_on()

    def _fit_legs(self) -> None:
        seen, girths = self._seen, []
        samples: list[Samples] = []
        self._kinks, spans = [], []
        for body, (thing, course) in enumerate(
            zip(seen.stage.things, seen.stage.courses, strict=True)
        ):
            real = {touch.kinks[body] for touch in seen.touches if body in touch.kinks}
            odd = [oddity.time for oddity in seen.oddities if oddity.body == body]
            kinks = [
                k
                for k in course.kinks
                if k in real or any(k.start <= time <= k.end for time in odd)
            ]
            rows = split(course.times, [(kink.start, kink.end) for kink in kinks])
            rows = [
                row if row.stop > row.start else slice(max(row.start - 1, 0), row.start + 1)
                for row in rows
            ]
            spans.append(slice(len(samples), len(samples) + len(rows)))
            samples += [
                Samples(course.times[row], course.points[row], course.weights[row]) for row in rows
            ]
            girths += [thing.shape.radius] * len(rows)
            self._kinks.append(kinks)
        misses, distances = held_out_misses(samples)
        shares = misses / np.maximum(distances, girths)
        order = np.argsort(shares)  # the median over the distance covered
        usual = order[np.searchsorted(distances[order].cumsum(), distances.sum() / 2)]
        self._drift = float(shares[usual]) if distances.any() else None
        if shares[usual] > WORST_DRIFT and misses[usual] > HARMLESS_DRIFT * girths[usual]:
            raise CannotTellError(
                "the objects do not move like discs on a flat surface seen from above: on motion "
                f"held out from the fit, a twin misses by {shares[usual]:.0%} of the distance; "
                "for gravity or a slanted view, describe the scene in a scene file"
            )
        self._motion = fit_free_motion(samples)
        self._legs = [self._motion.legs[span] for span in spans]
        drifts = np.where(
            distances > 0,
            np.maximum(shares, shares[usual]),
            UNCHECKED if self._drift is None else self._drift,
        )
        # A path that bends does so more and more, so a large miss counts for more than itself.
        self._drifts = [np.minimum(drifts * (0.5 + 20 * drifts), UNCLEAR)[span] for span in spans]
        for body, span in enumerate(spans):
            for leg, own, girth in zip(self._legs[body], samples[span], girths[span], strict=True):
                away = strays(leg, own)
                if np.count_nonzero(away > BENT * girth) > max(2, len(away) / 20):
                    middle = len(away) // 4 + int(
                        away[len(away) // 4 : 1 + len(away) * 3 // 4].argmax()
                    )
                    self.oddities.append(
                        Oddity(
                            "swerve", body, float(own.times[middle]), complex(own.points[middle])
                        )
                    )

    def _leg_index(self, body: int, time: float) -> int:
        return bisect.bisect_right(self._kinks[body], time, key=lambda kink: kink.time)

    def _legs_around(self, body: int, time: float, turns: bool) -> tuple[Leg, Leg]:
        legs, kinks = self._legs[body], self._kinks[body]
        if not turns:
            return legs[self._leg_index(body, time)], legs[self._leg_index(body, time)]
        index = min(range(len(kinks)), key=lambda index: abs(kinks[index].time - time))
        return legs[index], legs[index + 1]

    def _carried_on(self) -> Record:
        """The record, simulated on past the clip's end."""
        seen = self._seen.record
        steps, more = len(seen.times), math.ceil(OVERRUN * self._seen.rate)
        times = np.concatenate(
            [seen.times, seen.times[-1] + np.arange(1, more + 1) / self._seen.rate]
        )
        blank = np.full((more, *seen.states.shape[1:]), np.nan)
        record = Record(times, np.concatenate([seen.states, blank]), seen.contacts)
        present = np.flatnonzero(~np.isnan(seen.centres[-1])).tolist()
        scene, state_at = self._draw(None, record)
        return replay(
            scene, record, {}, handovers=dict.fromkeys(present, steps), state_at=state_at
        ).record

    def member(self, index: int) -> Member:
        """Member 0 has the likeliest values."""
        random = np.random.default_rng([self._seed, index]) if index else None
        scene, state_at = self._draw(random, self._record)
        spots = (b for b, chance in enumerate(self._painted) if random and random.random() < chance)
        return Member(scene, self._record, state_at, frozenset(spots))

    def _draw(self, random: np.random.Generator | None, record: Record) -> tuple[Scene, HandOver]:
        seen, things = self._seen, self._seen.stage.things

        def normal(*shape: int) -> Floats:
            return random.standard_normal(shape) if random else np.zeros(shape)

        def uniform(count: int) -> list[float]:
            return (random.random(count) if random else np.full(count, 0.5)).tolist()  # type: ignore[no-any-return]

        # The scatter among single contacts goes to each side, which is as near as a scene can get.
        mass, bounce, grown = (
            values + scatter * share * normal(len(values))
            for (values, scatter), share in (
                (self._masses.draw(random), 0.7),
                (self._bounces.draw(random), 1.4),
                (self._outlines.draw(random), 0.7),
            )
        )
        pair = self._friction.draw(random)
        between, at_walls = (
            max(float(self._friction.between[pair]), 1e-6),
            float(self._friction.at_walls[pair]),
        )
        own = np.minimum(np.exp(bounce[: len(things)]), self._liveliest).tolist()
        bodies = tuple(
            Body(
                replace(
                    thing,
                    shape=Shape.disc(
                        max(thing.shape.radius + float(grown[body]), thing.shape.radius / 3)
                    ),
                ),
                mass=math.exp(mass[body]) * (1e6 if luck < self._pinned[body] else 1),
                bounce=own[body],
                friction=between,
            )
            for body, (thing, luck) in enumerate(zip(things, uniform(len(things)), strict=True))
        )
        lucks = uniform(self._materials.count)
        fixed = tuple(
            Fixed(
                part.name,
                _grown(part.shape, float(grown[self._walls.of(~index)])),
                bounce=min(
                    math.exp(bounce[self._materials.of(~index)]), self._liveliest**2 / max(own)
                ),
                friction=at_walls**2 / between,
                solidity=float(lucks[self._materials.of(~index)] < part.solidity),
            )
            for index, part in enumerate(seen.fixed)
        )
        values, axes = np.linalg.eigh(self._motion.covariance)
        drag, braking = np.maximum(
            self._motion.slowing + axes @ (np.sqrt(np.abs(values)) * normal(2)), 0
        ).tolist()
        scene = Scene(
            bodies, fixed, drag=drag, braking=braking, rate=seen.rate, substeps=seen.substeps
        )
        noise = (normal(len(things), 2, 2) @ [1, 1j]).tolist()

        def state_at(step: int, body: int) -> Floats:
            time = float(seen.clock[0]) + step / seen.rate
            state: Floats = record.states[step, body].copy()
            if step >= len(seen.clock):
                return state
            velocity, error, misplaced = self._velocity(body, time)
            velocity += error * noise[body][0]
            at = complex(*state[CENTRE]) + misplaced * noise[body][1]
            state[CENTRE], state[VELOCITY] = (at.real, at.imag), (velocity.real, velocity.imag)
            state[SPIN] = self._friction.spin(body, time)[pair]
            return state

        return scene, state_at

    def _velocity(self, body: int, time: float) -> tuple[complex, float, float]:
        """A body's velocity, its error, and the error of its position."""
        stage, index = self._seen.stage, self._leg_index(body, time)
        course, leg = stage.courses[body], self._legs[body][index]
        if (kink := course.tangle_at(time)) in self._kinks[body] and kink:
            moved = complex(course.at(time + stage.frame / 2) - course.at(time - stage.frame / 2))
            error = UNCLEAR * abs(kink.change)
            return moved / stage.frame, error, error * stage.frame / 2
        # The engine moves a body by its velocity before slowing it, so it takes the mid-step one.
        velocity = leg.velocity(time + 0.5 / self._seen.rate)
        drift = float(self._drifts[body][index])
        bias = math.hypot(course.noise, BIAS * stage.things[body].shape.radius)
        error = math.hypot(
            leg.error, drift * abs(velocity), bias / max(leg.until - leg.since, 10 * stage.frame)
        )
        return velocity, error if velocity else 0.0, bias

    def summary(self) -> dict[str, Any]:
        def estimate(value: float, error: float) -> dict[str, float]:
            return {"value": float(f"{value:.4g}"), "error": float(f"{error:.2g}")}

        def from_log(mean: float, spread: float) -> dict[str, float]:
            return estimate(math.exp(mean), math.exp(mean) * spread)

        things, slots = self._seen.stage.things, self._materials
        unit, objects = np.eye(len(things)), slots.is_object / slots.objects
        walls = (1 - slots.is_object) / max(slots.count - slots.objects, 1)
        drag, braking = np.sqrt(np.abs(np.diag(self._motion.covariance)))
        return {
            "collisions_measured": self._impacts,
            "masses": {
                thing.name: from_log(*self._masses.predict(unit[body] - unit[0]))
                for body, thing in enumerate(things)
            },
            "bounce": from_log(*self._bounces.predict(objects)),
            "wall_bounce": from_log(*self._bounces.predict((objects + walls) / 2))
            if walls.any()
            else None,
            "drag": estimate(self._motion.slowing.drag, drag),
            "braking": estimate(self._motion.slowing.braking, braking),
            "held_out": {
                "path_error": self._drift and round(self._drift, 4),
                "bounce_error": self._bounce_miss and round(self._bounce_miss, 4),
            },
        }


def _grown(shape: Shape, by: float) -> Shape:
    """A fixed part with its surface moved toward the floor."""
    if len(shape.corners) != 2:
        return Shape(shape.corners, max(shape.radius + by, shape.radius / 3))
    first, last = shape.corners
    along = (last - first) / abs(last - first)
    return Shape((first - 1j * along * by, last - 1j * along * by))
