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
from butfor.physics.engine import Engine
from butfor.physics.record import ANGLE, Contact, Record, centres_of, joined
from butfor.physics.scene import Scene

FIRST_STRETCH = 128  # steps simulated before looking for touches; doubled while there are none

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
    as a control does.
    """
    states, end = record.states.copy(), len(record.states)
    for body, step in without.items():
        states[step:, body] = np.nan
    meetings = [contact for contact in record.contacts if contact.other >= 0]
    strayed = dict(without)  # the step from which a body no longer follows its record
    woken: dict[int, int] = {}
    taken: dict[int, Floats] = {}
    simulated: list[Contact] = []
    due = _due(meetings, strayed, handovers or {})
    step = min(due.values(), default=end)
    engine = Engine(scene) if step < end else None
    while engine and step < end:
        while waking := sorted(body for body, when in due.items() if when <= step):
            for body in waking:
                strayed[body] = woken[body] = step
                known = step - 1
                while math.isnan(record.states[known, body, 0]):  # it has only just come in
                    known += 1
                state = state_at(known, body) if state_at else record.states[known, body]
                engine.add(body, state.tolist())
                taken[body] = state
            due = _due(meetings, strayed, handovers or {})  # wakes the whole touching group
        awake = list(woken)
        asleep = [
            b for b in range(len(scene.bodies)) if b not in woken and without.get(b, end) > step
        ]
        stop, stretch = min(due.values(), default=end), FIRST_STRETCH
        while step < stop:
            count = min(stretch, stop - step) if asleep else stop - step
            moved, contacts = engine.run(step, count)
            count, touched = _first_touch(scene, awake, moved, asleep, states[step : step + count])
            states[step : step + count, awake] = moved[:count]
            step, stretch = step + count, stretch * 2
            if touched:
                stop = step
                due |= dict.fromkeys(touched, stop)
                engine.rewind(
                    [
                        (taken[b] if woken[b] == step else states[step - 1, b]).tolist()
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
    return Replay(Record(record.times, states, joined(kept + simulated)), woken)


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
