"""The events that a removal loses and gains, over an ensemble."""

from __future__ import annotations

import statistics
from collections import Counter
from dataclasses import replace

from butfor.causes.butfor import Effect
from butfor.causes.episode import OVERRUN
from butfor.causes.replays import ReplayWorld
from butfor.causes.timeline import timeline_of
from butfor.core.answers import Change
from butfor.core.events import ODDITIES, Event, Timeline

MOST_RUNS = 24


def counterparts(ours: Timeline, theirs: Timeline) -> list[tuple[Event, Event]]:
    """Like events of two timelines, paired off nearest in time first."""
    by_key: dict[tuple[str, ...], list[Event]] = {}
    for event in theirs:
        by_key.setdefault(event.key, []).append(event)
    offers = [(one, other) for one in ours for other in by_key.get(one.key, ())]
    pairs: dict[int, tuple[Event, Event]] = {}
    taken = set()
    for one, other in sorted(offers, key=lambda pair: abs(pair[0].start - pair[1].start)):
        if one.id not in pairs and other.id not in taken:
            pairs[one.id] = one, other
            taken.add(other.id)
    return list(pairs.values())


def unmatched(ours: Timeline, theirs: Timeline) -> tuple[list[Event], list[Event]]:
    """The events of each with no counterpart in the other."""
    pairs = counterparts(ours, theirs)
    left, right = ({pair[side].id for pair in pairs} for side in (0, 1))
    return [e for e in ours if e.id not in left], [e for e in theirs if e.id not in right]


def changes_of(world: ReplayWorld, effect: Effect) -> tuple[list[Change], list[Change]]:
    """What is likelier than not to be lost, and to be gained. An event counts as lost only in the
    runs whose control has it, and as gained only against the control."""
    episode = world.episode
    seen = tuple(event for event in episode.timeline if event.kind not in ODDITIES)
    gone = {episode.cast.name(body) for body in effect.without}
    runs = list(effect.counted)[:MOST_RUNS]
    reproduced, lost = Counter[int](), Counter[int]()
    gained: dict[tuple[object, ...], list[Event]] = {}
    for run in runs:
        without, control = (
            timeline_of(arm.record, episode.cast, episode.end + OVERRUN)
            for arm in world.arms(dict.fromkeys(effect.without, 0), run)
        )
        missing = {event.id for event in unmatched(seen, without)[0]}
        faithful = {event.id for event in seen} - {
            event.id for event in unmatched(seen, control)[0]
        }
        reproduced.update(faithful)
        lost.update(faithful & missing)
        count = Counter[tuple[str, ...]]()
        for event in unmatched(control, without)[1]:
            count[event.key] += 1
            gained.setdefault((event.key, count[event.key]), []).append(event)

    def chance(count: int, total: int) -> float:
        return round((count + 0.5) / (total + 1), 3)

    losses = [
        Change(
            event,
            1.0
            if gone & {event.main, event.partner}
            else chance(lost[event.id], reproduced[event.id]),
        )
        for event in seen
    ]
    gains = []
    for events in gained.values():
        start = statistics.median_low(event.start for event in events)
        typical = next(event for event in events if event.start == start)
        asked = world.target is not None and world.target.fits(typical, episode.cast)
        if 2 * len(events) > len(runs) and (start <= episode.end or asked):
            gains.append(Change(typical, chance(len(events), len(runs))))
    gains.sort(key=lambda change: change.event.start)
    numbered = [
        replace(c, event=replace(c.event, id=id))
        for id, c in enumerate(gains, max((e.id for e in episode.timeline), default=0) + 1)
    ]
    return [change for change in losses if change.probability > 0.5], numbered
