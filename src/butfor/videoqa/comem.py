"""CoMem: "Motion-Appearance Co-Memory Networks for Video Question Answering" (Gao, Ge, Chen and
Nevatia, 2018). Each stream has a memory, and both memories decide where each stream looks."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from butfor.videoqa.designs import Design
from butfor.videoqa.networks import Batch, Widths, WordReader, embedding

LEVELS = 3  # of facts, each with twice the context of the one before
CYCLES = 2


class Facts(nn.Module):
    """Convolutions halve the time, and deconvolutions bring each level back to every segment."""

    def __init__(self, given: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embedding = embedding(given, width, dropout)
        self.down = nn.ModuleList(nn.Conv1d(width, width, 3, 2, 1) for _ in range(1, LEVELS))
        self.up = nn.ModuleList(
            nn.ConvTranspose1d(width, width, 2**level, 2**level) for level in range(1, LEVELS)
        )

    def forward(self, stream: Tensor) -> Tensor:
        """(questions, segments, given) to (questions, segments, levels, width)."""
        levels = [coarse := self.embedding(stream).mT]
        for down, up in zip(self.down, self.up, strict=True):
            coarse = down(coarse).relu()
            levels.append(up(coarse)[..., : stream.shape[1]])
        return torch.stack(levels, 1).permute(0, 3, 1, 2)


class Memory(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys, self.gate = nn.Linear(width, width), nn.Linear(width, 1, bias=False)
        self.own, self.other = nn.Linear(2 * width, width), nn.Linear(2 * width, width)
        self.given, self.kept = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.update = nn.Linear(3 * width, width)

    def forward(
        self, facts: Tensor, keys: Tensor, own: Tensor, other: Tensor, asked: Tensor
    ) -> Tensor:
        """The next (pairs, width) memory. ``keys`` are ``self.keys`` of the ``facts``."""
        cues = self.own(torch.cat([own, asked], 1)), self.other(torch.cat([other, asked], 1))
        mine, yours = (self.gate((keys + cue[:, None, None]).tanh()) for cue in cues)
        gates = mine + yours  # (pairs, segments, levels, 1)
        ensemble = self.given((gates.softmax(2) * facts).sum(2))  # (pairs, segments, 2 width)
        context = torch.zeros_like(own)
        # A GRU whose update gate is the attention over time.
        for fact, share in zip(ensemble.unbind(1), gates.mean(2).softmax(1).unbind(1), strict=True):
            (reset, fresh), (forget, kept) = fact.chunk(2, 1), self.kept(context).chunk(2, 1)
            candidate = (fresh + (reset + forget).sigmoid() * kept).tanh()
            context = context + share * (candidate - context)
        memory: Tensor = self.update(torch.cat([own, asked, context], 1)).relu()
        return memory


class CoMem(nn.Module):
    def __init__(self, widths: Widths, design: Design) -> None:
        super().__init__()
        width, dropout = design.width, design.dropout
        self.reader = WordReader(widths, design)
        self.appearance = Facts(widths.appearance, width, dropout)
        self.motion = Facts(widths.motion, width, dropout)
        self.of_appearance, self.of_motion = Memory(width), Memory(width)
        self.score = nn.Linear(2 * width, 1)

    def forward(self, batch: Batch) -> Tensor:
        """(pairs,)"""
        _, asked = self.reader(batch)
        looks, moves = self.appearance(batch.appearance), self.motion(batch.motion)
        seen = looks[batch.owners], self.of_appearance.keys(looks)[batch.owners]
        moved = moves[batch.owners], self.of_motion.keys(moves)[batch.owners]
        appearance = motion = asked
        for _ in range(CYCLES):
            appearance, motion = (
                self.of_appearance(*seen, appearance, motion, asked),
                self.of_motion(*moved, motion, appearance, asked),
            )
        scores: Tensor = self.score(torch.cat([appearance, motion], 1))
        return scores[:, 0]
