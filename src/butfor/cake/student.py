"""Section 3.4: a small sequence-to-sequence model learns to reply as its teachers did."""

from __future__ import annotations

import tempfile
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
from butfor.files.paths import replace_file
from butfor.learning.checkpoints import Checkpoint
from butfor.learning.devices import choose_device, fastest_type
from butfor.learning.loop import Line, train
from butfor.learning.pretrained import load_part, load_weights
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
        # Roughly by length: little is padding, and yet one event's replies are seldom together.
        order = np.argsort(
            [len(event) for event, _ in self.training] + chance.normal(0, 6, len(self.training))
        )
        steps: list[Pairs] = [
            [self.training[at] for at in order[first : first + batch]]
            for first in range(0, len(order), batch)
        ]
        return [steps[at] for at in chance.permutation(len(steps))]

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

    if schedule.precision == "auto" and fastest_type(where) == torch.bfloat16:
        schedule = schedule.model_copy(update={"precision": "mixed"})  # 2 to 3 times as fast

    def start() -> Distilling:
        task = Distilling(base, training, held_out, where)
        with tempfile.TemporaryDirectory() as scratch:
            for part in (task.tokenizer, task.network.config, task.network.generation_config):
                part.save_pretrained(scratch)
            for file in Path(scratch).iterdir():
                replace_file(out / file.name, file.read_bytes())
        return task

    return train(
        start, {"kind": STUDENT, "base": base, "data": data}, schedule, out, where, progress
    )
