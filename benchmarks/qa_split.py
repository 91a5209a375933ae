"""NExT-QA's validation questions, as 100 videos to tune on and 470 to report on."""

from pathlib import Path

from butfor.datasets.quizzes.footage import from_captions
from butfor.datasets.quizzes.nextqa import read_nextqa

TUNING = 100  # videos, those with the smallest ids


def split(folder, tuning):
    """One side's questions, and the captions."""
    footage = from_captions(Path(folder) / "val_captions.json")
    first = set(sorted(footage.captions, key=int)[:TUNING])
    quizzes = read_nextqa(Path(folder) / "val.csv")
    return [quiz for quiz in quizzes if (quiz.video in first) == tuning], footage


def causal(quizzes):
    return [quiz for quiz in quizzes if quiz.kind.startswith("C")]
