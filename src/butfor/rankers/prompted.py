"""The paper's video-language baseline: a model is asked for the cause, in Appendix B's words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image
from butfor.core.extras import optional_imports
from butfor.files.text import bare_words
from butfor.files.video import Video
from butfor.language.models import LanguageModel
from butfor.language.prompts import Prompt, Sampling
from butfor.rankers.cases import Case

ASKING = (
    "Given a sequence of premise events include {}, what is the cause event of the event {}? "
    "Choose a correct answer within the premise events."
)
REPLYING = Sampling(temperature=0, max_tokens=32)
GRID, CELL = 3, (170, 170)  # of the one picture that shows a clip
_FRAME = re.compile(r"(?:(?:the )?(?:correct )?(?:answer|cause(?: event)?)(?: of .*? is| is)? )+")


class Prompted:
    """For cases with one target. Where they have videos, the model is shown nine frames too."""

    def __init__(
        self, model: str, server: str | None, examples: Sequence[Case], device: str | None
    ) -> None:
        self.name, self.server, self.device, self.unmatched = model, server, device, 0
        self.examples = tuple(
            (_question(case), case.events[int(case.truth.argmax())].text) for case in examples
        )

    def __call__(self, cases: Sequence[Case]) -> list[Floats]:
        prompts = [Prompt(_question(case), self.examples) for case in cases]
        found = [
            _matched(case, reply)
            for case, reply in zip(cases, self._replies(prompts, cases), strict=True)
        ]
        self.unmatched += sum(not scores.any() for scores in found)
        return found

    def _replies(self, prompts: list[Prompt], cases: Sequence[Case]) -> list[str]:
        if not any(case.video for case in cases):
            model = LanguageModel(self.name, self.server, device=self.device)
            return [reply.text for (reply,) in model.generate(prompts, REPLYING)]
        with optional_imports("language"):
            from butfor.language.sight import Describer, ServedDescriber
        seer = (
            ServedDescriber(self.name, self.server)
            if self.server
            else Describer(self.name, self.device)
        )
        return [
            seer.describe([_picture(case)], prompt.plain())[0]
            for prompt, case in zip(prompts, cases, strict=True)
        ]


def _question(case: Case) -> str:
    place = case.targets[0]
    return ASKING.format(", ".join(e.text for e in case.events[:place]), case.events[place].text)


def _picture(case: Case) -> Image:
    assert case.video
    moments = np.linspace(case.times[0, 0], case.times[case.targets[0], 1], GRID**2)
    frames, shown = Video(case.video, 4 * CELL[0] * CELL[1]).frames_at(moments)
    cells = [cv2.resize(frames[at], CELL, interpolation=cv2.INTER_AREA) for at in shown]
    return np.vstack([np.hstack(cells[row * GRID : (row + 1) * GRID]) for row in range(GRID)])


def _matched(case: Case, reply: str) -> Floats:
    """The reply must be one event's text, but for case, marks and "the cause is". Events with the
    same text tie."""
    said = bare_words(reply)
    bare = said[lead.end() :] if (lead := _FRAME.match(said)) else said
    fits = np.array([bare_words(event.text) in (said, bare) for event in case.events])
    return np.asarray(case.candidates & fits, float)
