"""CARVE's two sets of labels."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from butfor.causes.butfor import Effect, Removal, Trial, effect_of
from butfor.causes.chains import meetings_of
from butfor.causes.episode import Episode
from butfor.causes.graph import EventGraph
from butfor.causes.jitter import Jittered
from butfor.causes.replays import ON_TIME, Replays, ReplayWorld
from butfor.causes.targets import Target, target_of
from butfor.causes.timeline import LASTING, notable
from butfor.causes.triggers import decisive_meeting
from butfor.core.events import CONTACTS, Event, contact_key
from butfor.physics.engine import simulate
from butfor.physics.record import Record
from butfor.physics.replay import replay
from butfor.physics.scene import Scene

SAME_TIME = 0.5  # seconds, and
SAME_PLACE = 3.0  # units, within which a counterfactual's event is the target
RECURS = 0.8  # the share of jittered runs that a robust target is in
RECURRENCE_ROUNDS = (16, 36, 72)
SURE = 1.7  # standard errors from RECURS at which no more runs are needed
NECESSITY_ROUNDS = (6, 10, 16, 40)
NEEDED = 0.5  # the share of those runs that lose the target without a cause

Counterfactual = Callable[[Scene, Record, int], Record]
Meetings = dict[tuple[str, ...], list[int]]  # the steps at which each two things meet


class Label(NamedTuple):
    """One object without which a target does not happen."""

    target: int
    cause: str
    necessity: float
    trigger: int | None
    touching: bool
    """Whether a path in the event graph leads from the object to the target."""


def by_replay(scene: Scene, record: Record, gone: int) -> Record:
    return replay(scene, record, {gone: 0}).record


def by_full_rerun(
    scene: Scene, record: Record, gone: int, run: Callable[[Scene], Record] = simulate
) -> Record:
    """The paper's literal procedure: the whole scene again, the engine's drift included."""
    others = [body for body in range(len(scene.bodies)) if body != gone]
    states = np.full(record.states.shape, np.nan)
    if not others:
        return Record(record.times, states, ())
    rerun = run(replace(scene, bodies=tuple(scene.bodies[body] for body in others)))
    states[:, others] = rerun.states
    contacts = (
        c._replace(body=others[c.body], other=others[c.other] if c.other >= 0 else c.other)
        for c in rerun.contacts
    )
    return Record(record.times, states, tuple(contacts))


class OneRun:
    """The paper's world, for one target: a single run, with no jitter and so no need of a control.
    The target is kept if the same two things meet at about its time and place."""

    def __init__(
        self, runs: list[tuple[Record, Meetings]], target: Event, main: int, rate: float
    ) -> None:
        self.runs, self.target, self.main, self.rate = runs, target, main, rate
        self.key = target.key

    def trial(self, without: Removal, run: int) -> Trial:
        (gone,), target = without, self.target
        record, meetings = self.runs[gone]
        kept = any(
            abs(step / self.rate - target.start) <= SAME_TIME
            and abs(record.centres[step, self.main] - complex(*target.at)) <= SAME_PLACE
            for step in meetings.get(self.key, ())
        )
        return Trial(True, not kept)


def paper_labels(
    scene: Scene, episode: Episode, graph: EventGraph, counterfactual: Counterfactual = by_replay
) -> Iterator[Label]:
    """Section 3.2.1: every contact is a target, and one run decides what affects it."""
    cast, runs = episode.cast, []
    bodies = {thing.name: body for body, thing in enumerate(cast.things)}
    for gone in bodies.values():
        without, meetings = counterfactual(scene, episode.record, gone), Meetings()
        for contact in cast.meetings(without.contacts):
            key = contact_key(cast.name(contact.body), cast.name(contact.other))
            meetings.setdefault(key, []).append(contact.hit)
        runs.append((without, meetings))
    targets = [event for event in episode.timeline if event.kind in CONTACTS]
    worlds = [OneRun(runs, target, bodies[target.main], cast.rate) for target in targets]
    for name, gone in bodies.items():
        for world in worlds:
            if effect_of(world, frozenset({gone}), (1,)).changed:
                yield _label(graph, world.target, name, 1.0)


def _label(graph: EventGraph, target: Event, cause: str, necessity: float) -> Label:
    trigger = graph.trigger(cause, target)
    touching = trigger is not None or cause in (target.main, target.partner)
    return Label(target.id, cause, necessity, trigger.id if trigger else None, touching)


def robust_labels(
    scene: Scene, episode: Episode, graph: EventGraph, seed: int
) -> tuple[dict[int, float], list[Label]]:
    """Each notable event's recurrence under jitter, and the causes of those that recur."""
    jittered = Jittered(scene, seed, exact_first=False)
    replays = Replays(episode, jittered, paired=False)
    names = [thing.name for thing in episode.cast.things]
    targets = {event: target_of(event, episode) for event in notable(episode.timeline)}
    recurrence, labels = _recurrence(replays, jittered, targets), []
    for event, target in targets.items():
        if recurrence[event.id] < RECURS:
            continue
        world = ReplayWorld(replays, target)
        for body, name in enumerate(names):
            if name == event.partner:
                labels.append(_label(graph, event, name, 1.0))
            elif name != event.main:
                effect = effect_of(world, frozenset({body}), NECESSITY_ROUNDS)
                if effect.changed >= NEEDED * len(effect.counted) > 0:
                    label = _label(graph, event, name, effect.changed / len(effect.counted))
                    trigger = trigger_of(world, graph, event, name, effect)
                    label = label._replace(trigger=trigger.id if trigger else None)
                    labels.append(label)
    return recurrence, labels


def trigger_of(
    world: ReplayWorld, graph: EventGraph, target: Event, cause: str, effect: Effect
) -> Event | None:
    """By Algorithm 1 or, for a cause with no path to the target, the contact after which taking it
    away comes too late."""
    if (trigger := graph.trigger(cause, target)) or cause == target.partner:
        return trigger
    meetings = meetings_of(world.episode.timeline, cause, graph.chains)
    return decisive_meeting(world, effect, [m for m in meetings if m.id < target.id])


def _recurrence(
    replays: Replays, jittered: Jittered, targets: dict[Event, Target]
) -> dict[int, float]:
    """The share of jittered runs that each target is in, with more runs for those near
    ``RECURS``."""
    hits, runs = Counter[int](), 0
    shares: dict[int, float] = {}
    for size in RECURRENCE_ROUNDS:
        for run in range(runs, size) if targets else ():
            if runs:  # no replay will need these, so they stop once the last open target is decided
                until = max(event.start for event in targets) + ON_TIME + LASTING
                record = simulate(jittered.scene(run), until)
            else:
                record = replays.member(run).record
            for event, target in targets.items():
                time = target.time_in(record, replays.episode.cast)
                hits[event.id] += time is not None and abs(time - event.start) <= ON_TIME
        runs = size
        shares |= {event.id: hits[event.id] / runs for event in targets}
        margin = SURE * math.sqrt(RECURS * (1 - RECURS) / runs)
        targets = {
            e: t
            for e, t in targets.items()
            if abs(shares[e.id] - RECURS) < margin and shares[e.id] < 1
        }
    return shares
