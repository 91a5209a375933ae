"""Cases as padded tensors, in batches of like length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from butfor.core.arrays import Ints
from butfor.rankers.cases import Case

MOST_CELLS = 500_000  # timelines times their length squared, which bounds a batch's memory


class Example(NamedTuple):
    """One pass over a timeline, as far as the last of some of its targets."""

    case: Case
    rows: Ints
    """Which of the case's targets, rising."""
    length: int

    @classmethod
    def of(cls, case: Case, rows: Ints) -> Example:
        return cls(case, rows, int(case.targets[rows[-1]]) + 1)


@dataclass(frozen=True)
class Batch:
    """B timelines of up to N events, with T targets among them."""

    examples: Sequence[Example]
    times: Tensor  # (B, N, 2)
    timeline: Tensor  # (T,) the one that each target is in
    place: Tensor  # (T,)

    @classmethod
    def of(cls, examples: Sequence[Example], device: torch.device) -> Batch:
        places = [example.case.targets[example.rows] for example in examples]
        timeline = np.repeat(np.arange(len(examples)), list(map(len, places)))
        # From the timeline's start, since float32 would blur a clock time.
        times = [e.case.times[: e.length] - e.case.times[0, 0] for e in examples]
        indices = torch.from_numpy(np.stack([timeline, np.concatenate(places)])).to(device)
        return cls(examples, padded(times, device), indices[0], indices[1])

    @property
    def candidates(self) -> Tensor:
        """(T, N)"""
        return torch.arange(self.times.shape[1], device=self.place.device) < self.place[:, None]

    def truth(self) -> Tensor:
        """(T, N)"""
        rows = [example.case.truth[example.rows, : example.length].T for example in self.examples]
        found = np.zeros((self.times.shape[1], len(self.place)), np.float32)
        for row, end in zip(rows, np.cumsum([row.shape[1] for row in rows]), strict=True):
            found[: len(row), end - row.shape[1] : end] = row
        return torch.from_numpy(found.T).to(self.place.device)


def padded(
    arrays: Sequence[NDArray[np.generic]], device: torch.device, dtype: type = np.float32
) -> Tensor:
    """Arrays side by side, each filled up with zeros along every axis."""
    whole: NDArray[np.generic] = np.zeros(
        (len(arrays), *map(max, zip(*(a.shape for a in arrays), strict=True))), dtype
    )
    for index, array in enumerate(arrays):
        whole[index][tuple(map(slice, array.shape))] = array
    return torch.from_numpy(whole).to(device)


def plan(
    cases: Sequence[Case],
    size: int,
    one_pass: bool,
    chance: np.random.Generator,
    sample: int | None = None,
) -> list[list[Example]]:
    """Batches of about ``size`` targets in random order, with at most ``sample`` from each case.

    With ``one_pass`` a case's targets stay together; otherwise each is an example of its own.
    """
    examples = []
    for case in cases:
        rows = np.arange(len(case.targets))
        if sample and sample < len(rows):
            rows = np.sort(chance.permutation(rows)[:sample])
        examples += [Example.of(case, part) for part in (rows[None] if one_pass else rows[:, None])]
    batches: list[list[Example]] = []
    targets = size
    for index in np.argsort([e.length for e in examples] + chance.random(len(examples))):
        example = examples[index]
        if targets >= size or (len(batches[-1]) + 1) * example.length**2 > MOST_CELLS:
            batches.append([])
            targets = 0
        batches[-1].append(example)
        targets += len(example.rows)
    return [batches[index] for index in chance.permutation(len(batches))]
