"""CERN, the Causal Event Relation Network: Eqs. 3 to 13."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from butfor.rankers.batches import Batch
from butfor.rankers.designs import Design
from butfor.rankers.encoders import NodeEmbeddings

BLOCK = 128  # receiving events whose edges are worked on at once, which bounds the memory


class Edges(NamedTuple):
    """The P edges into a block of events. A timeline is in the order of Table 4, so an edge runs
    from each event to every later one. Edges come first: an index then moves a whole batch."""

    sender: Tensor  # (P,)
    receiver: Tensor  # (P,)
    relation: Tensor  # (P, B, width)


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.w1, self.w2, self.w4 = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.w3 = nn.Linear(2 * width, width, bias=False)


class Cern(NodeEmbeddings):
    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__(design, inputs)
        width, self.without = design.width, frozenset(design.without)
        self.temporal = nn.Linear(4, width)
        self.bilinear = nn.Parameter(torch.randn(width, width, width) / width)
        """W of Eq. 5, by the later event's column, the slice, and the earlier event's column."""
        self.bias = nn.Parameter(torch.zeros(width))
        self.log_decay = nn.Parameter(torch.zeros(()))  # beta of Eq. 12 is positive
        self.layers = nn.ModuleList(Layer(width) for _ in range(design.layers))

    def edges(self, events: Tensor, times: Tensor, first: int, stop: int) -> Edges:
        """Eqs. 3 to 6, for the receivers from ``first`` to ``stop``. Inputs are (N, B, ...)."""
        receiver, sender = torch.tril_indices(stop - first, stop, first - 1, device=events.device)
        early, late = times[sender], times[receiver + first]
        distance = torch.cat([late - early, late - early.flip(-1)], -1)  # Eq. 3: (P, B, 4)
        if "semantic" in self.without:
            return Edges(sender, receiver + first, self.temporal(distance))
        scale = torch.ones_like(distance[..., :1])
        if "penalty" not in self.without:  # Eqs. 12 and 13
            scale = torch.exp(-self.log_decay.exp() * distance[..., :2].norm(dim=-1, keepdim=True))
        if "temporal" not in self.without:  # the penalty costs least on the 4 numbers
            weight = torch.cat([self.temporal.weight, self.temporal.bias[:, None]], 1)
            scale = functional.linear(torch.cat([scale * distance, scale], -1), weight)

        # Each receiver meets W once, and not once an edge.
        size, width = events.shape[1:]
        events = events[:stop].transpose(0, 1)
        halves = (events[:, first:].flatten(0, 1) @ self.bilinear.flatten(1)).view(size, -1, width)
        forms = (halves @ events.mT).view(size, -1, width, stop)  # (B, receivers, width, senders)
        forms = forms.permute(1, 3, 0, 2).flatten(0, 1).index_select(0, receiver * stop + sender)
        semantic = forms.add_(self.bias).tanh_()
        return Edges(sender, receiver + first, scale * semantic)

    def refine(self, events: Tensor, times: Tensor, batch: Batch) -> Tensor:
        # The last event is no target's candidate.
        hidden, times = (each[:, :-1].transpose(0, 1).contiguous() for each in (events, times))
        count, width = len(hidden), hidden.shape[-1]
        blocks = [
            self.edges(hidden, times, first, min(first + BLOCK, count))
            for first in range(0, count, BLOCK)
        ]
        neighbours = torch.arange(count, device=events.device).clamp(1)[:, None, None]

        def mean(values: Iterable[Tensor]) -> Tensor:
            """Over each event's incoming edges, from each block's (P, B, width) values."""
            total = torch.zeros_like(hidden, dtype=blocks[0].relation.dtype)
            for block, value in zip(blocks, values, strict=True):
                total.index_add_(0, block.receiver, value.to(total.dtype))
            return total / neighbours

        relations = mean(block.relation for block in blocks)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            # Eq. 10. The sender's half of W3 is applied once an event, and not once an edge.
            of_sender, of_relation = layer.w3.weight.T.split(width)
            sent = hidden @ of_sender
            update = layer.w1(mean(_messages(sent, block, of_relation) for block in blocks))
            if "message-skip" not in self.without:  # Eq. 9, whose neighbours are all earlier events
                update = update + layer.w2((hidden.cumsum(0) - hidden) / neighbours + relations)
            update = layer.w4(update)
            hidden = (update if "layer-skip" in self.without else hidden + update).relu()  # Eq. 11
        return functional.pad(hidden.transpose(0, 1), (0, 0, 0, 1))


def _messages(sent: Tensor, edges: Edges, of_relation: Tensor) -> Tensor:
    return (edges.relation @ of_relation).add_(sent.index_select(0, edges.sender)).relu_()
