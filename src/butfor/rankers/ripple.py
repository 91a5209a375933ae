"""Ripple: for each object, it follows along the contacts how much its removal would disturb.

CERN ranks the candidates alike for every target. Here each lane carries a learned state from
stop to stop, which blows feed and damp, and the state that arrives at a target says whether the
lane's trigger is one of its own.
"""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from butfor.core.arrays import Floats
from butfor.rankers.batches import Batch
from butfor.rankers.cases import Case
from butfor.rankers.designs import Design
from butfor.rankers.encoders import Network
from butfor.rankers.features import WIDTH
from butfor.rankers.impulses import (
    STOP_COLUMNS,
    STOP_MIRRORED,
    VISIT_COLUMNS,
    VISIT_MIRRORED,
    impulses_of,
)
from butfor.rankers.lanes import Lanes, lanes_of

RARE = -8.0  # the logit, at first, of a trigger that no lane accounts for
EAGER = 20.0  # how much faster than other weights the three for a lane's part in the target move


class Visits(NamedTuple):
    """A batch's lanes, joined, with the visits in order of depth."""

    of_stops: Tensor  # (B, 2 N, columns)
    of_visits: Tensor  # (V, columns)
    stop: Tensor  # (V,) into the batch's stops
    slots: Tensor  # (V, 2)
    asks: Tensor  # (A, 5), as in ``Lanes``, with V for no visit
    sizes: list[int]  # of each depth
    slot_count: int


class Ripple(Network):
    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__()
        self.physical = inputs == WIDTH and not design.backbone
        """Whether the features are those of objects, from which it reads the blows."""
        self.width, hidden = design.width, 2 * design.width
        self.stops = _mlp(
            2 * STOP_COLUMNS if self.physical else inputs + 3, 2 * hidden, hidden, design.dropout
        )
        self.visits = nn.Linear(VISIT_COLUMNS if self.physical else 2, hidden)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(hidden, hidden))
        self.states = nn.Linear(2 * self.width, hidden, bias=False)
        self.gates = nn.Linear(hidden, 2 * self.width)
        self.head = _mlp(2 * hidden, hidden, 1, design.dropout)
        self.parts = nn.Parameter(torch.zeros(3))
        self.aside = nn.Linear(2 * hidden, 2 * 8)
        self._known: WeakKeyDictionary[Case, tuple[Lanes, Floats, Floats]] = WeakKeyDictionary()

    def forward(self, features: Tensor, times: Tensor, batch: Batch) -> Tensor:
        size, length = times.shape[:2]
        visits = self._visits(batch)
        views = visits.of_stops.view(size, length, 2, -1)
        if self.physical:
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

    def _lanes(self, case: Case) -> tuple[Lanes, Floats, Floats]:
        if case not in self._known:
            lanes = lanes_of(case)
            if self.physical:
                self._known[case] = lanes, *impulses_of(case, lanes)
            else:
                sides, age = (
                    np.arange(lanes.parties.size, dtype=float)[:, None] % 2,
                    (lanes.stop - lanes.first) // 2,
                )
                self._known[case] = lanes, sides, np.column_stack([np.log1p(age), lanes.through])
        return self._known[case]

    def _visits(self, batch: Batch) -> Visits:
        size, length = batch.times.shape[:2]
        # A scene in a mirror has the same causes.
        mirrored = (
            (torch.rand(size) < 0.5).tolist() if self.training and self.physical else [0] * size
        )
        of_stops = np.zeros((size, 2 * length, STOP_COLUMNS if self.physical else 1), np.float32)
        of_visits, indices, asks = [], [], []
        visits = slots = targets = 0
        for index, (case, rows, until) in enumerate(batch.examples):
            lanes, at_stops, at_visits = self._lanes(case)
            count = int(np.searchsorted(lanes.stop, 2 * until))
            of_stops[index, : 2 * until] = at_stops[: 2 * until]
            of_visits.append(at_visits[:count].astype(np.float32))
            if mirrored[index]:
                of_stops[index, :, :STOP_MIRRORED] *= -1
                of_visits[-1][:, :VISIT_MIRRORED] *= -1
            stop = lanes.stop + 2 * length * index
            indices.append(np.column_stack([lanes.depth, stop, lanes.slots + slots])[:count])
            numbers = np.full(len(case.targets), -1)
            numbers[rows] = targets + np.arange(len(rows))
            ours = lanes.asks[numbers[lanes.asks[:, 0]] >= 0]
            ours[:, 0] = numbers[ours[:, 0]]
            ours[:, 3:] += visits * (ours[:, 3:] >= 0)
            asks.append(ours)
            visits, slots, targets = (
                visits + count,
                slots + int(lanes.slots.max(initial=0)) + 1,
                targets + len(rows),
            )
        index_table, ask_table = np.concatenate(indices), np.concatenate(asks)
        order = np.argsort(index_table[:, 0], kind="stable")
        ask_table[:, 3:] = np.append(np.argsort(order), visits)[ask_table[:, 3:]]
        arrays = (
            of_stops,
            np.concatenate(of_visits)[order],
            index_table[order, 1],
            index_table[order, 2:],
            ask_table,
        )
        a, b, c, d, e = (torch.from_numpy(array).to(batch.times.device) for array in arrays)
        return Visits(
            a, b, c, d, e, np.unique(index_table[:, 0], return_counts=True)[1].tolist(), slots
        )


def _mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )
