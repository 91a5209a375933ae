"""The meaning of each event's words, and CaKE-style guesses at its intention and its result."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from butfor.cake.kinds import KINDS
from butfor.cake.settings import ENCODER, STUDENT_BASE
from butfor.core.events import Timeline
from butfor.language.models import LanguageModel
from butfor.language.prompts import Prompt, Sampling
from butfor.learning.pretrained import resident
from butfor.rankers.clues import Sense

GUESSING = Sampling(temperature=0, top_k=1, max_tokens=14)
LONGEST = 400  # characters of an event that a guess is made of


@cache
def _encoder(device: str | None) -> LanguageModel:
    return LanguageModel(ENCODER, device=device)


def senses_of(timelines: Sequence[Timeline], device: str | None) -> list[Sense]:
    texts = sorted({event.text for events in timelines for event in events})
    prompts = [KINDS["intention"].prompt(text[:LONGEST].rstrip("."), ()) for text in texts]
    prompts += [Prompt(f"{text[:LONGEST]} What happens next?") for text in texts]
    replies = resident(
        LanguageModel, STUDENT_BASE, device=device, brief=len(timelines) == 1
    ).generate(prompts, GUESSING)
    every = [*texts, *(reply.text or "-" for (reply,) in replies)]
    parts = np.split(_encoder(device).embed(every), 3)
    rows = {text: row for row, text in enumerate(texts)}
    return [
        Sense(*(part[[rows[e.text] for e in events]] for part in parts)) for events in timelines
    ]
