"""A twin: the scenes that could have made these tracks."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from butfor.causes.episode import OVERRUN, Member
from butfor.causes.observation import Observation
from butfor.causes.resting import painted_chances, pinned_chances
from butfor.physics.record import Record
from butfor.physics.replay import HandOver, replay
from butfor.physics.scene import Scene
from butfor.twin.bodies import Bodies
from butfor.twin.discs import Discs
from butfor.twin.luck import Luck

PINNED = 1e6  # times its own mass: that of a disc that is a fixed post


class Twin:
    method = "twin"

    def __init__(self, seen: Observation, seed: int = 0) -> None:
        """Raises ``CannotTellError`` if no scene fits."""
        self._seen, self._seed, stage = seen, seed, seen.stage
        # Discs on a table go straight between single knocks, which can be measured one by one.
        simple = not seen.gravity and all(thing.shape.is_disc for thing in stage.things)
        self._fit = fit = Discs(seen) if simple else Bodies(seen)
        self.record, self.oddities = fit.record, fit.oddities
        """What happened, as the fit has it; and what it cannot account for."""
        lying = seen.pictured and not seen.gravity
        self._pinned = pinned_chances(stage, seen.fixed) if lying else [0.0] * len(stage.things)
        self._painted = painted_chances(stage, seen.touches) if lying else []
        self._whole = self._carried_on()

    def _carried_on(self) -> Record:
        """The record, simulated on past the clip's end."""
        seen, rate = self.record, self._seen.rate
        steps, more = len(seen.times), math.ceil(OVERRUN * rate)
        times = np.concatenate([seen.times, seen.times[-1] + np.arange(1, more + 1) / rate])
        blank = np.full((more, *seen.states.shape[1:]), np.nan)
        record = replace(seen, times=times, states=np.concatenate([seen.states, blank]))
        present = np.flatnonzero(~np.isnan(seen.centres[-1])).tolist()
        scene, state_at = self._draw(Luck(None), record)
        return replay(
            scene, record, {}, handovers=dict.fromkeys(present, steps), state_at=state_at
        ).record

    def member(self, index: int) -> Member:
        """Member 0 has the likeliest values."""
        luck = Luck(np.random.default_rng([self._seed, index]) if index else None)
        scene, state_at = self._draw(luck, self._whole)
        draws = luck.uniform(len(self._painted)) if index else []
        spots = (body for body, draw in enumerate(draws) if draw < self._painted[body])
        return Member(scene, self._whole, state_at, frozenset(spots))

    def _draw(self, luck: Luck, record: Record) -> tuple[Scene, HandOver]:
        scene, seen_state = self._fit.draw(luck)
        bodies = tuple(
            replace(body, mass=body.mass * PINNED) if draw < chance else body
            for body, chance, draw in zip(
                scene.bodies, self._pinned, luck.uniform(len(self._pinned)), strict=True
            )
        )
        groups = [part.group for part in scene.fixed]
        draws = dict(zip(groups, luck.uniform(len(groups)), strict=True))
        fixed = tuple(
            replace(part, solidity=float(draws[part.group] < part.solidity)) for part in scene.fixed
        )

        def state_at(step: int, body: int) -> np.ndarray:
            return (
                seen_state(step, body)
                if step < len(self.record.times)
                else record.states[step, body].copy()
            )

        return replace(scene, bodies=bodies, fixed=fixed, zones=self._seen.zones), state_at

    def summary(self) -> dict[str, Any]:
        return {"view": "side" if self._seen.gravity else "above", **self._fit.summary()}
