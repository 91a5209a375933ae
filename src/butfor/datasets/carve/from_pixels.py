"""Scoring the twin, which is given a video and a target, and nothing else of the dataset.

The true scene serves only to say which seen thing, and so which seen event, is which true one.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from butfor.causes.butfor import Effect, effect_of
from butfor.causes.changes import counterparts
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
    seen = shot.episode.timeline if shot else ()
    pairs = matched(case.events, scene, shot) if shot else []
    if shot and shot.ensemble:
        names = [thing.name for thing in shot.episode.cast.things]
        graph, replays = EventGraph(seen, names), Replays(shot.episode, shot.ensemble)
        true_of, seen_of = {s.id: t for t, s in pairs}, {t.id: s for t, s in pairs}
        asked = {
            row: seen_of[place + 1]
            for row, place in enumerate(case.targets.tolist())
            if place + 1 in seen_of
        }
        true_names = _true_names(scene, shot)
        for row, event in asked.items():
            if true_names[event.main] != true_of[event.id].main:
                asked[row] = replace(event, main=event.partner or "", partner=event.main)
        worlds = {
            row: ReplayWorld(replays, target_of(event, shot.episode))
            for row, event in asked.items()
        }
        sure[list(asked)] = True
        for body, name in enumerate(names):  # so that an object's replays serve all targets
            replays.forget()
            for row, event in asked.items():
                if name == event.main:
                    continue
                effect = Effect(frozenset({body}), ())
                if name != event.partner:
                    effect = effect_of(worlds[row], effect.without)
                chance = effect.probability if effect.trials else 1.0
                sure[row] &= max(chance, 1 - chance) >= SURE and not (
                    effect.trials and effect.problem
                )
                if chance > 1 - SURE and (
                    trigger := trigger_of(worlds[row], graph, event, name, effect)
                ):
                    place = _place(true_of.get(trigger.id), case, row)
                    scores[row, place] = max(scores[row, place], chance)
    found = sum(abs(true.start - ours.start) <= SAME_MOMENT for true, ours in pairs)
    right = (chosen(scores) == case.truth).all(axis=1)
    sums = [
        (2 * found, len(case.events) + len(seen)),
        (sure.sum(), len(sure)),
        ((sure & right).sum(), sure.sum()),
    ]
    return Judged(scores, sums)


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
