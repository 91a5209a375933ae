"""Causal-VidQA's folders of questions, and the columns of CaKE-LM's Table 3."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from butfor.core.errors import InputError
from butfor.datasets.quizzes.scoring import Columns
from butfor.files.text import one_line, read_json
from butfor.videoqa.quizzes import Quiz, flaw_of

PARTS = {  # in the order of the official file of predictions
    "descriptive": ("descriptive", "answer"),
    "explanatory": ("explanatory", "answer"),
    "predictive_answer": ("predictive", "answer"),
    "predictive_reason": ("predictive", "reason"),
    "counterfactual_answer": ("counterfactual", "answer"),
    "counterfactual_reason": ("counterfactual", "reason"),
}
_CAUSAL = ("explanatory", "predictive", "counterfactual")
COLUMNS = Columns(
    kinds={kind: (kind,) for kind in PARTS},
    both={name: (f"{name}_answer", f"{name}_reason") for name in _CAUSAL[1:]},
    blends={
        "causal": dict.fromkeys(_CAUSAL, 1 / 3),
        "all": dict.fromkeys(("descriptive", *_CAUSAL), 1 / 4),
    },
)


def read_causal_vidqa(folder: Path, only: Collection[str] | None = None) -> list[Quiz]:
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    if not (videos := sorted(path.parent for path in folder.glob("*/text.json"))):
        raise InputError(f"{folder}: needs one folder a video, with text.json and answer.json")
    return [quiz for each in videos if only is None or each.name in only for quiz in _read(each)]


def _read(folder: Path) -> Iterator[Quiz]:
    texts, path = read_json(folder / "text.json"), folder / "answer.json"
    answers = read_json(path) if path.exists() else None
    for number, (kind, (topic, part)) in enumerate(PARTS.items()):
        try:
            question, options = texts[topic]["question"], texts[topic][part]
            if not isinstance(options, list):
                raise TypeError(options)
            quiz = Quiz(folder.name, _plain(question), tuple(map(_plain, options)))
        except (KeyError, TypeError):
            raise InputError(
                f"{folder / 'text.json'}: {topic} needs a question and a list of texts as {part}"
            ) from None
        if flaw := flaw_of(quiz):
            raise InputError(f"{folder / 'text.json'}, {topic}: {flaw}")
        try:
            answer = -1 if answers is None else answers[topic][part]
        except (KeyError, TypeError):
            answer = None
        if type(answer) is not int or not -1 <= answer < len(options):
            raise InputError(f"{path}: the {part} of {topic} must be from -1 to {len(options) - 1}")
        known = None if answer < 0 else answer
        yield quiz._replace(answer=known, key=f"{folder.name}_{number}", kind=kind)


def _plain(text: str) -> str:
    """``[person_1]`` names a box in the video, which no model here is shown."""
    return one_line(re.sub(r"\[([^\[\]]+?)_(\d+)\]", r"\1 \2", text))
