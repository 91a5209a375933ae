"""The chances by which one member of a twin differs from another, and how estimates are shown."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats


class Luck(NamedTuple):
    random: np.random.Generator | None
    """None gives the likeliest of everything."""

    def normal(self, *shape: int) -> Floats:
        return self.random.standard_normal(shape) if self.random else np.zeros(shape)

    def uniform(self, count: int) -> list[float]:
        return list((self.random.random(count) if self.random else np.full(count, 0.5)).tolist())


def estimate(value: float, error: float) -> dict[str, float]:
    return {"value": float(f"{value:.4g}"), "error": float(f"{error:.2g}")}


def from_log(mean: float, spread: float) -> dict[str, float]:
    return estimate(math.exp(mean), math.exp(mean) * spread)
