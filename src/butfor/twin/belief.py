"""Linear measurements under several hypotheses, each a Gaussian prior."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats

FOLDS = 4


class Prior(NamedTuple):
    weight: float
    mean: Floats
    covariance: Floats


class Measured(NamedTuple):
    """``value`` is ``row @ parameters``, give or take ``error``."""

    row: Floats
    value: float
    error: float


class Belief:
    """The posterior. ``scatters`` are (weight, size) hypotheses about how much single contacts
    differ from each other beyond their measurement error."""

    def __init__(
        self,
        priors: Sequence[Prior],
        scatters: Sequence[tuple[float, float]],
        data: Sequence[Measured],
    ) -> None:
        self._priors, self._scatters, self._data = priors, scatters, data
        rows = np.array([m.row for m in data]).reshape(len(data), len(priors[0].mean))
        values, errors = np.array([m.value for m in data]), np.array([m.error for m in data])
        sizes = np.tile([size for _, size in scatters], len(priors))
        means = np.repeat([prior.mean for prior in priors], len(scatters), axis=0)
        before = np.repeat(
            [np.linalg.inv(prior.covariance) for prior in priors], len(scatters), axis=0
        )
        weights = 1 / (errors**2 + sizes[:, None] ** 2)  # (hypotheses, data)
        left = values - means @ rows.T
        after = before + (rows.T * weights[:, None]) @ rows
        pull = (weights * left) @ rows
        self._covariances = np.linalg.inv(after)
        shift = (self._covariances @ pull[:, :, None])[:, :, 0]
        misfit = (weights * left**2).sum(axis=1) - (pull * shift).sum(axis=1)
        volume = (
            np.log(weights).sum(axis=1) + np.linalg.slogdet(before)[1] - np.linalg.slogdet(after)[1]
        )
        evidence = (volume - misfit) / 2 + np.log(
            [prior.weight * weight for prior in priors for weight, _ in scatters]
        )
        self._chances = np.exp(evidence - evidence.max())
        self._chances /= self._chances.sum()
        self._means, self._sizes = means + shift, sizes
        self._roots = np.linalg.cholesky(
            (self._covariances + self._covariances.transpose(0, 2, 1)) / 2
        )

    def draw(self, random: np.random.Generator | None) -> tuple[Floats, float]:
        """Parameters and a scatter. Without ``random``, the likeliest parameters and no scatter."""
        if random is None:
            return self._means[self._chances.argmax()], 0.0
        pick = min(
            int(np.searchsorted(self._chances.cumsum(), random.random())), len(self._chances) - 1
        )
        noise = self._roots[pick] @ random.standard_normal(self._means.shape[1])
        return self._means[pick] + noise, float(self._sizes[pick])

    def predict(self, row: Floats) -> tuple[float, float]:
        """The mean and standard deviation of ``row @ parameters``."""
        values = self._means @ row
        mean = float(self._chances @ values)
        return mean, float(
            np.sqrt(self._chances @ (self._covariances @ row @ row + (values - mean) ** 2))
        )

    def held_out(self) -> list[tuple[float, float]]:
        """For each measurement, its miss and the expected size of it, when left out of the fit."""
        misses = []
        for fold in range(min(FOLDS, len(self._data)) if len(self._data) > 1 else 0):
            others = Belief(
                self._priors,
                self._scatters,
                [m for i, m in enumerate(self._data) if i % FOLDS != fold],
            )
            for measured in self._data[fold::FOLDS]:
                mean, spread = others.predict(measured.row)
                misses.append((measured.value - mean, float(np.hypot(spread, measured.error))))
        return misses
