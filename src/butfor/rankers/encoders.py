"""The paper's frame for a network (Eqs. 7 and 8), and its learned baselines."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from butfor.rankers.batches import Batch
from butfor.rankers.designs import HEADS, Design


class Network(nn.Module):
    """Takes (B, N, inputs) events, their (B, N, 2) times and the batch, and gives (T, N) logits."""

    one_pass = True
    """Whether information runs only forward in time, so that one pass serves every target."""


class NodeEmbeddings(Network):
    """A logistic head on a candidate and the target. Subclasses refine the candidates first."""

    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs + 2, design.width)
        self.drop = nn.Dropout(design.dropout)
        self.target = nn.Linear(design.width, design.width)
        self.head = nn.Linear(2 * design.width, 1)

    def refine(self, events: Tensor, times: Tensor, batch: Batch) -> Tensor:
        """(B, N, width) to the same."""
        return events

    def forward(self, features: Tensor, times: Tensor, batch: Batch) -> Tensor:
        events = self.drop(self.embed(torch.cat([features, times], -1)))  # Eq. 2
        candidates = self.refine(events, times, batch)
        targets = self.target(events[batch.timeline, batch.place])
        # The head is linear, so each half of [h_i, z_t] is weighed once, and not once a pair.
        of_candidate, of_target = self.head.weight.T.chunk(2)
        by_candidate = (candidates @ of_candidate)[batch.timeline, :, 0]
        return torch.add(by_candidate, targets @ of_target + self.head.bias)


class Lstm(NodeEmbeddings):
    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__(design, inputs)
        self.onward = nn.LSTM(design.width, design.width, design.layers, batch_first=True)

    def refine(self, events: Tensor, times: Tensor, batch: Batch) -> Tensor:
        hidden: Tensor = self.onward(events)[0]
        return hidden


class BiLstm(NodeEmbeddings):
    """Each direction has half the width. The backward one starts just before the target."""

    one_pass = False

    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__(design, inputs)
        self.onward, self.back = (
            nn.LSTM(design.width, half, design.layers, batch_first=True)
            for half in (design.width // 2, design.width - design.width // 2)
        )

    def refine(self, events: Tensor, times: Tensor, batch: Batch) -> Tensor:
        places = torch.arange(events.shape[1], device=events.device)
        mirror = (batch.place[:, None] - 1 - places).clamp(0)[..., None]
        back = self.back(events.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        return torch.cat([self.onward(events)[0], back], -1)


class Transformer(NodeEmbeddings):
    """The encoder of Vaswani et al., over the events before the target."""

    one_pass = False

    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__(design, inputs)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                design.width, HEADS, 4 * design.width, design.dropout, batch_first=True
            )
            for _ in range(design.layers)
        )

    def refine(self, events: Tensor, times: Tensor, batch: Batch) -> Tensor:
        places, columns = (torch.arange(size, device=events.device) for size in events.shape[1:])
        angles = places[:, None] / 10_000 ** (columns // 2 * 2 / len(columns))
        events = events + torch.where(columns % 2 == 0, angles.sin(), angles.cos())
        for layer in self.layers:
            events = layer(events, src_key_padding_mask=~batch.candidates)
        return events
