"""The event with which a cause made its difference, and the chain from there to the target."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.causes.butfor import Effect
from butfor.causes.chains import chain_from, meetings_of
from butfor.causes.changes import changes_of
from butfor.causes.replays import ReplayWorld
from butfor.causes.targets import Target
from butfor.core.events import PUSH, Event

TRIGGER_RUNS = 5


def decisive_meeting(world: ReplayWorld, effect: Effect, meetings: list[Event]) -> Event | None:
    """The first of a cause's ``meetings`` after which taking it away comes too late."""
    runs = [run for run, trial in enumerate(effect.trials) if trial.faithful][:TRIGGER_RUNS]
    for meeting in meetings[:-1]:
        step = int(np.searchsorted(world.episode.record.times, meeting.parted)) + 1
        trials = [world.judge(world.arms(dict.fromkeys(effect.without, step), run)) for run in runs]
        if 2 * sum(trial.changed for trial in trials) < len(trials):
            return meeting
    return meetings[-1] if meetings else None


def story(
    world: ReplayWorld, target: Target, effect: Effect, events: list[Event]
) -> tuple[Event | None, list[Event]]:
    """A cause's trigger and chain. Prevented events that the chain needs are added to
    ``events``."""
    episode = world.episode
    timeline, objects = episode.timeline, {thing.name for thing in episode.cast.things}
    gone = [episode.cast.name(body) for body in effect.without]
    goals = {episode.cast.name(target.main), *target.partners} & objects
    happened = target.event_in(episode) if world.seen is not None else None
    ending = [happened] if happened else []
    meetings = sorted(
        {e for name in gone for e in meetings_of(timeline, name, objects)}, key=lambda e: e.id
    )
    if (index := min(effect.without) - len(objects)) >= 0:
        meetings = [[e for e in timeline if e.kind == PUSH][index]]
    if world.seen is not None:
        # Algorithm 1: its first contact from which a path leads to the target.
        for meeting in meetings:
            if chain := chain_from(timeline, meeting, goals, world.seen, objects):
                return meeting, list(dict.fromkeys(chain + ending))

    meetings = [
        meeting for meeting in meetings if world.seen is None or meeting.start <= world.seen
    ]
    trigger = decisive_meeting(world, effect, meetings)
    gained = [change.event for change in changes_of(world, effect)[1]]
    instead = next((event for event in gained if target.fits(event, episode.cast)), None)
    until = world.seen if world.seen is not None else instead.start if instead else episode.end
    path = chain_from(timeline, trigger, goals, until, objects) if trigger else None
    if path and world.seen is None:  # what befell the object once it was turned aside is no reason
        path = path[: 1 + next(i for i, e in enumerate(path) if goals & {e.main, e.partner})]
    kept_away = (
        []
        if path
        else [
            e
            for e in gained
            if e.start < until and goals & {e.main, e.partner} and e.partner in objects
        ]
    )
    chain = list(path or ([trigger] if trigger else []))
    for event in kept_away + ([instead] if instead and not happened else []):
        events.append(replace(event, id=events[-1].id + 1 if events else 1, prevented=True))
        chain.append(events[-1])
    return trigger, chain + ending
