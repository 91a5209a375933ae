"""What an answerer learns from: generated questions, people's, or a fraction of them."""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from butfor.core.errors import InputError
from butfor.datasets.cake.dataset import Cake, split_of
from butfor.datasets.manifest import MANIFEST
from butfor.datasets.quizzes.causal_vidqa import read_causal_vidqa
from butfor.datasets.quizzes.nextqa import read_nextqa
from butfor.files.captions import Caption
from butfor.jobs.folders import started_with
from butfor.videoqa.quizzes import Quiz


class Lessons(NamedTuple):
    quizzes: list[Quiz]
    captions: dict[str, list[Caption]]
    """Those that generated questions were made of."""


def read_lessons(sources: Iterable[Path]) -> Lessons:
    quizzes: list[Quiz] = []
    told: dict[str, dict[Caption, None]] = {}
    for source in sources:
        if (source / MANIFEST).exists() or started_with(source):
            cake = Cake(source)
            quizzes += _generated(cake)
            columns = cake.table("replies").select(["video", "caption", "start", "end"])
            for caption in map(Caption, *columns.to_pydict().values()):
                told.setdefault(caption.video, {})[caption] = None
        else:
            quizzes += read_causal_vidqa(source) if source.is_dir() else read_nextqa(source)
    known = [quiz for quiz in quizzes if quiz.answer is not None]
    return Lessons(known, {video: list(captions) for video, captions in told.items()})


def _generated(cake: Cake) -> Iterator[Quiz]:
    for row in cake.table().to_pylist():
        for options, answer in ((row["options"], row["answer"]), (row["reasons"], row["reason"])):
            if options:
                # People's options seldom start as a prompt told the model to.
                if row["qid"] % 3:
                    options = [
                        text.removeprefix("to ").removeprefix("because ") for text in options
                    ]
                yield Quiz(row["video"], row["question"].rstrip("?"), tuple(options), answer)


def divided(quizzes: Sequence[Quiz], fraction: float, seed: int) -> tuple[list[Quiz], list[Quiz]]:
    """A ``fraction`` of the questions, for training and for validation, apart by video."""
    chosen = random.Random(seed).sample(quizzes, round(fraction * len(quizzes)))
    videos = sorted({quiz.video for quiz in chosen})
    if len(videos) < 2:
        raise InputError(
            "training needs questions with known answers about 2 videos or more; a plain "
            "text file of captions is one video"
        )
    held = {video for video in videos if split_of(video) == "validation"}
    if not 0 < len(held) < len(videos) / 2:  # a few videos may all fall on one side
        held = set(videos[::10])
    return [q for q in chosen if q.video not in held], [q for q in chosen if q.video in held]


def digest(quizzes: Sequence[Quiz], captions: Mapping[str, Sequence[Caption]]) -> str:
    return hashlib.sha256(json.dumps([quizzes, sorted(captions.items())]).encode()).hexdigest()
