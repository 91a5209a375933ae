"""The ensemble of a known scene: the same scene from slightly different starts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.causes.episode import OVERRUN, Member
from butfor.physics.engine import simulate
from butfor.physics.scene import Scene

JITTER = 0.001  # of the scene's larger side: the standard deviation of a nudge


class Jittered:
    method = "scene"

    def __init__(self, scene: Scene, seed: int = 0, exact_first: bool = True) -> None:
        """With ``exact_first``, member 0 is the scene itself."""
        self._scene, self._seed, self._exact_first = scene, seed, exact_first

    def scene(self, index: int) -> Scene:
        scene = self._scene
        if self._exact_first and not index:
            return scene
        random = np.random.default_rng([self._seed, index])
        nudges = random.normal(0, JITTER * max(scene.size), (len(scene.bodies), 2)) @ [1, 1j]
        moved = zip(scene.bodies, nudges.tolist(), strict=True)
        return replace(scene, bodies=tuple(replace(b, at=b.at + nudge) for b, nudge in moved))

    def member(self, index: int) -> Member:
        scene = self.scene(index)
        return Member(scene, simulate(scene, scene.duration + OVERRUN))

    def summary(self) -> None:
        return None
