"""HGA: "Reasoning with Heterogeneous Graph Alignment for Video Question Answering" (Jiang and
Han, 2020). Words and clips attend to each other, and are then the nodes of one graph."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from butfor.videoqa.designs import HEADS, Design
from butfor.videoqa.networks import Batch, Widths, WordReader, embedding

LAYERS = 2  # of graph convolution


class CoAttention(nn.Module):
    """One modality's nodes take in the other's."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.mix = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, ours: Tensor, theirs: Tensor, absent: Tensor | None = None) -> Tensor:
        heard, _ = self.attention(ours, theirs, theirs, absent, need_weights=False)
        mixed: Tensor = self.norm(ours + self.mix(torch.cat([ours, heard], -1)))
        return mixed


class Bilinear(nn.Module):
    """Of low rank. The constant lets either side speak alone."""

    def __init__(self, width: int, out: int) -> None:
        super().__init__()
        self.left, self.right = nn.Linear(width, width), nn.Linear(width, width)
        self.out = nn.Linear(width, out)

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        fused: Tensor = self.out((1 + self.left(left).tanh()) * (1 + self.right(right).tanh()) - 1)
        return fused


class Hga(nn.Module):
    def __init__(self, widths: Widths, design: Design) -> None:
        super().__init__()
        width, dropout = design.width, design.dropout
        self.reader = WordReader(widths, design)
        self.appearance = embedding(widths.appearance, width, dropout)
        self.motion = embedding(widths.motion, width, dropout)
        self.clips = nn.GRU(2 * width, width, batch_first=True)
        self.to_words, self.to_clips = CoAttention(width), CoAttention(width)
        self.align = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.convolutions = nn.ModuleList(nn.Linear(width, width) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(LAYERS))
        self.pool = nn.Sequential(nn.Linear(width, width // 2), nn.Tanh(), nn.Linear(width // 2, 1))
        self.whole, self.score = Bilinear(width, width), Bilinear(width, 1)

    def forward(self, batch: Batch) -> Tensor:
        """(pairs,)"""
        words, last = self.reader(batch)
        streams = torch.cat([self.appearance(batch.appearance), self.motion(batch.motion)], -1)
        clips = self.clips(streams)[0][batch.owners]  # (pairs, segments, width)
        nodes = torch.cat(
            [self.to_clips(clips, words, ~batch.there), self.to_words(words, clips)], 1
        )
        there = nn.functional.pad(batch.there, (clips.shape[1], 0), value=True)
        aligned = self.align(nodes)
        edges = aligned @ aligned.mT / aligned.shape[-1] ** 0.5
        edges = edges.masked_fill(~there[:, None], -torch.inf).softmax(-1)  # (pairs, nodes, nodes)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            nodes = norm(nodes + convolution(edges @ nodes).relu())
        weights = self.pool(nodes).masked_fill(~there[..., None], -torch.inf).softmax(1)
        scores: Tensor = self.score(self.whole(last, clips[:, -1]), (weights * nodes).sum(1))
        return scores[:, 0]
