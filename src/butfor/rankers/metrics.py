"""How well probabilities find the triggers. docs/rankers.md defines each metric."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from butfor.core.arrays import Flags, Floats
from butfor.core.scores import Tally
from butfor.rankers.cases import Case

METRICS = ("hit_at_1", "pair_top_1", "exact_set", "f1", "average_precision")
LIKELY = 0.5


def tally(cases: Sequence[Case], scores: Sequence[Floats]) -> Tally:
    return Tally(METRICS, np.array([_sums(*pair) for pair in zip(cases, scores, strict=True)]))


def top_picks(scores: Floats) -> Flags:
    """(targets, events) the candidates that share the highest score. A score of 0 picks nothing."""
    return np.asarray((scores == scores.max(1, keepdims=True)) & (scores > 0))


def chosen(scores: Floats) -> Flags:
    """(targets, events) the predicted triggers. Every target has one, so a lone top pick counts
    even when it is unlikely."""
    top = top_picks(scores)
    return np.asarray((scores >= LIKELY) | (top & (top.sum(1, keepdims=True) == 1)))


def _sums(case: Case, scores: Floats) -> list[tuple[float, float]]:
    truth, top, picked = case.truth, top_picks(scores), chosen(scores)
    targets, pairs = len(truth), truth.sum()
    # A tie earns what a toss would, so that no model gains from the order of the events.
    hits = ((top & truth).sum(1) / np.maximum(top.sum(1), 1)).sum()
    rows, places = np.nonzero(truth)
    as_high = (scores[rows] >= scores[rows, places, None]) & case.candidates[rows]
    precisions = (as_high & truth[rows]).sum(1) / as_high.sum(1) * (scores[rows, places] > 0)
    return [
        (hits, targets),
        (hits, pairs),
        ((picked == truth).all(1).sum(), targets),
        (2 * (picked & truth).sum(), picked.sum() + pairs),
        ((precisions / truth.sum(1)[rows]).sum(), targets),
    ]
