"""Scores on a benchmark, each with its interval and its baselines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from butfor.core.answers import SCHEMA, Displays
from butfor.core.arrays import Floats

RESAMPLES = 1000
WIDEST = 7  # columns, past which a table of scores is turned on its side


@dataclass(frozen=True, eq=False)
class Tally:
    """Metrics as ratios of sums over videos, which a bootstrap draws whole: the questions about
    one video are not independent."""

    names: tuple[str, ...]
    sums: Floats
    """(videos, metrics, 2): each metric's numerator and denominator."""
    blends: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """More metrics, each a weighted sum of those."""

    def beside(self, other: Tally) -> Tally:
        """With more metrics of the same videos."""
        return Tally(self.names + other.names, np.concatenate([self.sums, other.sums], axis=1))

    def _all(self, sums: Floats) -> Floats:
        """NaN where a metric has no question, as a rare kind may have none in a draw."""
        ratios = np.moveaxis(sums[..., 0] / np.where(sums[..., 1] > 0, sums[..., 1], np.nan), -1, 0)
        named = dict(zip(self.names, ratios, strict=True))
        blended = [sum(w * named[name] for name, w in b.items()) for b in self.blends.values()]
        return np.moveaxis(np.array([*ratios, *blended]), 0, -1)

    @property
    def metrics(self) -> dict[str, float]:
        return dict(
            zip(
                [*self.names, *self.blends],
                np.nan_to_num(self._all(self.sums.sum(0))).tolist(),
                strict=True,
            )
        )

    @cached_property
    def _resampled(self) -> Floats:
        """(resamples, metrics). The draws depend on the number of videos alone, so they pair up."""
        count, chance = len(self.sums), np.random.default_rng(0)
        flat = self.sums.reshape(count, -1)
        draws = (
            np.bincount(chance.integers(count, size=count), None, count) for _ in range(RESAMPLES)
        )
        return self._all(np.array([draw @ flat for draw in draws]).reshape(RESAMPLES, -1, 2))

    def intervals(self, less: Tally | None = None) -> dict[str, list[float]]:
        """95% intervals of the metrics, or of their lead over another's on the same videos."""
        if not self.names:
            return {}
        resampled = self._resampled - (less._resampled if less else 0)
        bounds = np.array(
            [
                np.percentile(d[~np.isnan(d)] if np.isfinite(d).any() else 0, [2.5, 97.5])
                for d in resampled.T
            ]
        )
        return dict(zip(self.metrics, bounds.tolist(), strict=True))

    def cell(self, name: str, less: Tally | None = None) -> str:
        """In percent, as in "43.9 (42.8 to 44.9)"."""
        value = self.metrics[name] - (less.metrics[name] if less else 0)
        shares = (value, *self.intervals(less)[name])
        return "{} ({} to {})".format(*(f"{100 * s:{'+' if less else ''}z.1f}" for s in shares))


@dataclass(frozen=True)
class Evaluation(Displays):
    """One model's scores, beside its baselines'."""

    model: str
    n: int
    """The number of questions."""
    setting: Mapping[str, Any]
    """What was scored: the dataset, its split, and the like."""
    tally: Tally
    baseline_tallies: Mapping[str, Tally]
    notes: tuple[str, ...] = ()

    @property
    def metrics(self) -> dict[str, float]:
        return self.tally.metrics

    @property
    def intervals(self) -> dict[str, list[float]]:
        return self.tally.intervals()

    @property
    def baselines(self) -> dict[str, dict[str, float]]:
        return {name: tally.metrics for name, tally in self.baseline_tallies.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "model": self.model,
            **self.setting,
            "n": self.n,
            "videos": len(self.tally.sums),
            "metrics": self.metrics,
            "intervals": self.intervals,
            "baselines": self.baselines,
            "baseline_intervals": {n: t.intervals() for n, t in self.baseline_tallies.items()},
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if not self.n:
            return "The predictions are written, and there are no answers to score them by."
        tallies = [(self.model, self.tally)]
        tallies += [entry for entry in self.baseline_tallies.items() if entry[0] != self.model]
        rows = [
            [name, *(tally.cell(m) if m in tally.metrics else "" for m in self.metrics)]
            for name, tally in tallies
        ]
        rows.insert(0, ["model", *self.metrics])
        if len(rows[0]) > WIDEST:
            rows = [list(column) for column in zip(*rows, strict=True)]
        setting = ", ".join(f"{key} {value}" for key, value in self.setting.items())
        return (
            f"{self.n:,} questions about {len(self.tally.sums):,} videos: {setting}.\n"
            "In percent, with 95% intervals over videos.\n\n"
        ) + text_table(rows[0], rows[1:])


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table that reads well both as plain text and as Markdown."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
