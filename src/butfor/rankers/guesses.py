"""A ranker's scores as an answer to "why?"."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from butfor.core.answers import Cause
from butfor.core.arrays import Floats
from butfor.rankers.cases import Case
from butfor.rankers.metrics import chosen

SUREST = 0.99


def guessed_causes(case: Case, scores: Floats) -> Iterator[Cause]:
    """For a case with one target, the likeliest first."""
    target, graph = case.events[case.targets[0]], case.graph
    places = np.flatnonzero(chosen(scores))
    for place in sorted(places.tolist(), key=lambda place: -scores[0, place]):
        event = case.events[place]
        parties = [
            name
            for name in (event.main, event.partner)
            if name in case.objects and name != target.main
        ]
        # Where it is the trigger of only one of its two objects, the other was already in play.
        objects = [name for name in parties if graph.trigger(name, target) is event] or parties
        chain = graph.path(event, target) or [event.id]
        probability = min(round(float(scores[0, place]), 3), SUREST)
        # Two objects in one entry would say that only removing both matters.
        entries: list[tuple[str, ...]] = [(name,) for name in objects if name]
        for entry in entries or [()]:
            yield Cause(entry, "caused", probability, event.id, tuple(chain), 0, 0)
