"""An action-anticipation model that learns from sequences of labels, and visual features if any."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from butfor.core.arrays import Ints
from butfor.core.errors import InputError
from butfor.datasets.epic.oracles import KIND, KNOWN, Known
from butfor.datasets.epic.sequences import PAST, TOP, Pasts, Sequences
from butfor.files.paths import replace_file
from butfor.files.schemas import Entry, validated
from butfor.learning.checkpoints import WEIGHTS, Checkpoint
from butfor.learning.devices import choose_device
from butfor.learning.loop import Line, read_weights, train
from butfor.learning.schedule import Schedule

ASKING = 128  # pasts a batch, when nothing is learned: their logits then fit the processor's cache
HELD_OUT = 12  # one video in this many picks the epoch
ABSENT, MASKED, UNKNOWN, FIRST = range(4)  # codes of a verb, noun or action


class Design(Entry):
    width: Annotated[int, Field(ge=2, le=1024)] = 96
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    masking: Annotated[float, Field(ge=0, lt=1)] = 1 / PAST
    """The share of past events that are masked in training."""


class Anticipator(nn.Module):
    """A GRU reads the past. An action's logit adds its own, its verb's and its noun's; and since a
    cook returns to the same things, each past event also votes for its action and for its noun."""

    parts: Tensor
    """(actions, 2) the codes of each one's verb and noun."""

    def __init__(self, design: Design, actions: Ints, visual: int) -> None:
        super().__init__()
        self.actions, width = actions, design.width
        classes = [np.unique(column, return_inverse=True) for column in actions.T]
        self.codes = [
            {value: code for code, value in enumerate(values.tolist(), FIRST)}
            for values in (actions[:, 0] + 1j * actions[:, 1], *(each for each, _ in classes))
        ]
        parts = torch.from_numpy(np.column_stack([inverse for _, inverse in classes])) + FIRST
        self.register_buffer("parts", parts, persistent=False)
        self.given, self.wanted = (
            nn.ModuleList(nn.Embedding(FIRST + len(codes), width + more) for codes in self.codes)
            for more in (0, 1)
        )
        for weight in (*self.given.parameters(), *self.wanted.parameters()):
            nn.init.normal_(weight, std=0.05)
        self.spans = nn.Linear(2, width)
        self.visual = (
            nn.Sequential(nn.LayerNorm(visual), nn.Linear(visual, width)) if visual else None
        )
        self.drop, self.gru = nn.Dropout(design.dropout), nn.GRU(width, width, batch_first=True)
        self.back = nn.Parameter(torch.zeros(PAST, width))
        self.asking, self.votes = nn.Linear(width, width), nn.Linear(width, 2)
        self._coded: tuple[Sequences, Tensor] | None = None

    def coded(self, sequences: Sequences) -> Tensor:
        """(events, 3) the codes of each one's action, verb and noun."""
        if not self._coded or self._coded[0] is not sequences:
            actions, verbs, nouns = (codes.get for codes in self.codes)
            rows = [
                (actions(v + 1j * n, UNKNOWN), verbs(v, UNKNOWN), nouns(n, UNKNOWN))
                for _, _, _, _, v, n, _ in sequences.events
            ]
            self._coded = sequences, torch.tensor(rows)
        return self._coded[1]

    def forward(self, pasts: Pasts) -> Tensor:
        """(N, actions) logits."""
        sequences, rows, device = pasts.sequences, pasts.rows, self.parts.device
        absent, masked = (torch.tensor(flags, device=device) for flags in (rows < 0, pasts.masked))
        seen = (~absent & ~masked)[..., None]
        codes = self.coded(sequences)[rows].to(device).where(seen, (~absent)[..., None] * MASKED)
        events = 8 * sum(table(codes[..., at]) for at, table in enumerate(self.given))
        starts, ends = sequences.times[rows].transpose(2, 0, 1)
        spans = np.log1p(np.stack([ends - starts, starts - np.roll(starts, 1, 1)], 2).clip(0))
        # The time since the event before would tell of that one, even when it is masked.
        spans[..., 1] *= np.roll((rows >= 0) & ~pasts.masked, 1, 1) & (np.arange(PAST) > 0)
        more = self.spans(torch.from_numpy(spans).to(self.back) / 2)
        if self.visual and sequences.visual is not None:
            more = more + self.visual(torch.from_numpy(sequences.visual[rows]).to(device))
        states = self.drop(self.gru(self.drop(events + more * seen))[0])  # (N, 18, width)
        last = states[:, -1]
        votes = self.votes((states + self.back + self.asking(last)[:, None]).relu()) * seen
        padded = functional.pad(last, (0, 1), value=1)
        actions, verbs, nouns = (padded @ weight.T for weight in self.wanted.parameters())
        actions = actions.scatter_add(1, codes[..., 0], votes[..., 0].to(actions))
        nouns = nouns.scatter_add(1, codes[..., 2], votes[..., 1].to(nouns))
        # By rows, which are gathered far faster than columns.
        shared = verbs.T.index_select(0, self.parts[:, 0]) + nouns.T.index_select(
            0, self.parts[:, 1]
        )
        return actions[:, FIRST:] + shared.T

    @torch.no_grad()
    def foresee(self, pasts: Pasts) -> Ints:
        """As an ``Oracle``."""
        found = [np.zeros((0, min(TOP, len(self.actions))), int)]
        for first in range(0, len(pasts), ASKING):
            some = slice(first, first + ASKING)
            logits = self(Pasts(pasts.sequences, pasts.rows[some], pasts.masked[some]))
            found.append(logits.topk(found[0].shape[1]).indices.cpu().numpy())
        return np.take(self.actions, np.concatenate(found), axis=0)


