"""Ripple: for each object, it follows along the contacts how much its removal would disturb.

CERN ranks the candidates alike for every target. Here each lane carries a learned state from
stop to stop, which blows feed and damp, and the state that arrives at a target says whether the
lane's trigger is one of its own.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from butfor.rankers.batches import Batch
from butfor.rankers.designs import Design
from butfor.rankers.encoders import Network
from butfor.rankers.features import WIDTH
from butfor.rankers.impulses import (
    STOP_COLUMNS,
    VISIT_COLUMNS,
)
from butfor.rankers.visits import LaneStore, Visits

ASIDE = 8  # the width of the term for causes with no path
RARE = -8.0  # the logit, at first, of a trigger that no lane accounts for
EAGER = 20.0  # how much faster than other weights the three for a lane's part in the target move


class Ripple(Network):
    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__()
        physical = inputs == WIDTH and not design.backbone
        self.width, hidden = design.width, 2 * design.width
        self.stops = _mlp(
            2 * STOP_COLUMNS if physical else inputs + 3, 2 * hidden, hidden, design.dropout
        )
        self.visits = nn.Linear(VISIT_COLUMNS if physical else 2, hidden)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(hidden, hidden))
        self.states = nn.Linear(2 * self.width, hidden, bias=False)
        self.gates = nn.Linear(hidden, 2 * self.width)
        self.head = _mlp(2 * hidden, hidden, 1, design.dropout)
        self.parts = nn.Parameter(torch.zeros(3))
        self.aside = nn.Linear(2 * hidden, 2 * ASIDE)
        self.lanes = LaneStore(physical)

    def forward(self, features: Tensor, times: Tensor, batch: Batch) -> Tensor:
        length = times.shape[1]
        visits = self.lanes.visits(batch, augment=self.training)
        views = visits.of_stops.unflatten(1, (length, 2))
        if self.lanes.physical:
            views = torch.cat([views, views.flip(2)], -1)  # each party sees itself, then the other
        else:
            events = torch.cat([features, times], -1)[:, :, None].expand(-1, -1, 2, -1)
            views = torch.cat([views, events], -1)
        stops = self.stops(views)  # (B, N, 2, hidden)
        arriving = self._follow(stops.flatten(0, 2), visits)

        target, trigger, part = visits.asks[:, :3].T
        at_target = arriving.index_select(0, visits.asks[:, 3:].flatten()).view(
            -1, 2 * arriving.shape[1]
        )
        matters = self.head(at_target)[:, 0] + EAGER * self.parts[part]
        # A cause may have no path to its target, as when it kept something else away.
        keys, queries = self.aside(stops.flatten(2)).chunk(2, -1)
        aside = (keys[batch.timeline] * queries[batch.timeline, batch.place, None]).sum(-1)
        # An event is a trigger if any lane makes it one, so the -log(1 - p) add up.
        evidence = functional.softplus(aside.float() + RARE).flatten()
        evidence = (
            evidence.index_add(0, target * length + trigger, functional.softplus(matters)) + 1e-12
        )
        return (evidence + (-(-evidence).expm1()).log()).view(-1, length)

    def _follow(self, stops: Tensor, visits: Visits) -> Tensor:
        """(V + 1, hidden) what each visit knows, and zeros for no visit."""
        inputs = stops.index_select(0, visits.stop) + self.visits(visits.of_visits)
        inputs = inputs + self.mix(inputs)
        states = inputs.new_zeros(visits.slot_count, self.width)
        known = []
        for given, slots in zip(
            inputs.split(visits.sizes), visits.slots.split(visits.sizes), strict=True
        ):
            both = states.index_select(0, slots.flatten()).view(-1, 2 * self.width)
            known.append(functional.gelu(torch.addmm(given, both, self.states.weight.T)))
            gate, fresh = self.gates(known[-1]).sigmoid().chunk(2, -1)
            states.index_copy_(0, slots[:, 0], both[:, : self.width].lerp(4 * fresh - 2, gate))
        return torch.cat([*known, inputs.new_zeros(1, inputs.shape[1])])


def _mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )
