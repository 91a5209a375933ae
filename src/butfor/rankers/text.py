"""The default ranker for logs: a logistic model of the clues, fitted to MECD's labels."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from butfor.core.arrays import Flags, Floats
from butfor.core.errors import InputError
from butfor.core.events import Timeline
from butfor.core.extras import optional_imports
from butfor.files.schemas import Entry, validated
from butfor.files.text import read_json
from butfor.rankers.cases import Case
from butfor.rankers.clues import WINDOW, Sense, clues_of

MODELS = ("text", "words", "position")  # each knows less than the one before
SHIPPED = Path(__file__).with_name("text.json")
FARTHEST = 4  # standard deviations, at which a clue is cut off
RIDGE = 0.01  # scikit-learn's C
TOPICS = 0.25  # the scale of each of the many numbers of a topic, beside another clue's 1


class Logistic(Entry):
    mean: list[float]
    spread: list[float]
    weights: list[float]
    bias: float

    def standard(self, clues: Floats) -> Floats:
        return np.asarray(((clues - self.mean) / self.spread).clip(-FARTHEST, FARTHEST))

    def __call__(self, clues: Floats) -> Floats:
        if not clues.shape[1] == len(self.weights) == len(self.mean) == len(self.spread):
            raise InputError("these weights are damaged, or for other clues; train them again")
        return np.asarray(1 / (1 + np.exp(-(self.standard(clues) @ self.weights + self.bias))))


class Weights(Entry):
    butfor_text_ranker: Literal[1]
    source: str
    videos: str
    """A short digest of each id that it learned from."""
    models: dict[Literal["text", "words", "position"], Logistic]

    @classmethod
    def read(cls, path: Path = SHIPPED) -> Weights:
        return validated(cls, read_json(path), str(path))


def digests(videos: Iterable[str]) -> list[str]:
    return [hashlib.sha256(video.encode()).hexdigest()[:8] for video in videos]


class Weighed(NamedTuple):
    """One target's last candidates."""

    clues: Floats
    scales: Floats
    truth: Flags


def weighed(model: str, cases: Sequence[Case], device: str | None = None) -> list[Weighed]:
    """For cases with one target each."""
    windows: list[Timeline] = [c.events[: c.targets[0] + 1][-WINDOW - 1 :] for c in cases]
    senses: Sequence[Sense | None] = [None] * len(cases)
    if model == "text":
        with optional_imports("language"):
            from butfor.rankers.senses import senses_of
        senses = senses_of(windows, device)
    found = []
    for case, events, sense in zip(cases, windows, senses, strict=True):
        parts = clues_of(model, events, sense)
        scales = np.ones(sum(part.shape[1] for part in parts))
        scales[-parts[-1].shape[1] :] = TOPICS if sense else 1
        truth = case.truth[0, : case.targets[0]][-WINDOW:]
        found.append(Weighed(np.hstack(parts), scales, truth))
    return found


def fitted(model: str, examples: Sequence[Weighed]) -> Logistic:
    with optional_imports("language"):
        from sklearn.linear_model import LogisticRegression
    clues = np.concatenate([each.clues for each in examples])
    truth = np.concatenate([each.truth for each in examples])
    if len(set(truth.tolist())) < 2:
        raise InputError("training needs both events that are causes and events that are not")
    spread = np.where(clues.std(0) > 1e-6, clues.std(0), 1)
    blank = Logistic(mean=_short(clues.mean(0)), spread=_short(spread), weights=[], bias=0)
    scales = examples[0].scales
    # Position alone has few weights, and is a fairer baseline when they are hardly held back.
    fit = LogisticRegression(C=1 if model == "position" else RIDGE, max_iter=1000)
    fit.fit(blank.standard(clues) * scales, truth)
    learned = {"weights": _short(fit.coef_[0] * scales), "bias": _short(fit.intercept_)[0]}
    return blank.model_copy(update=learned)


def _short(values: Floats) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def scores_of(case: Case, example: Weighed, logistic: Logistic) -> Floats:
    """(1, events), as a ``Ranker`` gives them. Events before the window get 0."""
    scores, place = np.zeros(case.truth.shape), case.targets[0]
    scores[0, place - len(example.clues) : place] = logistic(example.clues)
    return scores


def rank_by(
    model: str, weights: Weights, device: str | None, cases: Sequence[Case]
) -> list[Floats]:
    logistic = next((each for name, each in weights.models.items() if name == model), None)
    if logistic is None:
        raise InputError(f"these weights have no model {model}")
    examples = weighed(model, cases, device)
    return [scores_of(case, each, logistic) for case, each in zip(cases, examples, strict=True)]
