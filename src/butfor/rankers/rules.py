"""Rankers that learn nothing: the floor under every score."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.events import Event
from butfor.rankers.cases import Case, Ranker

PICKED = 0.5  # a rule does not know how sure it is, so its picks only just count
ORDER = 1e-6  # by which one pick stands over the next

Picks = Callable[[Case, Event], list[Event]]
"""A target's triggers by some rule, the likeliest first."""


def rules(spare_main: bool) -> dict[str, Ranker]:
    """``spare_main`` is for labels in which a target's main object is never its cause."""
    return {
        "random": _random,
        "first-collision": partial(_by_picks, _first_collision),
        "first-meeting": partial(_by_picks, _first_meeting),
        "contact-walk": partial(_by_picks, partial(_contact_walk, spare_main)),
    }


def _random(cases: Sequence[Case]) -> list[Floats]:
    chance = np.random.default_rng(0)
    return [PICKED * chance.random(case.truth.shape) * case.candidates for case in cases]


def evenly(cases: Sequence[Case]) -> list[Floats]:
    """A tie of all candidates, which scores what a toss does on average."""
    return [PICKED / 2 * case.candidates for case in cases]


def by_position(back: int, cases: Sequence[Case]) -> list[Floats]:
    """The event that lies ``back`` places before the target."""
    return _by_picks(lambda case, to: list(case.events[: to.id - 1][-back:][:1]), cases)


def _first_collision(case: Case, target: Event) -> list[Event]:
    return next(([event] for event in case.events if event.kind == "collision"), [])


def _first_meeting(case: Case, target: Event) -> list[Event]:
    """The first collision of two moving objects. A slide begins with one."""
    meetings = (e for e in case.events if e.partner in case.objects and e.kind != "rest")
    return next(([event] for event in meetings), [])


def _contact_walk(spare_main: bool, case: Case, target: Event) -> list[Event]:
    """Algorithm 1, as if every object with a path to the target affected it. The target's own
    objects are the surest, and then the earliest."""
    found = [
        (name not in (target.main, target.partner), trigger.id)
        for name in case.objects
        if not (spare_main and name == target.main)
        and (trigger := case.graph.trigger(name, target))
    ]
    return [case.events[id - 1] for id in dict.fromkeys(id for _, id in sorted(found))]


def _by_picks(picks_of: Picks, cases: Sequence[Case]) -> list[Floats]:
    found: list[Floats] = []
    for case in cases:
        scores = np.zeros(case.truth.shape)
        for row, place in enumerate(case.targets.tolist()):
            for rank, event in enumerate(reversed(picks_of(case, case.events[place]))):
                scores[row, event.id - 1] = PICKED + ORDER * rank
        found.append(scores * case.candidates)
    return found


RULES = tuple(rules(False))
