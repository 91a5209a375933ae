"""What HGA and CoMem have in common: what they are given, and how they read words."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from butfor.videoqa.designs import Design


class Batch(NamedTuple):
    """A pair is a question joined with one of its options."""

    words: Tensor
    """(pairs, words, width)"""
    marks: Tensor
    """(pairs, words, marks): whether a word is the option's, and if so its likeness to the
    captions."""
    there: Tensor
    """(pairs, words): false for padding, which comes last."""
    appearance: Tensor
    """(questions, segments, width)"""
    motion: Tensor
    owners: Tensor
    """(pairs,) each one's question."""


class Widths(NamedTuple):
    words: int
    marks: int
    appearance: int
    motion: int


def embedding(given: int, width: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(given), nn.Linear(given, width), nn.Dropout(dropout))


class WordReader(nn.Module):
    def __init__(self, widths: Widths, design: Design) -> None:
        super().__init__()
        width, dropout, self.blanking = design.width, design.dropout, design.blanking
        self.words = embedding(widths.words, width, dropout)
        self.marks = nn.Linear(widths.marks, width)
        self.gru = nn.GRU(width, width, batch_first=True)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """(pairs, words, width) states, and the (pairs, width) last of them."""
        words = self.words(batch.words)
        if self.training:
            draws = torch.rand(len(batch.appearance), 1, 1, device=words.device)
            kept = draws[batch.owners] >= self.blanking
            words = words * (kept | (batch.marks[..., :1] > 0))
        states, _ = self.gru(words + self.marks(batch.marks))
        return states, states[torch.arange(len(states)), batch.there.sum(1) - 1]
