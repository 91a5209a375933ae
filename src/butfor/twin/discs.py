"""Discs on a table: straight legs between knocks, each of which is measured."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from butfor.causes.contacts import Oddity
from butfor.causes.observation import Observation
from butfor.core.arrays import Floats
from butfor.core.errors import CannotTellError
from butfor.physics.record import CENTRE, SPIN, VELOCITY
from butfor.physics.replay import HandOver
from butfor.physics.scene import Body, Scene
from butfor.twin import materials
from butfor.twin.impacts import impact_of
from butfor.twin.luck import Luck, estimate, from_log
from butfor.twin.paths import Paths

WORST_BOUNCE = 0.25  # the typical miss, as a share, on rebounds held out from the fit


class Discs:
    def __init__(self, seen: Observation) -> None:
        """Raises ``CannotTellError`` if no such scene fits."""
        self._seen, self.record, stage = seen, seen.record, seen.stage
        self._paths = paths = Paths(seen)
        clear = [touch for touch in seen.touches if touch.alone and touch.end == touch.time]
        impacts = [impact_of(seen, touch, paths.around(touch)) for touch in clear]
        self.oddities = (
            seen.oddities
            + paths.bends
            + [
                Oddity("swerve", body, touch.time, complex(stage.courses[body].at(touch.time)))
                for touch, impact in zip(clear, impacts, strict=True)
                if not seen.rolling and (body := impact.offender()) is not None
            ]
        )
        """Bends between contacts, and changes at contacts that cannot account for them."""
        impacts = [impact for impact in impacts if impact.measurable and impact.offender() is None]
        self._materials = materials.Slots(len(stage.things), [part.group for part in seen.fixed])
        self._walls = materials.Slots(len(stage.things), [part.name for part in seen.fixed])
        self._masses = materials.masses(seen, impacts)
        self._bounces = materials.bounces(self._materials, impacts)
        self._outlines = materials.outlines(seen, self._walls, impacts)
        self._friction = materials.Friction(
            seen, impacts, np.exp(self._masses.draw(None)[0]), self._paths.slowing.drag
        )
        self._liveliest = max([1.0, *(-i.parting.real / i.closing.real for i in impacts)])
        self._impacts = len(impacts)
        misses = self._bounces.held_out()
        self._bounce_miss = float(np.median([abs(miss) for miss, _ in misses])) if misses else None
        if (
            len(misses) > 3
            and not seen.rolling  # spin makes each knock its own, and the ensemble wide
            and np.median([abs(miss) - spread for miss, spread in misses]) > WORST_BOUNCE
        ):
            raise CannotTellError(
                "the collisions differ too much from each other to be those of plain discs, "
                "so no twin can predict a new one"
            )

    def draw(self, luck: Luck) -> tuple[Scene, HandOver]:
        seen, things = self._seen, self._seen.stage.things
        random, normal = luck.random, luck.normal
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
                replace(thing, shape=thing.shape.grown(float(grown[body]))),
                mass=math.exp(mass[body]),
                bounce=own[body],
                friction=between,
            )
            for body, thing in enumerate(things)
        )
        fixed = tuple(
            replace(
                part,
                shape=part.shape.grown(float(grown[self._walls.of(~index)])),
                bounce=min(
                    math.exp(bounce[self._materials.of(~index)]), self._liveliest**2 / max(own)
                ),
                friction=at_walls**2 / between,
            )
            for index, part in enumerate(seen.fixed)
        )
        values, axes = np.linalg.eigh(self._paths.covariance)
        drag, braking = np.maximum(
            self._paths.slowing + axes @ (np.sqrt(np.abs(values)) * normal(2)), 0
        ).tolist()
        scene = Scene(
            bodies, fixed, drag=drag, braking=braking, rate=seen.rate, substeps=seen.substeps
        )
        noise = (normal(len(things), 2, 2) @ [1, 1j]).tolist()

        def state_at(step: int, body: int) -> Floats:
            time = float(seen.clock[0]) + step / seen.rate
            state: Floats = seen.record.states[step, body].copy()
            velocity, error, misplaced = self._paths.velocity(body, time)
            velocity += error * noise[body][0]
            at = complex(*state[CENTRE]) + misplaced * noise[body][1]
            state[CENTRE], state[VELOCITY] = (at.real, at.imag), (velocity.real, velocity.imag)
            state[SPIN] = self._friction.spin(body, time)[pair]
            return state

        return scene, state_at

    def summary(self) -> dict[str, Any]:
        things, slots = self._seen.stage.things, self._materials
        unit, objects = np.eye(len(things)), slots.is_object / slots.objects
        walls = (1 - slots.is_object) / max(slots.count - slots.objects, 1)
        drag, braking = np.sqrt(np.abs(np.diag(self._paths.covariance)))
        return {
            "collisions_measured": self._impacts,
            "masses": {
                thing.name: from_log(*self._masses.predict(unit[body] - unit[0]))
                for body, thing in enumerate(things)
            },
            "bounce": from_log(*self._bounces.predict(objects)),
            "wall_bounce": from_log(*self._bounces.predict((objects + walls) / 2))
            if any(touch.other < 0 for touch in self._seen.touches)
            else None,
            "drag": estimate(self._paths.slowing.drag, drag),
            "braking": estimate(self._paths.slowing.braking, braking),
            "held_out": {
                "path_error": self._paths.drift and round(self._paths.drift, 4),
                "bounce_error": self._bounce_miss and round(self._bounce_miss, 4),
            },
        }
