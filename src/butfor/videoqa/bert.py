"""BERT adapted to a set of questions, as in section 4.1. With the captions' match added to its
judgement of a question and an option, it is an answerer too."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.learning.devices import choose_device, fastest_type
from butfor.learning.pretrained import load_part
from butfor.videoqa.matching import Matching
from butfor.videoqa.quizzes import Footage, Quiz, in_parts

LONGEST = 128  # tokens of a question and an option
# In training the match is part of the score, so that BERT learns what the match does not tell.
# People's questions are not the ones that it learned from, so there the match counts for more.
MATCH_LEARNING, MATCH = 10.0, 20.0


class Bert:
    def __init__(self, name: str, device: str | None, learning: bool) -> None:
        """Before it has learned, it scores every option 0, which leaves the match alone."""
        self.device, self.matching = choose_device(device), Matching(device)
        self.weight = MATCH_LEARNING if learning else MATCH
        self.tokenizer = load_part(AutoTokenizer, name)
        self.network = load_part(
            AutoModelForSequenceClassification,
            name,
            use_safetensors=True,
            num_labels=1,
            dtype=torch.float32 if learning else fastest_type(self.device),
        )
        if not hasattr(self.network, "classifier"):
            raise InputError(f"model {name!r} is not an encoder like BERT")
        if learning:
            self.network.get_input_embeddings().requires_grad_(False)
            for weight in list(self.network.classifier.parameters())[-2:]:
                torch.nn.init.zeros_(weight)

    def scorer(
        self, quizzes: Sequence[Quiz], footage: Footage
    ) -> Callable[[Sequence[int]], Tensor]:
        fits: dict[int, Floats] = {}
        for part in in_parts(quizzes):
            found = self.matching.fits([quizzes[at] for at in part], footage)
            fits |= {at: fit.options for at, fit in zip(part, found, strict=True)}

        def scores(indices: Sequence[int]) -> Tensor:
            pairs = [(quizzes[at].question, each) for at in indices for each in quizzes[at].options]
            given = self.tokenizer(
                pairs, padding=True, truncation=True, max_length=LONGEST, return_tensors="pt"
            )
            judged: Tensor = self.network(**given.to(self.device)).logits[:, 0].float()
            match = torch.from_numpy(np.concatenate([fits[at] for at in indices]))
            return judged + self.weight * match.to(judged)

        return scores
