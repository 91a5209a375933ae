"""What the features of objects say about blows: at each stop, and along each lane.

Sizes span decades, from a graze to a crash, so vectors are given by their roots and lengths by
their logarithms. The first columns are those that change sign in a mirror.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from butfor.core.arrays import Floats, Points, as_points
from butfor.rankers.cases import Case
from butfor.rankers.features import COLOURS, LOOKS, MOMENTS, PARTY
from butfor.rankers.lanes import Lanes

VIEW = 50  # units of length across the view, as in CARVE
FALL = 15j  # CARVE's gravity
BLOW = 2 / 60  # seconds between the moments before and after
STOP_COLUMNS, STOP_MIRRORED = 46, 10
VISIT_COLUMNS, VISIT_MIRRORED = 31, 8
_LEFT, _RIGHT = LOOKS.index("left wall"), LOOKS.index("right wall")
_PLAIN = [at for at, look in enumerate(LOOKS) if look not in COLOURS and "wall" not in look]


def impulses_of(case: Case, lanes: Lanes) -> tuple[Floats, Floats]:
    """(stops, ``STOP_COLUMNS``) and (visits, ``VISIT_COLUMNS``). None depends on what follows the
    blow."""
    stops = 2 * len(lanes.parties)
    features, time = case.features[: stops // 2], case.times[: stops // 2, 0].repeat(2)
    rows = features[:, : 2 * PARTY].reshape(stops, PARTY)
    motion = VIEW * as_points(rows[:, : -len(LOOKS)].reshape(stops, len(MOMENTS), 2, 2))
    at, before, after = motion[:, 0, 0], motion[:, 0, 1], motion[:, 1, 1]
    looks, party = rows[:, -len(LOOKS) :], lanes.parties.ravel()
    at, moves = at - VIEW * (0.5 + 0.5j), party >= 0
    other, blow = np.arange(stops) ^ 1, after - before - FALL * BLOW * moves

    last, rank, again = _history(case, party.tolist())
    fresh = last == np.arange(stops)
    since = np.where(fresh, time, time - time[last]) * moves
    gained, travel = (before - after[last]) * ~fresh, at - at[last]
    closing = before[other] - before
    of_stops = _columns(
        [at / 12, before / 10, after / 10, (at[other] - at) / 3]
        + [_root(v) for v in (2 * blow, before, closing, gained, travel)],
        [looks[:, _LEFT] - looks[:, _RIGHT]],
        [_log(v) for v in (blow, before, after, closing, travel, gained - FALL * since)]
        + [_log(3 * span) for span in (since, time - time[again])]
        + [since / 2, time / 3 - 1, (again == last) * 1.0 - 2 * fresh, other & 1]
        + [
            looks[:, _LEFT] + looks[:, _RIGHT],
            *looks[:, _PLAIN].T,
            *features[:, 2 * PARTY :].repeat(2, 0).T,
        ],
    )

    # Where the party would be had it never been reached: at rest, drifting, or falling.
    stop, first = lanes.stop, lanes.first
    age, still = time[stop] - time[first], at[first] - at[stop]
    drift = at[first] + before[first] * age
    ghosts = [_in_view(drift + pull * age**2 / 2) - at[stop] for pull in (0, FALL)]
    # The blows that it has had from the lane's own object, and from all that the lane has reached.
    direct = party[other[stop]] == lanes.lane
    pushes = []
    for struck in (direct, lanes.through):
        push, moment = (_so_far(lanes, struck * blow[stop] * weight) for weight in (1, time[stop]))
        pushes += [push, push * time[stop] - moment]
    vectors = [still, *ghosts, *pushes]
    of_visits = _columns(
        [_root(v) for v in (*vectors, before[first] - before[stop])],
        [],
        [_log(v) for v in (*vectors, blow[first], 3 * age)]
        + [age / 3, np.log1p(rank[stop] - rank[first]), first == stop, direct, lanes.through]
        + [again[stop] // 2 < first // 2],
    )
    return of_stops, of_visits


def _history(case: Case, parties: list[int]) -> Any:
    """For each stop: its party's previous stop, or itself; how many that party has had; and the
    previous stop of the same two things, or itself."""
    latest: dict[object, int] = {}
    found: list[tuple[int, int, int]] = []
    for stop, party in enumerate(parties):
        key = (party, case.events[stop // 2].key)
        last = latest.get(party, stop) if party >= 0 else stop
        found.append((last, found[last][1] + 1 if last < stop else 0, latest.get(key, stop)))
        latest[party] = latest[key] = stop
    return np.array(found).T


def _so_far(lanes: Lanes, values: Any) -> Points:
    """For each visit, the sum over the same lane's earlier visits to the same party."""
    order = np.argsort(lanes.slots[:, 0], kind="stable")
    sums, slots = np.cumsum(values[order]) - values[order], lanes.slots[order, 0]
    return np.asarray((sums - sums[np.searchsorted(slots, slots)])[np.argsort(order)])


def _in_view(points: Any) -> Points:
    edge = 0.47 * VIEW
    return np.asarray(points.real.clip(-edge, edge) + 1j * points.imag.clip(-edge, edge))


def _root(vectors: Points) -> Points:
    return np.asarray(vectors / np.sqrt(abs(vectors) + 0.1) / 3)


def _log(values: Any) -> Any:
    return np.log(abs(values) + 0.1) / 1.5


def _columns(vectors: list[Any], mirrored: list[Any], plain: list[Any]) -> Floats:
    columns = [*(v.real for v in vectors), *mirrored, *(v.imag for v in vectors), *plain]
    return np.ascontiguousarray(np.array(columns, np.float32).T)
