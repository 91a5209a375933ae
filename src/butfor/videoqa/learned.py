"""Training the networks that answer questions, and answering with them."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.files.paths import replace_file
from butfor.files.schemas import validated
from butfor.language.local import Local
from butfor.learning.checkpoints import WEIGHTS, Checkpoint
from butfor.learning.devices import choose_device
from butfor.learning.loop import Line, by_length, read_weights, train
from butfor.learning.pretrained import keep_parts, mixed_if_faster
from butfor.learning.schedule import Schedule
from butfor.videoqa.bert import Bert
from butfor.videoqa.comem import CoMem
from butfor.videoqa.designs import KIND, VIDEOS, Design
from butfor.videoqa.hga import Hga
from butfor.videoqa.inputs import Inputs
from butfor.videoqa.quizzes import Footage, Quiz

NETWORKS = {"hga": Hga, "comem": CoMem}
ASKING = 64  # questions a batch, when nothing is learned
Scorer = Callable[[Sequence[int]], Tensor]
"""From the indices of some questions to their options' scores, end to end."""


class Streamed:
    """HGA or CoMem, with its encoder."""

    def __init__(self, design: Design, widths: Sequence[int] | None, device: str | None) -> None:
        self.design, self.widths, self.encoder = design, widths, Local(design.encoder, device)
        sizes = Inputs(design, self.encoder, [], Footage(), widths).widths
        self.network: nn.Module = NETWORKS[design.model](sizes, design)

    def scorer(self, quizzes: Sequence[Quiz], footage: Footage) -> Scorer:
        inputs = Inputs(self.design, self.encoder, quizzes, footage, self.widths)
        return lambda indices: self.network(inputs.batch(indices))


class Answering:
    """The task: the hinge loss of section 4.1."""

    def __init__(
        self,
        model: Streamed | Bert,
        training: Sequence[Quiz],
        held_out: Sequence[Quiz],
        footage: Footage,
    ) -> None:
        self.network, self.count = model.network, len(training)
        self.quizzes = [*training, *held_out]
        self.scorer = model.scorer(self.quizzes, footage)

    def plan(self, batch: int, chance: np.random.Generator) -> list[list[int]]:
        return by_length([len(q.question) for q in self.quizzes[: self.count]], batch, chance)

    def _margins(self, step: Sequence[int]) -> Tensor:
        """(questions, options): by how much each wrong option leads the right one."""
        quizzes = [self.quizzes[at] for at in step]
        rows = self.scorer(step).float().split([len(quiz.options) for quiz in quizzes])
        scores = pad_sequence(list(rows), True, -torch.inf)
        right = torch.tensor([[quiz.answer] for quiz in quizzes], device=scores.device)
        return (scores - scores.gather(1, right)).scatter(1, right, -torch.inf)

    def loss(self, step: Sequence[int]) -> Tensor:
        return _hinge(self._margins(step)).mean()

    def validate(self) -> Line:
        steps = _steps(self.quizzes, range(self.count, len(self.quizzes)))
        margins = list(map(self._margins, steps))
        return {
            "loss": torch.cat(list(map(_hinge, margins))).mean().item(),
            "accuracy": torch.cat([each.amax(1) < 0 for each in margins]).float().mean().item(),
        }


def _hinge(margins: Tensor) -> Tensor:
    return (1 + margins).relu().sum(1)


def _steps(quizzes: Sequence[Quiz], indices: range) -> list[list[int]]:
    order = sorted(indices, key=lambda at: len(quizzes[at].question))
    return [order[first : first + ASKING] for first in range(0, len(order), ASKING)]


def train_answerer(
    design: Design,
    schedule: Schedule,
    training: Sequence[Quiz],
    held_out: Sequence[Quiz],
    footage: Footage,
    data: Mapping[str, Any],
    out: Path,
    device: str | None,
    progress: bool,
) -> Checkpoint:
    where = choose_device(device)
    widths = footage.source["widths"] if footage.source else None
    if design.model == "bert":
        schedule = mixed_if_faster(schedule, where)

    def start() -> Answering:
        model: Streamed | Bert
        if design.model == "bert":
            model = Bert(design.encoder, device, learning=True)
            keep_parts(out, model.tokenizer, model.network.config)
        else:
            model = Streamed(design, widths, device)
        replace_file(out / VIDEOS, json.dumps(sorted({q.video for q in (*training, *held_out)})))
        return Answering(model, training, held_out, footage)

    settings = {"kind": KIND, "design": design.model_dump(), "features": footage.source, **data}
    return train(start, settings, schedule, out, where, progress)


def load_answerer(
    checkpoint: Checkpoint, device: str | None
) -> Callable[[Sequence[Quiz], Footage], list[Floats]]:
    design = validated(Design, checkpoint.settings.get("design"), str(checkpoint.folder))
    model: Streamed | Bert
    if design.model == "bert":
        model = Bert(str(checkpoint.folder), device, learning=False)
    else:
        source = checkpoint.settings.get("features")
        widths = source["widths"] if source else None
        weights = read_weights(checkpoint.folder / WEIGHTS)
        misfit = InputError(
            f"{checkpoint.folder}: its weights do not fit its settings, or its encoder "
            f"{design.encoder} has changed"
        )
        fewest = design.width * max([design.width, *(widths or ())])
        if fewest > sum(weight.numel() for weight in weights.values()):
            raise misfit  # before a network of that size is made
        model = Streamed(design, widths, device)
        try:
            model.network.load_state_dict(weights)
        except RuntimeError:
            raise misfit from None
    model.network.to(choose_device(device)).eval()

    @torch.no_grad()
    def scores(quizzes: Sequence[Quiz], footage: Footage) -> list[Floats]:
        scorer, found = model.scorer(quizzes, footage), dict[int, Floats]()
        for step in _steps(quizzes, range(len(quizzes))):
            rows = scorer(step).float().cpu().split([len(quizzes[at].options) for at in step])
            found |= {at: row.numpy() for at, row in zip(step, rows, strict=True)}
        return [found[at] for at in range(len(quizzes))]

    return scores
