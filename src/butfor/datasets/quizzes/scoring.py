"""From options' scores to a paper's columns, and the official file of predictions."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.scores import Tally
from butfor.files.paths import new_file
from butfor.files.text import read_json
from butfor.videoqa.quizzes import Answerer, Footage, Quiz, in_parts


@dataclass(frozen=True)
class Columns:
    kinds: Mapping[str, tuple[str, ...]]
    """Each is the accuracy on the questions whose kind starts with one of these."""
    both: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """Each is the share of videos in which the questions of both these columns are right."""
    blends: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def tally(self, quizzes: Sequence[Quiz], scores: Sequence[Floats]) -> Tally:
        """Options that tie share the credit. A column with no known answer is left out."""
        known = [(q, s) for q, s in zip(quizzes, scores, strict=True) if q.answer is not None]
        credits = np.array([(s[q.answer] == s.max()) / (s == s.max()).sum() for q, s in known])
        videos, owners = np.unique([quiz.video for quiz, _ in known], return_inverse=True)
        sums = {}
        for name, kinds in self.kinds.items():
            counted = np.array([quiz.kind.startswith(kinds) for quiz, _ in known], float)
            sums[name] = np.array(
                [np.bincount(owners, each, len(videos)) for each in (credits * counted, counted)]
            )
        sums |= {name: sums[first] * sums[second] for name, (first, second) in self.both.items()}
        sums = {name: each for name, each in sums.items() if each[1].any()}
        blends = {name: blend for name, blend in self.blends.items() if blend.keys() <= sums.keys()}
        columns = np.reshape(list(sums.values()), (len(sums), 2, len(videos)))
        return Tally(tuple(sums), columns.transpose(2, 0, 1), blends)


def answer_all(
    answerer: Answerer, quizzes: Sequence[Quiz], footage: Footage, progress: bool = False
) -> list[Floats]:
    found: dict[int, Floats] = {}
    hidden = None if progress else True
    with tqdm(desc=answerer.name, total=len(quizzes), leave=False, disable=hidden) as bar:
        for part in in_parts(quizzes):
            # No answerer is shown the answers.
            asked = [quizzes[at]._replace(answer=None) for at in part]
            found |= zip(part, answerer.scores(asked, footage), strict=True)
            bar.update(len(part))
    return [found[at] for at in range(len(quizzes))]


def write_predictions(path: Path, quizzes: Sequence[Quiz], scores: Sequence[Floats]) -> None:
    content = {
        q.key: {
            "prediction": [*range(len(q.options)), -1][s.argmax()],
            "answer": -1 if q.answer is None else q.answer,
        }
        for q, s in zip(quizzes, scores, strict=True)
    }
    with new_file(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1), "utf-8")


def read_predictions(path: Path, quizzes: Sequence[Quiz]) -> dict[str, Floats]:
    """By key, for those questions that the file has."""
    content, found = read_json(path), {}
    for quiz in quizzes if isinstance(content, dict) else ():
        if (entry := content.get(quiz.key)) is None:
            continue
        entry = entry if isinstance(entry, dict) else {"prediction": entry}
        choice, last = entry.get("prediction"), len(quiz.options) - 1
        if isinstance(choice, bool) or choice not in range(-1, last + 1):
            raise InputError(f"{path}: the prediction for {quiz.key} is not from -1 to {last}")
        if quiz.answer is not None and entry.get("answer", -1) not in (-1, quiz.answer):
            raise InputError(
                f"{path}: gives {quiz.key} the answer {entry['answer']!r}, but the questions give "
                f"{quiz.answer}; it is for another version of them"
            )
        # No prediction, -1, is the option past the last, which is never right.
        found[quiz.key] = np.eye(last + 2)[int(choice)]  # type: ignore[arg-type]
    if not found:
        raise InputError(
            f'{path}: has none of the questions; it needs entries such as "{quizzes[0].key}": '
            '{"prediction": 0}'
        )
    return found
