"""The but-for test: X caused Y if, but for X, Y would not have happened."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Protocol

ROUNDS = (24, 64, 128)  # runs; the next round is made only while the answer is unsettled
FEWEST_RUNS = 5  # with a faithful control
ENOUGH = 3 / 8  # of the last round: this many counted runs will do, even if they disagree
SETTLED = 0.1  # a share of runs this close to none or all needs no more of them
SHIFT = 0.25  # seconds by which a time must change to be hastened or delayed
DISTRUST = 0.25  # how far toward one half a probability moves when no control is faithful
MOST_PAIRS = 60
GLANCE = 6  # runs, of which one must change the outcome for a pair to be tested in full

Removal = frozenset[int]


class Trial(NamedTuple):
    """One run without something, and its control, which removes nothing."""

    faithful: bool
    """Whether the control reproduced what was seen."""
    changed: bool
    """Whether the target was lost, or gained if it had not happened."""
    delay: float | None = None
    """By how much later it came, if it came in both."""
    doubt: str | None = None
    """Why this run cannot be trusted."""
    involved: Removal = frozenset()
    """The other candidates that the removal made a difference to."""


class World(Protocol):
    """Anything that can say what happens when something is taken away."""

    def trial(self, without: Removal, run: int) -> Trial: ...


@dataclass(frozen=True)
class Effect:
    """What a removal does, over all its runs."""

    without: Removal
    trials: tuple[Trial, ...]

    @cached_property
    def counted(self) -> dict[int, Trial]:
        """By run, the trials with a faithful control and no doubt."""
        return {run: t for run, t in enumerate(self.trials) if t.faithful and not t.doubt}

    @property
    def changed(self) -> int:
        return sum(trial.changed for trial in self.counted.values())

    @property
    def probability(self) -> float:
        """That the removal changes the outcome."""
        return self.chance(self.changed)

    def chance(self, count: int) -> float:
        """The probability of what ``count`` of the counted runs show. A doubtful run is a toss of
        a coin, and failing controls move it further toward one half."""
        doubtful = sum(trial.doubt is not None for trial in self.trials)
        runs = len(self.counted) + doubtful
        share = (count + doubtful / 2 + 0.5) / (runs + 1)
        return round(share + (0.5 - share) * DISTRUST * (1 - runs / len(self.trials)), 3)

    @property
    def delays(self) -> list[float]:
        """The changes of time that are large enough to mention, in their usual direction."""
        delays = [trial.delay for trial in self.counted.values() if trial.delay is not None]
        sign = 1 if delays and statistics.median(delays) > 0 else -1
        return [delay for delay in delays if sign * delay > SHIFT]

    @property
    def involved(self) -> Removal:
        return frozenset().union(*(trial.involved for trial in self.trials))

    @property
    def problem(self) -> str | None:
        """Why no answer can be given."""
        doubts = Counter(trial.doubt for trial in self.trials if trial.doubt)
        if doubts.total() > len(self.counted):
            return doubts.most_common(1)[0][0]
        if len(self.counted) < FEWEST_RUNS:
            return (
                f"with nothing removed, only {len(self.counted)} of {len(self.trials)} "
                "replays reproduce "
                "what was seen, so the outcome hangs on details too fine to measure; ask "
                "about an earlier event"
            )
        return None


def effect_of(world: World, without: Removal, rounds: Sequence[int] = ROUNDS) -> Effect:
    """Runs are added in ``rounds`` while too few controls are faithful, or the runs disagree."""
    trials: list[Trial] = []
    for size in rounds:
        trials += [world.trial(without, run) for run in range(len(trials), size)]
        effect = Effect(without, tuple(trials))
        if size == rounds[-1]:
            break
        runs, changed = len(effect.counted), effect.changed
        agreed = 3 * runs >= 2 * rounds[0] and min(changed, runs - changed) <= SETTLED * runs
        hopeless = size >= ROUNDS[0] and runs < size / ROUNDS[0]
        if (
            agreed
            or hopeless
            or runs >= ENOUGH * rounds[-1]
            or 2 * sum(bool(t.doubt) for t in trials) > size
        ):
            break
    return effect


def effects_of(world: World, candidates: list[int]) -> list[Effect]:
    """The effect of each candidate alone, then of groups of which any one would have sufficed."""
    singles = [effect_of(world, frozenset({candidate})) for candidate in candidates]
    involved = {
        min(e.without): e.involved for e in singles if e.probability < 0.5 and not e.problem
    }
    # Two can matter together only if removing one of them changes something for a common third
    # party or for the other; candidates that influence nothing stay out of the way alone.
    linked = [
        frozenset(pair)
        for pair in combinations(involved, 2)
        if (involved[pair[0]] | {pair[0]}) & (involved[pair[1]] | {pair[1]})
    ]
    groups = [
        effect_of(world, pair)
        for pair in linked[:MOST_PAIRS]
        if any(world.trial(pair, run).changed for run in range(GLANCE))
    ]
    if len(involved) > 2 and all(effect.probability < 0.5 for effect in singles + groups):
        group = effect_of(world, frozenset(involved))
        for candidate in involved if group.probability >= 0.5 else ():
            smaller = effect_of(world, group.without - {candidate})
            group = smaller if smaller.probability >= 0.5 and not smaller.problem else group
        groups.append(group)
    return singles + groups
