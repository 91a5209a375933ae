"""Made-up cases for rankers."""

import numpy as np

from butfor.core.events import Event
from butfor.rankers.cases import Case
from butfor.rankers.features import WIDTH


def case_of(meetings, triggers, objects="abcd", id=0):
    """From (main, partner) pairs a second apart, and each target's triggers, by id."""
    events = tuple(
        Event(at, at, at + 1, "collision", main, partner, (0, 0), at)
        for at, (main, partner) in enumerate(meetings, 1)
    )
    truth = np.array([[event.id in ids for event in events] for ids in triggers.values()])
    features = np.zeros((len(events), WIDTH), np.float32)
    return Case(id, events, tuple(objects), np.array(list(triggers)) - 1, truth, features)


def random_case(seed, count=None, objects="abcd", width=WIDTH):
    """Times lie on a coarse grid, so that starts and ends often coincide."""
    chance = np.random.default_rng(seed)
    count = count or int(chance.integers(2, 14))
    starts = chance.integers(0, 6, count)
    times = sorted(
        zip(starts.tolist(), (starts + chance.integers(1, 5, count)).tolist(), strict=True)
    )
    events = []
    for id, (start, end) in enumerate(times, 1):
        main = str(chance.choice(list(objects))) if objects else f"step {id}"
        partner = str(chance.choice([*(name for name in objects if name != main), "wall"]))
        events.append(Event(id, start / 2, end / 2, "collision", main, partner, (0, 0), start / 2))
    targets = np.unique(chance.integers(1, count, count))
    truth = (chance.random((len(targets), count)) < 0.2) & (np.arange(count) < targets[:, None])
    truth[np.arange(len(targets)), chance.integers(targets)] = True
    features = chance.normal(size=(count, width)).astype(np.float32)
    return Case(seed, tuple(events), tuple(objects), targets, truth, features)
