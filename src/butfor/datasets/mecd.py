"""MECD: timelines of real videos, with the causes of the last event labelled by its annotators."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.events import logged
from butfor.core.scores import Tally
from butfor.files.schemas import first_problem
from butfor.files.text import one_line, read_json
from butfor.rankers import metrics, text
from butfor.rankers.cases import Case, Ranker

Finite = Annotated[float, Field(allow_inf_nan=False)]
RULES: dict[str, Ranker] = {
    "never": lambda cases: [0.0 * case.candidates for case in cases],
    "always": lambda cases: [1.0 * case.candidates for case in cases],
    "last-two": lambda cases: [
        1.0 * case.candidates * (np.arange(len(case.events)) >= case.targets[0] - 2)
        for case in cases
    ],
}


class _Video(BaseModel):
    """Other keys are dropped here, since ``cot`` gives the labels away."""

    timestamps: list[tuple[Finite, Finite]]
    sentences: list[str] = Field(min_length=2)
    relation: str | Annotated[list[str], Field(min_length=1, max_length=1)]


def read_mecd(path: Path) -> tuple[list[str], list[Case]]:
    """The videos' ids and their cases, in the file's order; the last event listed is the target."""
    content = read_json(path)
    entries: list[Any] = content if isinstance(content, list) else [content]
    if not (entries and all(isinstance(entry, dict) and entry for entry in entries)):
        raise InputError(
            f"{path}: must be a list of {{video: {{timestamps, sentences, relation}}}}"
        )
    names, cases = [], list[Case]()
    for name, given in (item for entry in entries for item in entry.items()):
        try:
            video = _Video.model_validate(given)
        except ValidationError as error:
            raise InputError(f"{path}, video {name}: {first_problem(error.errors())}") from None
        digits, count = "".join(video.relation).strip(), len(video.sentences)
        if len(video.timestamps) != count or len(digits) != count - 1 or set(digits) - {"0", "1"}:
            raise InputError(
                f"{path}, video {name}: its {count} sentences need as many timestamps, and a "
                f"relation of {count - 1} digits, each 0 or 1"
            )
        told = zip(video.timestamps, map(one_line, video.sentences), strict=True)
        events = tuple(logged(id, *span, words) for id, (span, words) in enumerate(told, 1))
        truth = np.array([[digit == "1" for digit in f"{digits}0"]])
        cases.append(
            Case(len(cases), events, (), np.array([count - 1]), truth, np.zeros((count, 0)))
        )
        names.append(name)
    return names, cases


def tally(cases: Sequence[Case], scores: Sequence[Floats]) -> Tally:
    """MECD's accuracy is over all candidates; the others are as for any ranker."""
    usual = metrics.tally(cases, scores)
    own = [
        (((metrics.chosen(values) == case.truth) & case.candidates).sum(), case.candidates.sum())
        for case, values in zip(cases, scores, strict=True)
    ]
    names = ("hit_at_1", "exact_set", "f1", "average_precision")
    kept = usual.sums[:, list(map(usual.names.index, names))]
    return Tally(("accuracy", *names), np.hstack([np.array(own)[:, None], kept]))


def cross_validated(
    model: str, names: Sequence[str], cases: Sequence[Case], folds: int, device: str | None
) -> list[Floats]:
    """Each video is scored by weights that were fitted without it."""
    videos, owners = np.unique(text.digests(names), return_inverse=True)
    if not 2 <= folds <= len(videos):
        raise InputError(f"folds must be from 2 to the {len(videos):,} videos, not {folds}")
    examples, own = text.weighed(model, cases, device), (owners % folds).tolist()
    fits = [
        text.fitted(model, [each for each, its in zip(examples, own, strict=True) if its != fold])
        for fold in range(folds)
    ]
    return [text.scores_of(c, e, fits[n]) for c, e, n in zip(cases, examples, own, strict=True)]
