"""Scoring the twin, which is given a video and a target, and nothing else of the dataset.

The true scene serves only to say which seen thing, and so which seen event, is which true one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from butfor.causes.butfor import effect_of
from butfor.causes.changes import counterparts
from butfor.causes.fallback import UNTESTED
from butfor.causes.graph import EventGraph
from butfor.causes.replays import Replays, ReplayWorld
from butfor.causes.targets import target_of
from butfor.core.arrays import Floats
from butfor.core.events import Event
from butfor.core.shapes import Shape, gap
from butfor.datasets.carve.labels import trigger_of
from butfor.physics.scene import Scene
from butfor.rankers.cases import Case
from butfor.rankers.metrics import chosen
from butfor.twin.shots import Shot

METRICS = ("event_f1", "sure", "right_when_sure")
SAME_MOMENT = 0.25  # seconds within which a seen event is a true one
SURE = 0.9


class Judged(NamedTuple):
    scores: Floats
    """(targets, events), as a ranker's."""
    sums: list[tuple[float, float]]
    """For each of ``METRICS``, its numerator and denominator."""


def judge(case: Case, scene: Scene, shot: Shot | None) -> Judged:
    """A target's answer is as sure as the least sure of its objects, and right only if it names
    every trigger and no other."""
    scores, sure = np.zeros(case.truth.shape), np.zeros(len(case.targets), bool)
    pairs = matched(case.events, scene, shot) if shot else []
    true_of, seen_of = {s.id: t for t, s in pairs}, {t.id: s for t, s in pairs}
    if shot:
        asked, names = {}, _true_names(scene, shot)
        for row, place in enumerate(case.targets.tolist()):
            if event := seen_of.get(place + 1):
                turned = names[event.main] != case.events[place].main
                asked[row] = (
                    replace(event, main=event.partner or "", partner=event.main)
                    if turned
                    else event
                )
        sure[list(asked)] = True
        for row, chance, trigger in _answers(shot, asked):
            sure[row] &= max(chance, 1 - chance) >= SURE
            if trigger:
                place = _place(true_of.get(trigger.id), case, row)
                scores[row, place] = max(scores[row, place], chance)
    found = sum(abs(true.start - ours.start) <= SAME_MOMENT for true, ours in pairs)
    events = len(case.events) + (len(shot.episode.timeline) if shot else 0)
    right = (chosen(scores) == case.truth).all(axis=1)
    return Judged(
        scores, [(2 * found, events), (sure.sum(), len(sure)), ((sure & right).sum(), sure.sum())]
    )


def _answers(shot: Shot, asked: dict[int, Event]) -> Iterator[tuple[int, float, Event | None]]:
    """For each target and each object: the probability that it is a cause, and its trigger. As in
    ``why``, the contacts decide where no twin fits."""
    episode, names = shot.episode, [thing.name for thing in shot.episode.cast.things]
    graph, replays = (
        EventGraph(episode.timeline, names),
        shot.ensemble and Replays(episode, shot.ensemble),
    )
    worlds = {
        row: ReplayWorld(replays, target_of(event, episode))
        for row, event in asked.items()
        if replays
    }
    for body, name in enumerate(names):  # so that an object's replays serve all targets
        for row, event in asked.items():
            if name == event.partner:
                yield row, 1.0, graph.trigger(name, event)
            elif name != event.main and not replays:
                yield row, UNTESTED, graph.trigger(name, event)
            elif name != event.main:
                effect = effect_of(worlds[row], frozenset({body}))
                chance = (
                    float(np.clip(effect.probability, 0.11, 0.89))
                    if effect.problem
                    else effect.probability
                )
                yield (
                    row,
                    chance,
                    trigger_of(worlds[row], graph, event, name, effect)
                    if chance > 1 - SURE
                    else None,
                )
        if replays:
            replays.forget()


def matched(events: tuple[Event, ...], scene: Scene, shot: Shot) -> list[tuple[Event, Event]]:
    """True events, each with the seen one of the same things that is nearest in time."""
    names, seen = _true_names(scene, shot), shot.episode.timeline
    renamed = tuple(
        replace(e, main=names[e.main], partner=names.get(e.partner or "")) for e in seen
    )
    return [(true, seen[ours.id - 1]) for true, ours in counterparts(events, renamed)]


def _place(trigger: Event | None, case: Case, row: int) -> int:
    """A trigger that is none of the candidates must count against the answer all the same."""
    if trigger and trigger.id <= case.targets[row]:
        return trigger.id - 1
    return int(np.flatnonzero(~case.truth[row])[0])


def _true_names(scene: Scene, shot: Shot) -> dict[str, str]:
    assert shot.tracks.size
    cast, unit = shot.episode.cast, scene.size[0] / shot.tracks.size[0]
    names = {}
    for thing, path in zip(cast.things, shot.tracks.centres.T * unit, strict=True):
        first = complex(path[np.isnan(path).argmin()])
        names[thing.name] = _nearest(
            first, ((b.thing.name, b.thing.shape.moved(b.at)) for b in scene.bodies)
        )
    for part in cast.fixed:
        corners = np.array(part.shape.corners) * unit
        middle = complex(
            corners.real.clip(0, scene.size[0]).mean(), corners.imag.clip(0, scene.size[1]).mean()
        )
        names[part.name] = _nearest(middle, ((true.name, true.shape) for true in scene.fixed))
    for zone in cast.zones:
        middle = complex(zone.left + zone.right, zone.top + zone.bottom) * unit / 2
        names[zone.name] = next((z.name for z in scene.zones if z.holds(np.array(middle))), "")
    return names


def _nearest(point: complex, named: Iterable[tuple[str, Shape]]) -> str:
    return min(named, key=lambda n: float(gap(Shape(), np.array([point]), n[1], n[1].placed(0j))))[
        0
    ]
