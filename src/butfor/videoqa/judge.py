"""The default answerer: a language model reads the captions that bear on the question."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from butfor.cake.filters import answer_of
from butfor.cake.kinds import KINDS
from butfor.cake.settings import STUDENT
from butfor.core.arrays import Floats
from butfor.files.captions import Caption
from butfor.jobs.folders import started_with
from butfor.language.models import LanguageModel
from butfor.language.prompts import Prompt, Sampling
from butfor.learning.pretrained import resident
from butfor.videoqa.matching import Fit, Matching
from butfor.videoqa.quizzes import Footage, Quiz

JUDGE = "google/flan-t5-large"
# A conditional logit, fitted to the tuning videos of NExT-QA by benchmarks/qa_weights.py. The fit
# gives knowledge next to no weight, so it counts only when a user asks for it.
WEIGHTS = {"judgement": 0.36, "match": 4.6, "knowledge": 1.0}
LEAST_SHARE = 1e-3  # a server may give one option all the weight
GUESSES = Sampling(replies=4, temperature=1.0, top_k=10, max_tokens=16)  # at an intention
SHOTS = 5
FREE = Sampling(temperature=0, max_tokens=60)
_WHY = re.compile(r"^why \w+ (.+?)\??$", re.IGNORECASE)


class Judge:
    """``knowledge`` names a local model that guesses intentions, as in ``build cake``."""

    def __init__(
        self,
        model: str | None = None,
        server: str | None = None,
        knowledge: str | None = None,
        device: str | None = None,
        brief: bool = False,
    ) -> None:
        self.name = model or JUDGE
        self.model = (
            LanguageModel(self.name, server)
            if server
            else resident(LanguageModel, self.name, device=device, brief=brief)
        )
        self.calibrated = self.name == JUDGE and not server
        self.matching = Matching(device)
        self.knower = LanguageModel(knowledge, device=device) if knowledge else None
        is_student = knowledge and started_with(Path(knowledge)).get("kind") == STUDENT
        self._examples = KINDS["intention"].examples(0 if is_student else SHOTS)

    def __call__(self, quizzes: Sequence[Quiz], footage: Footage) -> list[Floats]:
        return self.scores(quizzes, self.matching.fits(quizzes, footage))

    def scores(self, quizzes: Sequence[Quiz], fits: Sequence[Fit]) -> list[Floats]:
        weights = np.array(list(WEIGHTS.values()))
        return [weights @ signs for signs in self.signs(quizzes, fits)]

    def signs(self, quizzes: Sequence[Quiz], fits: Sequence[Fit]) -> list[Floats]:
        """For each question, (3, options): what ``WEIGHTS`` weigh."""
        shares = self.model.choose(
            [
                (_prompt(quiz.question, fit.moments), quiz.options)
                for quiz, fit in zip(quizzes, fits, strict=True)
            ]
        )
        return [
            np.array([np.log(np.clip(share, LEAST_SHARE, 1)), fit.options, known])
            for share, fit, known in zip(shares, fits, self._known(quizzes), strict=True)
        ]

    def reply(self, question: str, moments: Sequence[Caption]) -> str:
        """In the model's own words."""
        asking = f"{_prompt(question, moments)}\nAnswer in one short phrase."
        ((reply,),) = self.model.generate([Prompt(asking)], FREE)
        return answer_of(reply).text

    def _known(self, quizzes: Sequence[Quiz]) -> list[Floats]:
        """Each option's mean cosine with the intentions that a "why" brings to mind."""
        found = [np.zeros(len(quiz.options)) for quiz in quizzes]
        events = {at: why[1] for at, q in enumerate(quizzes) if (why := _WHY.match(q.question))}
        if self.knower and events:
            prompts = [KINDS["intention"].prompt(e, self._examples) for e in events.values()]
            guesses = [
                quizzes[at]._replace(question=answer_of(reply).text)
                for at, replies in zip(events, self.knower.generate(prompts, GUESSES), strict=True)
                for reply in replies
            ]
            owners = np.repeat(list(events), GUESSES.replies)
            for at, cosines in zip(owners, self.matching.to_question(guesses), strict=True):
                found[at] += cosines / GUESSES.replies
        return list(found)


def _prompt(question: str, moments: Sequence[Caption]) -> str:
    told = " ".join(f"{moment.text.rstrip('.')}." for moment in moments)
    return (f"Video: {told}\n" if told else "") + f"Question: {question.rstrip('?')}?"
