"""Section 3.4: a small sequence-to-sequence model learns to reply as its teachers did."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from butfor.cake.kinds import KINDS
from butfor.cake.settings import STUDENT
from butfor.core.errors import InputError
from butfor.learning.checkpoints import Checkpoint
from butfor.learning.devices import choose_device
from butfor.learning.loop import Line, by_length, train
from butfor.learning.pretrained import keep_parts, load_part, load_weights, mixed_if_faster
from butfor.learning.schedule import Schedule

LONGEST = 128  # tokens of a prompt or a reply
ASKING = 64  # pairs a batch, when nothing is learned
IGNORED = -100  # the label that transformers leaves out of the loss
Pairs = Sequence[tuple[str, str]]
"""Events, each with an intention."""


class Distilling:
    """Eq. 4. The student gets the zero-shot prompt, whatever its teachers got."""

    def __init__(self, base: str, training: Pairs, held_out: Pairs, device: torch.device) -> None:
        self.tokenizer = load_part(AutoTokenizer, base)
        self.network = load_weights(AutoModelForSeq2SeqLM, base, device)
        self.training, self.held_out = training, sorted(held_out, key=lambda pair: len(pair[0]))

    def plan(self, batch: int, chance: np.random.Generator) -> list[Pairs]:
        steps = by_length([len(event) for event, _ in self.training], batch, chance)
        return [[self.training[at] for at in step] for step in steps]

    def loss(self, step: Pairs) -> Tensor:
        prompts = [KINDS["intention"].prompt(event, ()).plain() for event, _ in step]
        given, wanted = (
            self.tokenizer(
                texts, padding=True, truncation=True, max_length=LONGEST, return_tensors="pt"
            ).to(self.network.device)
            for texts in (prompts, [reply for _, reply in step])
        )
        labels = wanted["input_ids"].where(wanted["attention_mask"] > 0, IGNORED)
        loss: Tensor = self.network(**given, labels=labels, use_cache=False).loss
        return loss

    def validate(self) -> Line:
        steps = [
            self.held_out[first : first + ASKING] for first in range(0, len(self.held_out), ASKING)
        ]
        return {
            "loss": float(
                np.average(
                    [self.loss(step).item() for step in steps], weights=list(map(len, steps))
                )
            )
        }


def train_student(
    base: str,
    training: Pairs,
    held_out: Pairs,
    data: Any,
    schedule: Schedule,
    out: Path,
    device: str | None,
    progress: bool,
) -> Checkpoint:
    """``out`` becomes a folder that transformers loads as it is."""
    where = choose_device(device)
    if not load_part(AutoConfig, base).is_encoder_decoder:
        raise InputError(
            f"a student starts from a sequence-to-sequence model such as T5, which {base} is not"
        )

    schedule = mixed_if_faster(schedule, where)

    def start() -> Distilling:
        task = Distilling(base, training, held_out, where)
        keep_parts(out, task.tokenizer, task.network.config, task.network.generation_config)
        return task

    return train(
        start, {"kind": STUDENT, "base": base, "data": data}, schedule, out, where, progress
    )
