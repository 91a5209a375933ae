"""Section 3.2.2: the but-for test, with an anticipation model as its world."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.causes.butfor import Removal, Trial, effect_of
from butfor.core.arrays import Flags, Ints
from butfor.datasets.epic.sequences import PAST, Oracle, Sequences, foresees

NONE, UNFORESEEN = -1, -2


class Anticipations:
    """Many targets' worlds. Each removal is put to the oracle once, for all that are still open."""

    def __init__(self, oracle: Oracle, sequences: Sequences, targets: Ints) -> None:
        self.oracle, self.sequences, self.targets = oracle, sequences, targets
        self.open = np.arange(len(targets))
        self._known: dict[Removal, Flags] = {}

    def foreseen(self, without: Removal) -> Flags:
        if without not in self._known:
            asked, found = self.targets[self.open], np.zeros(len(self.targets), bool)
            pasts = self.sequences.pasts(asked)
            masked = np.broadcast_to(np.isin(range(PAST), list(without)), pasts.rows.shape)
            found[self.open] = foresees(self.oracle, replace(pasts, masked=masked), asked)
            self._known[without] = found
        return self._known[without]


class AnticipationWorld:
    """One target's. The control masks nothing, and is faithful if the oracle foresees it."""

    def __init__(self, shared: Anticipations, index: int) -> None:
        self.shared, self.index = shared, index

    def trial(self, without: Removal, run: int) -> Trial:
        faithful = self.shared.foreseen(frozenset())[self.index]
        return Trial(bool(faithful), not self.shared.foreseen(without)[self.index])


def triggers_of(oracle: Oracle, sequences: Sequences, targets: Ints) -> Ints:
    """For targets with a whole past: the place in it of the first event without which the oracle
    misses the target; ``NONE`` if it never does, and ``UNFORESEEN`` if it does with all of them."""
    shared, found = Anticipations(oracle, sequences, targets), np.full(len(targets), UNFORESEEN)
    if len(targets):
        found[shared.foreseen(frozenset())] = NONE
    for place in range(PAST):
        shared.open, without = np.flatnonzero(found == NONE), frozenset({place})
        for index in shared.open.tolist():
            # The oracle has no chance in it, so one run settles a removal.
            if effect_of(AnticipationWorld(shared, index), without, (1,)).changed:
                found[index] = place
    return found
