"""Questions with options, what is known of their videos, and what answers them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from butfor.core.arrays import Floats
from butfor.core.limits import MAX_OPTIONS, MAX_QUESTION
from butfor.files.captions import Caption

AT_ONCE = 256  # questions
Streams = tuple[Floats, Floats]
"""Appearance and motion, each (segments, width)."""


class Quiz(NamedTuple):
    video: str
    question: str
    options: tuple[str, ...]
    answer: int | None = None
    """None where it is withheld."""
    key: str = ""
    """Its name in a file of predictions. A generated question has none."""
    kind: str = ""


def flaw_of(quiz: Quiz, free: bool = False) -> str | None:
    """A ``free`` question may have no options at all."""
    if not quiz.video or not any(map(str.isalnum, quiz.question)):
        return f"the {'question' if quiz.video else 'video'} is empty"
    if not 2 <= len(quiz.options) <= MAX_OPTIONS and (quiz.options or not free):
        return f"a question takes 2 to {MAX_OPTIONS} options, not {len(quiz.options)}"
    if (longest := max(map(len, (quiz.question, *quiz.options)))) > MAX_QUESTION:
        return f"{longest:,} characters in a question or option is past the limit of {MAX_QUESTION}"
    return None


@dataclass(frozen=True)
class Footage:
    """By video. An answerer takes a video that is in neither mapping to show nothing."""

    captions: Mapping[str, Sequence[Caption]] = field(default_factory=dict)
    features: Mapping[str, Streams] = field(default_factory=dict)
    source: Mapping[str, Any] | None = None
    """What made the features."""


class Answerer(NamedTuple):
    name: str
    scores: Callable[[Sequence[Quiz], Footage], list[Floats]]
    """For each question, a score for each option. The highest is its answer."""
    needs: Literal["captions", "features"] | None


def in_parts(quizzes: Sequence[Quiz]) -> Iterator[list[int]]:
    """Indices, with each video's questions together, so that its captions are read about once."""
    order = sorted(range(len(quizzes)), key=lambda at: quizzes[at].video)
    return (order[first : first + AT_ONCE] for first in range(0, len(order), AT_ONCE))
