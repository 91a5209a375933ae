"""How well words fit a video's captions, by a sentence encoder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from butfor.cake.settings import ENCODER
from butfor.core.arrays import Floats
from butfor.files.captions import Caption
from butfor.language.local import Local
from butfor.learning.pretrained import resident
from butfor.videoqa.quizzes import Footage, Quiz

MOMENTS = 5  # captions that a judge reads
OPTIONS_COUNT = 0.5  # in choosing them, beside the question
WORD_POWER = 3  # the encoder gives weighty words long vectors; a word counts as its length to this


class Fit(NamedTuple):
    options: Floats
    """For each, its mean cosine with the closest caption and, word by word, the closest word."""
    moments: list[Caption]
    """Those that bear on the question, in the video's order."""
    bearing: float
    """The highest cosine of the question, or an option, with any caption."""


class Matching:
    def __init__(self, device: str | None = None) -> None:
        self.encoder = resident(Local, ENCODER, device=device)

    def _read(self, texts: Iterable[str]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Each text's unit vector, and its words' vectors."""
        distinct = list(dict.fromkeys(texts))
        words = dict(zip(distinct, self.encoder.words(distinct), strict=True))
        return (
            {text: normalize(each.float().mean(0), dim=0) for text, each in words.items()},
            {text: each[1:-1] if len(each) > 2 else each for text, each in words.items()},
        )

    def to_question(self, quizzes: Sequence[Quiz]) -> list[Floats]:
        """Each option's cosine with its question."""
        meanings, _ = self._read(text for q in quizzes for text in (q.question, *q.options))
        return [
            (torch.stack([meanings[o] for o in quiz.options]) @ meanings[quiz.question]).numpy()
            for quiz in quizzes
        ]

    def fits(self, quizzes: Sequence[Quiz], footage: Footage) -> list[Fit]:
        shown = {quiz.video: footage.captions.get(quiz.video, ()) for quiz in quizzes}
        meanings, words = self._read(
            [text for quiz in quizzes for text in (quiz.question, *quiz.options)]
            + [caption.text for captions in shown.values() for caption in captions]
        )
        found, video = [], None
        for quiz in quizzes:
            if not shown[quiz.video]:
                found.append(Fit(np.zeros(len(quiz.options)), [], 0.0))
                continue
            if quiz.video != video:
                video, firsts = quiz.video, dict[str, Caption]()
                for caption in shown[video]:
                    firsts.setdefault(caption.text, caption)
                captions = list(firsts.values())
                seen = torch.stack([meanings[text] for text in firsts])  # (captions, width)
                said = normalize(torch.cat([words[text] for text in firsts]).float())
            bearing = seen @ meanings[quiz.question]
            worth, fit, closest = bearing, [], bearing.max()
            if quiz.options:
                close = torch.stack([meanings[o] for o in quiz.options]) @ seen.T
                worth = bearing + OPTIONS_COUNT * close.amax(0)
                closest = closest.maximum(close.max())
                for option, whole in zip(quiz.options, close.amax(1), strict=True):
                    own = words[option].float()
                    weights = own.norm(dim=1) ** WORD_POWER
                    parts = (normalize(own) @ said.T).amax(1) @ weights / weights.sum()
                    fit.append(float(whole + parts) / 2)
            moments = [captions[at] for at in _varied(worth, seen)]
            found.append(Fit(np.array(fit), moments, float(closest)))
        return found


def _varied(worth: Tensor, seen: Tensor) -> list[int]:
    """Maximal marginal relevance: each next caption is the worthiest, less what it repeats."""
    chosen: list[int] = []
    for _ in range(min(MOMENTS, len(worth))):
        left = worth - ((seen @ seen[chosen].T).amax(1) if chosen else 0)
        left[chosen] = -torch.inf
        chosen.append(int(left.argmax()))
    return sorted(chosen)
