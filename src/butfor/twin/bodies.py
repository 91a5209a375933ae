"""Bodies that turn, rest, slide and fall. Their contacts overlap and last, so no formula gives
their materials: those are the ones with which the steered engine best foresees each next frame."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from butfor.causes.contacts import Oddity
from butfor.causes.observation import Observation
from butfor.core.arrays import Floats, runs
from butfor.core.errors import CannotTellError
from butfor.physics.copies import Copies
from butfor.physics.replay import HandOver
from butfor.physics.scene import Body, Scene
from butfor.twin.luck import Luck, estimate, from_log
from butfor.twin.shooting import shoot
from butfor.twin.steering import Sightings, Steered, steer

COPIES, FEWER = 100, 32  # that are steered, at last and during the fit
CHECKS = 60
ROUNDS = (0.2, 0.3, 0.4, 0.4)  # seconds run on in each round of the fit
SETTLED = 0.25  # of a prior's width
FITTED_FRAMES = 150
CORRELATED = 2.5  # neighbouring frames do not err independently, so standard errors grow
AHEAD = 0.4  # seconds foreseen in the check
WORST_MISS = 0.2  # of the distance foreseen
HARMLESS = 0.4  # radii
UNFORESEEN = 0.5  # radii by which a body that touches nothing may leave its foreseen place
GRAVITY_ERROR = 0.01
SETTLING = 4  # frames, at the start, before which speeds are not known
MOST_PARTS = 12  # whose places are fitted one by one
SPREAD = 0.45  # of the copies' spread, which is kept wider than the true error so that none is lost
AT_REST = 0.03  # radii in a third of a second
JITTER = 0.004  # radii; no place is handed over more exactly

# The values that are fitted, and after them what each thing has of its own: an object's log mass
# and size, and a fixed part's size.
BOUNCE, WALL_BOUNCE, FRICTION, WALL_FRICTION, GROWN, WALLS_GROWN, POWER, OWN = range(8)


class Bodies:
    def __init__(self, seen: Observation) -> None:
        """Raises ``CannotTellError`` if the motion is not foreseen."""
        self._seen, things = seen, seen.stage.things
        self._girths = np.array([thing.shape.girth for thing in things])
        self._braking = _braking(seen)
        count, pixel = len(things), seen.tracks.pixel
        blur = 0.2 * pixel + (0.005 + seen.size_error) * float(self._girths.mean())
        self._masses, self._sizes = OWN + np.arange(count), OWN + count + np.arange(count)
        self._near = _near_parts(seen)
        self._parts = {
            part: OWN + 2 * count + at for at, part in enumerate(self._near[:MOST_PARTS])
        }
        widths = np.array(
            [
                0.7,
                0.2,
                1.0,
                0.2,
                blur,
                blur,
                0.7,
                *[0.12] * count,
                *[blur / 3] * count,
                *[blur / 2] * len(self._parts),
            ]
        )
        usual, shift = np.zeros((2, len(widths)))
        usual[[BOUNCE, FRICTION, POWER]] = math.log(0.4), math.log(0.2), 2
        sightings, luck = Sightings.of(seen), Luck(np.random.default_rng(0))
        self._values, self._root = usual, np.diag(widths) / 2

        def steered(count: int, frames: int | None = None) -> Steered:
            return steer(
                seen,
                sightings,
                [self._drawn(luck if copy else Luck(None)) for copy in range(count)],
                frames,
            )

        def scene_at(shift: Floats) -> Scene:
            return self._scene(usual + widths * shift)

        for round_, ahead in enumerate(ROUNDS, 1):
            run, before = steered(FEWER, FITTED_FRAMES), shift
            for _ in range(2):
                information, pull = shoot(scene_at, shift, sightings, run, seen.stage.frame, ahead)
                known = np.linalg.inv(information / CORRELATED**2 + np.eye(len(shift)))
                step = known @ (pull / CORRELATED**2 - shift)
                shift = shift + step / max(1, np.abs(step).max())
            self._values = usual + widths * shift
            self._root = widths[:, None] * np.linalg.cholesky(known)
            if round_ > 1 and np.abs(shift - before)[[BOUNCE, FRICTION]].max() < SETTLED:
                break
        self._run = run = steered(COPIES)
        self.record = run.record
        self._drift = self._checked(sightings, run)
        self.oddities = self._unforeseen(sightings, run)

    def _drawn(self, luck: Luck, whole: bool = False) -> Scene:
        return self._scene(self._values + self._root @ luck.normal(len(self._values)), whole)

    def _scene(self, values: Floats, whole: bool = False) -> Scene:
        """Unless it is to be ``whole``, it leaves out the parts that nothing came near."""
        seen, sizes = self._seen, np.log(self._girths / self._girths.mean())
        bounce, friction = min(math.exp(values[BOUNCE]), 1.0), math.exp(values[FRICTION])
        masses = np.exp(values[POWER] * sizes + values[self._masses]).tolist()
        bodies = tuple(
            Body(
                replace(thing, shape=thing.shape.grown(float(values[GROWN]) + own)),
                mass=mass,
                bounce=bounce,
                friction=friction,
            )
            for thing, mass, own in zip(
                seen.stage.things, masses, values[self._sizes].tolist(), strict=True
            )
        )
        fixed = tuple(
            replace(
                part,
                shape=part.shape.grown(
                    float(
                        values[WALLS_GROWN]
                        + (values[self._parts[index]] if index in self._parts else 0)
                    )
                ),
                bounce=min(bounce * math.exp(2 * values[WALL_BOUNCE]), 1 / bounce),
                friction=friction * math.exp(2 * values[WALL_FRICTION]),
                solidity=part.solidity if whole else 1,
            )
            if whole or index in self._near
            else replace(part, solidity=0)
            for index, part in enumerate(seen.fixed)
        )
        return Scene(
            bodies,
            fixed,
            gravity=seen.gravity.imag,
            sideways=seen.gravity.real,
            braking=self._braking,
            rate=seen.rate,
            substeps=seen.substeps,
        )

    def _checked(self, sightings: Sightings, run: Steered) -> float | None:
        """The usual miss, as a share of the distance, when the engine runs on unsteered."""
        steps, ahead = np.array(sightings.steps), max(2, round(AHEAD / self._seen.stage.frame))
        starts = np.unique(np.linspace(ahead, len(steps) - ahead - 1, CHECKS).astype(int))
        if len(steps) <= 2 * ahead:
            return None
        spans = steps[starts + ahead] - steps[starts]
        copies = Copies([self._scene(self._values)] * len(starts))
        states, _ = copies.run(run.foreseen[starts].transpose(1, 2, 0), int(spans.max()))
        foreseen = states[:, spans - 1, 1:3, np.arange(len(starts))]  # (starts, bodies, 2)
        first, last = sightings.poses[starts, :, 1:], sightings.poses[starts + ahead, :, 1:]
        misses, distances = (
            np.linalg.norm(last - other, axis=2) / self._girths for other in (foreseen, first)
        )
        moved = (distances > 0.5) & ~np.isnan(misses)
        if not moved.any():
            return None
        # Free flight is foreseen by any twin, so the worse part of the misses is what counts.
        share = float(np.quantile(misses[moved] / distances[moved], 0.7))
        if share > WORST_MISS and np.quantile(misses[moved], 0.7) > HARMLESS:
            raise CannotTellError(
                "the objects do not move like rigid bodies in a plane: on motion held out from "
                f"the fit, a twin misses by {share:.0%} of the distance"
            )
        return share

    def _unforeseen(self, sightings: Sightings, run: Steered) -> list[Oddity]:
        """Comings and goings, and sudden changes with nothing near that could have made them."""
        seen = self._seen
        found = [oddity for oddity in seen.oddities if oddity.kind in ("appear", "vanish")]
        for body, girth in enumerate(self._girths):
            for start, _ in runs(run.misses[:, body] > UNFORESEEN):
                time = float(seen.clock[sightings.steps[start]])
                times = time + seen.stage.frame * np.linspace(-2, 0, 5)
                near = seen.stage.neighbours(body, time, 4 * girth)
                if (
                    start > SETTLING
                    and not any(seen.stage.gaps(body, other, times).min() < girth for other in near)
                    and not seen.is_pushed(body, time)
                ):
                    found.append(
                        Oddity("swerve", body, time, complex(seen.stage.courses[body].at(time)))
                    )
        return found

    def draw(self, luck: Luck) -> tuple[Scene, HandOver]:
        scene = self._drawn(luck, whole=True)
        noise, second = luck.normal(len(self._girths), 6), round(self._seen.rate)
        least = JITTER * np.outer(self._girths, [0, 1, 0, 0, 0, 0])

        def state_at(step: int, body: int) -> Floats:
            error = np.hypot(SPREAD * self._run.spread[step, body], least[body])
            state: Floats = self.record.states[step, body] + error * noise[body]
            lately = self.record.states[max(step - second // 3, 0) : step + 1, body]
            lately = (
                lately if len(lately) > second // 10 else self.record.states[: second // 10, body]
            )
            if (
                np.ptp(lately[:, :3], axis=0) @ [self._girths[body], 1, 1]
                < AT_REST * self._girths[body]
            ):
                state[3:] = 0  # or it would drift off, where nothing brakes it
            return state

        return scene, state_at

    def summary(self) -> dict[str, Any]:
        seen, unit = self._seen, np.eye(len(self._values))
        sizes = np.log(self._girths)

        def of(row: Floats) -> dict[str, float]:
            return from_log(float(row @ self._values), float(np.linalg.norm(row @ self._root)))

        return {
            "collisions_measured": len(self.record.contacts),
            "masses": {
                thing.name: of(
                    unit[POWER] * (sizes[body] - sizes[0]) + unit[OWN + body] - unit[OWN]
                )
                for body, thing in enumerate(seen.stage.things)
            },
            "bounce": of(unit[BOUNCE]),
            "wall_bounce": of(unit[BOUNCE] + unit[WALL_BOUNCE]) if seen.fixed else None,
            "friction": of(unit[FRICTION] + unit[WALL_FRICTION] * bool(seen.fixed)),
            "gravity": estimate(abs(seen.gravity), GRAVITY_ERROR * abs(seen.gravity))
            if seen.gravity
            else None,
            "drag": None,
            "braking": estimate(self._braking, 0.3 * self._braking) if self._braking else None,
            "held_out": {"path_error": self._drift and round(self._drift, 4), "bounce_error": None},
        }


def _near_parts(seen: Observation) -> list[int]:
    """The likely solid parts that something came near, the most often first."""
    visits = Counter(
        ~other
        for body, course in enumerate(seen.stage.courses)
        for time in course.times[:: len(course.times) // 400 + 1].tolist()
        for other in seen.stage.parts_near(body, time, seen.stage.things[body].shape.reach)
        if seen.fixed[~other].solidity > 0.5
    )
    return [part for part, _ in visits.most_common()]


def _braking(seen: Observation) -> float:
    """The usual slowing of what slides on a table."""
    slowings = [
        (-(2 * piece.terms[2] / piece.terms[1]).real * abs(piece.terms[1]), travel)
        for thing, course in zip(seen.stage.things, seen.stage.courses, strict=True)
        for piece in course.pieces
        if (travel := abs(piece.terms[1]) * (piece.until - piece.since)) > thing.shape.girth
    ]
    if seen.gravity or not slowings:
        return 0.0
    values, weights = np.array(slowings).T
    return max(0.0, float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf")))
