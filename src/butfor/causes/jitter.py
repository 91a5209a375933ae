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

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self._scene, self._seed = scene, seed

    def member(self, index: int) -> Member:
        """Member 0 is the scene itself."""
        scene = self._scene
        if index:
            random = np.random.default_rng([self._seed, index])
            nudges = random.normal(0, JITTER * max(scene.size), (len(scene.bodies), 2)) @ [1, 1j]
            bodies = (
                replace(body, at=body.at + nudge)
                for body, nudge in zip(scene.bodies, nudges.tolist(), strict=True)
            )
            scene = replace(scene, bodies=tuple(bodies))
        return Member(scene, simulate(scene, scene.duration + OVERRUN))

    def summary(self) -> None:
        return None
