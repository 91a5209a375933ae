"""A counterfactual: each object follows its record until something influences it.

Running a scene again without an object is not enough. An engine's rounding depends on what else
is in the space, so objects that the removed one never influenced drift, and look like effects.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.shapes import gap
from butfor.core.things import Zone
from butfor.physics.engine import Engine
from butfor.physics.record import ANGLE, VELOCITY, Contact, Record, centres_of, joined
from butfor.physics.scene import Scene

FIRST_STRETCH = 128  # steps simulated before looking for touches; doubled while there are none
IN_REACH = 1.0  # radii from its recorded place within which a push still finds its object
FAR = 1e9  # where what has dropped is kept

HandOver = Callable[[int, int], Floats]
"""The state, given a step and a body, from which the engine takes that body over."""


class Replay(NamedTuple):
    record: Record
    handovers: dict[int, int]
    """The first simulated step of each body that left its record."""


def replay(
    scene: Scene,
    record: Record,
    without: Mapping[int, int],
    *,
    handovers: Mapping[int, int] | None = None,
    state_at: HandOver | None = None,
) -> Replay:
    """What follows when each body in ``without`` is gone from the given step on.

    ``handovers`` makes the engine take bodies over at given steps though nothing influenced them,
    as a control does. The indices after the bodies' stand for the record's pushes.
    """
    states, end, count = record.states.copy(), len(record.states), len(scene.bodies)
    pushes = [push for index, push in enumerate(record.pushes, count) if index not in without]
    unpushed = {push.body: push.first for push in reversed(record.pushes) if push not in pushes}
    handovers = _earliest(handovers or {}, unpushed)
    without = {body: step for body, step in without.items() if body < count}
    pockets = [zone for zone in scene.zones if zone.swallows]
    for body, step in without.items():
        states[step:, body] = np.nan
    meetings = [contact for contact in record.contacts if contact.other >= 0]
    strayed = dict(without)  # the step from which a body no longer follows its record
    woken: dict[int, int] = {}
    taken: dict[int, Floats] = {}
    simulated: list[Contact] = []
    potted: set[int] = set()
    due = _due(meetings, strayed, handovers)
    step = min(due.values(), default=end)
    engine = Engine(scene) if step < end else None
    while engine and step < end:
        while waking := sorted(body for body, when in due.items() if when <= step):
            for body in waking:
                strayed[body] = woken[body] = step
                known = step - 1
                if math.isnan(record.states[known, body, 0]):  # it is just coming in, or has gone
                    there = np.flatnonzero(~np.isnan(record.states[:, body, 0]))
                    known = int(there[np.abs(there - known).argmin()])
                state = state_at(known, body) if state_at else record.states[known, body]
                engine.add(body, state.tolist())
                taken[body] = state
            due = _due(meetings, strayed, handovers)  # wakes the whole touching group
        awake = list(woken)
        asleep = [
            b for b in range(len(scene.bodies)) if b not in woken and without.get(b, end) > step
        ]
        for push in [
            push for push in pushes if push.body in woken and push.first <= step <= push.last
        ]:
            last = taken[push.body] if woken[push.body] == step else states[step - 1, push.body]
            missed = abs(centres_of(last) - centres_of(record.states[step - 1, push.body]))
            if missed < IN_REACH * scene.things[push.body].shape.girth:
                state = (
                    state_at(step, push.body)
                    if state_at and step == push.last
                    else record.states[step, push.body]
                )
                engine.place(awake.index(push.body), state.tolist())
            else:
                pushes.remove(push)
        coming = (
            max(push.first, step + 1) for push in pushes if push.body in woken and push.last > step
        )
        stop, stretch = min([end, *due.values(), *coming]), FIRST_STRETCH
        while step < stop:
            steps = min(stretch, stop - step) if asleep or pockets else stop - step
            moved, contacts = engine.run(step, steps)
            moved[:, [body in potted for body in awake]] = np.nan
            steps, touched = _first_touch(scene, awake, moved, asleep, states[step : step + steps])
            if dropping := _first_drop(pockets, moved[:steps]):
                steps, touched = dropping[0] + 1, []
                potted.add(awake[dropping[1]])
            states[step : step + steps, awake] = moved[:steps]
            step, stretch = step + steps, stretch * 2
            if touched or dropping:
                stop = step
                due |= dict.fromkeys(touched, stop)
                engine.rewind(
                    [
                        [0, -FAR * (b + 1), -FAR, 0, 0, 0]
                        if b in potted
                        else (taken[b] if woken[b] == step else states[step - 1, b]).tolist()
                        for b in awake
                    ]
                )
                contacts = [
                    c._replace(last=min(c.last, step - 1)) for c in contacts if c.hit < step
                ]
            simulated += contacts
    kept = []
    for contact in record.contacts:
        cut = min(strayed.get(contact.body, end), strayed.get(contact.other, end))
        if contact.hit < cut:
            kept.append(contact if contact.last < cut else contact._replace(last=cut - 1))
    made = tuple(push for push in pushes if push.first < without.get(push.body, end))
    return Replay(Record(record.times, states, joined(kept + simulated), made), woken)


def _earliest(ours: Mapping[int, int], theirs: Mapping[int, int]) -> dict[int, int]:
    return {body: min(step, ours.get(body, step)) for body, step in {**ours, **theirs}.items()}


def _first_drop(pockets: list[Zone], moved: Floats) -> tuple[int, int] | None:
    """The step and the column at which a body first moves within a pocket."""
    if not pockets or not len(moved):
        return None
    centres = centres_of(moved)
    x, y = centres.real[..., None], centres.imag[..., None]
    left, top, right, bottom = np.array([(p.left, p.top, p.right, p.bottom) for p in pockets]).T
    inside = ((x >= left) & (x <= right) & (y >= top) & (y <= bottom)).any(axis=2)
    found = np.argwhere(inside & (np.abs(moved[..., VELOCITY]).sum(axis=2) > 1e-6))
    return (int(found[0, 0]), int(found[0, 1])) if len(found) else None


def _due(
    meetings: list[Contact], strayed: Mapping[int, int], handovers: Mapping[int, int]
) -> dict[int, int]:
    """For each body still on its record, the step at which it would meet one that is not."""
    due = {body: step for body, step in handovers.items() if body not in strayed}
    for contact in meetings:
        for gone, body in ((contact.body, contact.other), (contact.other, contact.body)):
            if gone in strayed and body not in strayed and contact.last >= strayed[gone]:
                step = max(contact.first, strayed[gone], 1)
                due[body] = min(step, due.get(body, step))
    return due


def _first_touch(
    scene: Scene, awake: list[int], moved: Floats, asleep: list[int], recorded: Floats
) -> tuple[int, list[int]]:
    """How many steps pass before a simulated body touches a recorded one, and which it touches."""
    if not asleep:
        return len(moved), []
    shapes = [body.thing.shape for body in scene.bodies]
    reach = np.array([shape.reach for shape in shapes])
    ours, theirs = centres_of(moved), centres_of(recorded)
    near = np.abs(ours[:, :, None] - theirs[:, None, asleep]) < reach[awake, None] + reach[asleep]
    touches = []
    for column, index in np.argwhere(near.any(axis=0)).tolist():
        steps, body = np.flatnonzero(near[:, column, index]), asleep[index]
        one, other = shapes[awake[column]], shapes[body]
        if not (one.is_disc and other.is_disc):
            corners = one.placed(ours[steps, column], moved[steps, column, ANGLE])
            others = other.placed(theirs[steps, body], recorded[steps, body, ANGLE])
            steps = steps[gap(one, corners, other, others) < 0]
        if len(steps):
            touches.append((int(steps[0]), body))
    first = min(touches, default=(len(moved), 0))[0]
    return first, [body for step, body in touches if step == first]
