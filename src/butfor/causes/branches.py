"""A removal's replays, chosen to be shown."""

from __future__ import annotations

from typing import NamedTuple

from butfor.causes.butfor import Removal, effect_of
from butfor.causes.changes import changes_of
from butfor.causes.replays import ReplayWorld
from butfor.core.answers import Change
from butfor.physics.replay import Replay

SPREAD = 12  # replays whose paths are shown


class Branch(NamedTuple):
    without: Removal
    typical: Replay
    """One that ends as most do."""
    others: list[Replay]
    """Of either ending."""
    outcome: float | None
    """When the target happens in the typical one."""
    lost: list[Change]


def branch_of(world: ReplayWorld, without: Removal) -> Branch | None:
    """None where the replays cannot be trusted."""
    effect = effect_of(world, without)
    if effect.problem:
        return None
    changed = 2 * effect.changed >= len(effect.counted)
    first = next(run for run, trial in effect.counted.items() if trial.changed == changed)
    typical, *others = (
        world.arms(dict.fromkeys(without, 0), run).without
        for run in (first, *list(effect.counted)[:SPREAD])
    )
    lost, _ = changes_of(world, effect)
    return Branch(without, typical, others, world.time_in(typical.record), lost)