class Anticipating:
    def __init__(
        self, network: Anticipator, design: Design, sequences: Sequences, videos: list[str]
    ) -> None:
        self.network, self.masking, self.sequences = network, design.masking, sequences
        held = videos[::HELD_OUT]
        self.training, self.held_out = (
            np.concatenate([sequences.videos[video][1:] for video in some])
            for some in ([video for video in videos if video not in held], held)
        )

    def plan(self, batch: int, chance: np.random.Generator) -> list[tuple[Ints, Pasts]]:
        steps = np.array_split(chance.permutation(self.training), -(-len(self.training) // batch))
        pasts = [self.sequences.pasts(step) for step in steps]
        for each in pasts:
            each.masked[:] = chance.random(each.masked.shape) < self.masking
        return list(zip(steps, pasts, strict=True))

    def _scored(self, targets: Ints, pasts: Pasts) -> tuple[Tensor, Tensor]:
        logits = self.network(pasts).float()
        return logits, (self.network.coded(self.sequences)[targets, 0] - FIRST).to(logits.device)

    def loss(self, step: tuple[Ints, Pasts]) -> Tensor:
        return functional.cross_entropy(*self._scored(*step))

    def validate(self) -> Line:
        loss = hits = 0.0
        for step in np.array_split(self.held_out, -(-len(self.held_out) // ASKING)):
            logits, truth = self._scored(step, self.sequences.pasts(step))
            loss += functional.cross_entropy(logits, truth, reduction="sum").item()
            hits += ((logits > logits.gather(1, truth[:, None])).sum(1) < TOP).sum().item()
        return {"loss": loss / len(self.held_out), "top_5": hits / len(self.held_out)}


def train_oracle(
    design: Design,
    schedule: Schedule,
    sequences: Sequences,
    videos: Collection[str],
    out: Path,
    device: str | None,
    progress: bool,
) -> Checkpoint:
    usable = sorted(video for video in videos if len(sequences.videos[video]) > 1)
    if len(usable) < 2:
        raise InputError("an oracle needs 2 videos or more to learn from, each with 2 actions")
    width = 0 if sequences.visual is None else sequences.visual.shape[1]
    actions = sorted({event[4:6] for event in sequences.events if event.video in videos})
    known = validated(Known, {"videos": sorted(videos), "actions": actions})

    def start() -> Anticipating:
        replace_file(out / KNOWN, json.dumps(known.model_dump()))
        return Anticipating(
            Anticipator(design, np.array(actions), width), design, sequences, usable
        )

    data = {"sha256": sequences.digest, "videos": len(videos), "first": usable[0], "visual": width}
    settings = {"kind": KIND, "design": design.model_dump(), "data": data}
    return train(start, settings, schedule, out, choose_device(device), progress)


def load_oracle(checkpoint: Checkpoint, known: Known, device: str | None) -> Anticipator:
    design = validated(Design, checkpoint.settings.get("design"), str(checkpoint.folder))
    try:
        network = Anticipator(
            design, np.array(known.actions), checkpoint.settings["data"]["visual"]
        )
        network.load_state_dict(read_weights(checkpoint.folder / WEIGHTS))
    except (RuntimeError, KeyError, TypeError):
        raise InputError(f"{checkpoint.folder}: its weights do not fit its settings") from None
    return network.to(choose_device(device)).eval()
