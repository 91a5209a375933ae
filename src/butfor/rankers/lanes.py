"""The contact paths of a timeline: a lane for each thing that could be taken away.

A lane holds the stops that its removal could change. A stop is one moving party at one event,
numbered ``2 * place`` for the main object and one more for its partner.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Flags, Ints
from butfor.rankers.cases import Case

HORIZON = 128  # later events that a lane follows in a log, where nothing else ends it


class Lanes(NamedTuple):
    """V visits, each of a lane to a stop, and A asks, each of whether a lane matters to a
    target."""

    parties: Ints
    """(events, 2) each party's lane; -1 if it cannot move."""
    stop: Ints  # (V,)
    lane: Ints  # (V,)
    first: Ints
    """(V,) the stop at which the lane first reached this party."""
    through: Flags
    """(V,) whether the lane had reached the other party, or is its own."""
    depth: Ints
    """(V,) in the event graph: visits of one depth do not depend on each other."""
    slots: Ints
    """(V, 2) where the lane keeps its state for this party, and for the other."""
    asks: Ints
    """(A, 5) the target's row; the trigger's place; the lane's part in the target (1 main, 2
    partner, else 0); and its visits to the target's two stops, or -1."""


def lanes_of(case: Case) -> Lanes:
    length = int(case.targets[-1]) + 1
    if case.objects:
        lanes: dict[str | None, int] = {name: lane for lane, name in enumerate(case.objects)}
        parties = np.array(
            [(lanes[e.main], lanes.get(e.partner, -1)) for e in case.events[:length]]
        )
        count = len(lanes)
    else:  # each event of a log is a thing of its own, which meets the one who acts
        count = length + 1
        parties = np.column_stack([np.full(length, length), np.arange(length)])

    reached = np.full((count + 1, count), -1)  # by party and lane; the last row is what cannot move
    own = np.eye(count + 1, count, dtype=bool)
    first, known = np.full((length, 2, count), -1), np.zeros((length, 2, count), bool)
    depth, deepest = np.zeros(length, int), [0] * (count + 1)
    for place, pair in enumerate(parties.tolist()):
        known[place] = (reached[pair] >= 0) | own[pair]
        depth[place] = max(deepest[party] for party in pair)
        for side, party in enumerate(pair):
            if party >= 0:
                reached[party, known[place, 1 - side] & ~known[place, side]] = 2 * place + side
                first[place, side], deepest[party] = reached[party], depth[place] + 1
    if not case.objects:
        first[:, 1] = -1
        first[:, 0][np.tri(length, count, -HORIZON - 1, bool)] = -1

    places, sides, lane = np.nonzero(first >= 0)
    visit = np.full(first.shape, -1)
    visit[places, sides, lane] = np.arange(len(places))
    ends = np.column_stack([parties[places, sides], parties[places, 1 - sides]])
    slots = np.unique(lane[:, None] * (count + 1) + ends + 1, return_inverse=True)[1]

    triggers = _triggers(case, count)
    row, asked = np.nonzero(triggers >= 0)
    at = case.targets[row]
    part = (parties[at] == asked[:, None]) @ [1, 2]
    asks = np.column_stack([row, triggers[row, asked], part, visit[at, :, asked]])
    found = (2 * places + sides, lane, first[places, sides, lane], known[places, 1 - sides, lane])
    return Lanes(parties, *found, depth[places], slots.reshape(-1, 2), asks)


def _triggers(case: Case, count: int) -> Ints:
    """(targets, lanes) the place of the trigger if the lane matters, by Algorithm 1; else -1."""
    if not case.objects:
        back = case.targets[:, None] - np.arange(count)
        return np.where((back > 0) & (back <= HORIZON), np.arange(count), -1)
    found = [
        [case.graph.trigger(name, case.events[place]) for name in case.objects]
        for place in case.targets.tolist()
    ]
    return np.array([[event.id - 1 if event else -1 for event in row] for row in found])
