"""A network as a ranker: training it, loading it and asking it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.files.schemas import validated
from butfor.learning.checkpoints import SETTINGS, WEIGHTS, Checkpoint
from butfor.learning.devices import choose_device
from butfor.learning.loop import Line, read_weights, train
from butfor.learning.schedule import Schedule
from butfor.rankers.batches import Batch, Example, padded, plan
from butfor.rankers.cases import Case
from butfor.rankers.cern import Cern
from butfor.rankers.designs import KIND, Design
from butfor.rankers.echo import Echo
from butfor.rankers.encoders import BiLstm, Lstm, Network, NodeEmbeddings, Transformer
from butfor.rankers.metrics import tally
from butfor.rankers.ripple import Ripple

NETWORKS: dict[str, Callable[[Design, int], Network]] = {
    "cern": Cern,
    "ripple": Ripple,
    "echo": Echo,
    "node": NodeEmbeddings,
    "lstm": Lstm,
    "bilstm": BiLstm,
    "transformer": Transformer,
}
ASKING = 512  # targets a batch, when nothing is learned
GAUGED = 500  # cases from which the inputs' mean and spread are taken


class Learned(nn.Module):
    """A network, with what brings cases to it: the source of features, and their usual sizes."""

    mean: Tensor
    spread: Tensor
    unit: Tensor
    """The spread of the events' starts, in seconds."""

    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__()
        self.design, self.pixels = design, None
        if design.backbone:
            with optional_imports():
                from butfor.rankers.pixels import PixelFeatures
            self.pixels = PixelFeatures(design.backbone, design.pixels)
            inputs = self.pixels.width
        self.tuned = self.pixels.backbone if self.pixels and design.finetune else None
        """Only a backbone that changes is part of the checkpoint."""
        self.network = NETWORKS[design.model](design, inputs)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.register_buffer("unit", torch.ones(()))

    def described(self, cases: Sequence[Case], progress: bool = False) -> Sequence[Case]:
        """The cases with the features that this ranker reads."""
        if self.pixels and not self.tuned:
            return self.pixels.described(cases, self.mean.device, progress)
        if not self.pixels and (width := cases[0].features.shape[1]) != len(self.mean):
            raise InputError(
                f"the ranker reads {len(self.mean)} features an event, but these events "
                f"have {width}"
            )
        return cases

    @torch.no_grad()
    def gauge(self, cases: Sequence[Case]) -> None:
        some = cases[:: -(-len(cases) // (GAUGED // 20 if self.tuned else GAUGED))]
        rows = torch.cat([self._features([Example(c, c.targets, len(c.events))])[0] for c in some])
        self.mean, spread = rows.mean(0), rows.std(0, correction=0)
        # A rare mark must not become a huge input.
        self.spread = spread.clamp(max(spread.mean().item() / 2, 1e-6))
        starts = np.concatenate([case.times[:, 0] - case.times[0, 0] for case in some])
        self.unit.fill_(float(starts.std()) or 1)

    def _features(self, examples: Sequence[Example]) -> Tensor:
        if self.pixels and self.tuned:
            rows = [self.pixels.features(e.case, e.length) for e in examples]
            return nn.utils.rnn.pad_sequence(rows, batch_first=True)
        return padded([e.case.features[: e.length] for e in examples], self.mean.device)

    def inputs(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Batch]:
        batch = Batch.of(examples, self.mean.device)
        times = batch.times * 0 if "timestamps" in self.design.without else batch.times / self.unit
        return (self._features(examples) - self.mean) / self.spread, times, batch

    def forward(self, examples: Sequence[Example]) -> tuple[Tensor, Batch]:
        features, times, batch = self.inputs(examples)
        return self.network(features, times, batch), batch

    @torch.no_grad()
    def logits(self, cases: Sequence[Case]) -> list[Floats]:
        """Of cases that are ``described``; minus infinity for what is no candidate."""
        found = {case: np.full(case.truth.shape, -np.inf) for case in cases}
        size = 1 if self.tuned else ASKING
        for examples in plan(cases, size, self.network.one_pass, np.random.default_rng(0)):
            logits, batch = self(examples)
            rest = logits.float().masked_fill(~batch.candidates, -np.inf).cpu().numpy()
            for case, rows, length in examples:
                found[case][rows, :length], rest = rest[: len(rows), :length], rest[len(rows) :]
        return list(found.values())

    def rank(self, cases: Sequence[Case], progress: bool = False) -> list[Floats]:
        return list(map(_probabilities, self.logits(self.described(cases, progress))))


def _probabilities(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


class Ranking:
    """The task of section 4.3: binary cross-entropy over every target's candidates."""

    def __init__(
        self, network: Learned, training: Sequence[Case], held_out: Sequence[Case]
    ) -> None:
        self.network, self.training = network, training
        self.held_out = list(_sampled(held_out, network.design.sample))
        self.candidates = np.concatenate([case.targets for case in training]).mean()

    def plan(self, batch: int, chance: np.random.Generator) -> list[list[Example]]:
        one_pass, sample = self.network.network.one_pass, self.network.design.sample
        return plan(self.training, batch, one_pass, chance, sample)

    def loss(self, step: list[Example]) -> Tensor:
        logits, batch = self.network(step)
        total = functional.binary_cross_entropy_with_logits(
            logits.float(), batch.truth(), batch.candidates.float(), reduction="sum"
        )
        # Over the usual count, not this batch's: its timelines are all short or all long.
        return total / float(len(logits) * self.candidates)

    def validate(self) -> Line:
        logits, total, count = self.network.logits(self.held_out), 0.0, 0
        for case, values in zip(self.held_out, logits, strict=True):
            total += np.logaddexp(0, np.where(case.truth, -values, values)).sum()
            count += case.targets.sum()
        scores = tally(self.held_out, list(map(_probabilities, logits)))
        return {"loss": float(total / count), **scores.metrics}


def _sampled(cases: Sequence[Case], most: int) -> Iterator[Case]:
    chance = np.random.default_rng(0)
    for case in cases:
        rows = np.sort(chance.permutation(len(case.targets))[: most or None])
        yield replace(case, targets=case.targets[rows], truth=case.truth[rows]) if most else case


def start_ranking(
    design: Design,
    training: Sequence[Case],
    held_out: Sequence[Case],
    device: torch.device,
    progress: bool = False,
) -> Ranking:
    network = Learned(design, training[0].features.shape[1]).to(device)
    training, held_out = (network.described(cases, progress) for cases in (training, held_out))
    network.gauge(training)
    return Ranking(network, training, held_out)


def train_ranker(
    design: Design,
    schedule: Schedule,
    data: Mapping[str, Any],
    read: Callable[[str], Sequence[Case]],
    out: Path,
    device: str | None = None,
    progress: bool = False,
) -> Checkpoint:
    """``data`` says what ``read`` gives for the splits "train" and "validation"."""
    where = choose_device(device)
    return train(
        lambda: start_ranking(design, read("train"), read("validation"), where, progress),
        {"kind": KIND, "design": design.model_dump(), "data": data},
        schedule,
        out,
        where,
        progress,
    )


def load_ranker(checkpoint: Checkpoint, device: str | None = None) -> Learned:
    folder, where = checkpoint.folder, choose_device(device)
    design = validated(Design, checkpoint.settings.get("design"), f"{folder / SETTINGS}: design")
    weights = read_weights(folder / WEIGHTS)
    misfit = InputError(f"{folder}: its weights do not fit its settings")
    if design.fewest_weights > sum(weight.numel() for weight in weights.values()):
        raise misfit  # before a network of that size is made
    try:
        with torch.random.fork_rng([]):
            network = Learned(design, len(weights["mean"]))
        network.load_state_dict(weights)
    except (KeyError, TypeError, RuntimeError):
        raise misfit from None
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{folder / WEIGHTS}: is damaged")
    return network.to(where).eval()
