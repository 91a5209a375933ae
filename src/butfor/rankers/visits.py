"""The lanes of a batch's timelines, joined into tensors."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from butfor.core.arrays import Floats, Ints
from butfor.rankers.batches import Batch, padded
from butfor.rankers.cases import Case
from butfor.rankers.impulses import STOP_MIRRORED, VISIT_MIRRORED, impulses_of
from butfor.rankers.lanes import Lanes, lanes_of


class Visits(NamedTuple):
    """V visits in order of depth, and A asks. ``Lanes`` says what they are."""

    of_stops: Tensor  # (B, 2 N, columns)
    of_visits: Tensor  # (V, columns)
    stop: Tensor  # (V,) among the batch's stops
    slots: Tensor  # (V, 2)
    asks: Tensor  # (A, 5), with the batch's targets, and V for no visit
    sizes: list[int]  # of each depth
    slot_count: int


class LaneStore:
    """It works out a case's lanes once, for as long as the case lives."""

    def __init__(self, physical: bool) -> None:
        self.physical = physical
        """Whether the features are those of objects, from which blows can be read."""
        self._known: WeakKeyDictionary[Case, tuple[Lanes, Floats, Floats]] = WeakKeyDictionary()

    def visits(self, batch: Batch, augment: bool) -> Visits:
        """``augment`` shows half the scenes in a mirror, where they have the same causes."""
        size, length = batch.times.shape[:2]
        mirrored = (torch.rand(size) < 0.5).tolist() if augment and self.physical else [0] * size
        of_stops, of_visits, indices, asks = [], [], [], []
        visits = slots = targets = 0
        for index, (case, rows, until) in enumerate(batch.examples):
            lanes, at_stops, at_visits = self._of(case)
            count = int(np.searchsorted(lanes.stop, 2 * until))
            of_stops.append(at_stops[: 2 * until].copy())
            of_visits.append(at_visits[:count].astype(np.float32))
            if mirrored[index]:
                of_stops[-1][:, :STOP_MIRRORED] *= -1
                of_visits[-1][:, :VISIT_MIRRORED] *= -1
            stops = lanes.stop + 2 * length * index
            indices.append(np.column_stack([lanes.depth, stops, lanes.slots + slots])[:count])
            asks.append(_asks_about(lanes, len(case.targets), rows, targets, visits))
            visits, targets = visits + count, targets + len(rows)
            slots += int(lanes.slots.max(initial=0)) + 1

        index_table, ask_table = np.concatenate(indices), np.concatenate(asks)
        order = np.argsort(index_table[:, 0], kind="stable")
        ask_table[:, 3:] = np.append(np.argsort(order), visits)[ask_table[:, 3:]]
        device = batch.times.device
        return Visits(
            padded(of_stops, device),
            torch.as_tensor(np.concatenate(of_visits)[order], device=device),
            torch.as_tensor(index_table[order, 1], device=device),
            torch.as_tensor(index_table[order, 2:], device=device),
            torch.as_tensor(ask_table, device=device),
            np.unique(index_table[:, 0], return_counts=True)[1].tolist(),
            slots,
        )

    def _of(self, case: Case) -> tuple[Lanes, Floats, Floats]:
        """The lanes, with the features of their stops and of their visits."""
        if case not in self._known:
            lanes = lanes_of(case)
            if self.physical:
                self._known[case] = lanes, *impulses_of(case, lanes)
            else:
                sides = np.arange(lanes.parties.size, dtype=float)[:, None] % 2
                age = np.log1p((lanes.stop - lanes.first) // 2)
                self._known[case] = lanes, sides, np.column_stack([age, lanes.through])
        return self._known[case]


def _asks_about(lanes: Lanes, count: int, rows: Ints, targets: int, visits: int) -> Ints:
    """The asks about some of ``count`` targets, numbered after the batch's so far."""
    numbers = np.full(count, -1)
    numbers[rows] = targets + np.arange(len(rows))
    asks = lanes.asks[numbers[lanes.asks[:, 0]] >= 0]
    asks[:, 0] = numbers[asks[:, 0]]
    asks[:, 3:] += visits * (asks[:, 3:] >= 0)
    return asks
