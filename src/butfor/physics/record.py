"""What happened, step by step, whether it was simulated or observed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats, Points
from butfor.core.things import Thing
from butfor.core.tracks import Tracks

ANGLE, SPIN = 0, 5
CENTRE, VELOCITY = slice(1, 3), slice(3, 5)


class Contact(NamedTuple):
    """Two things that touch over a range of steps, both ends included."""

    hit: int
    """The first step whose state shows the contact."""
    last: int
    body: int
    other: int
    """A higher body's index, or ``~index`` of a fixed part."""
    first: int
    """The first step that a replay must simulate to redo it: earlier than ``hit`` where the
    moments before were not clearly seen."""


class Push(NamedTuple):
    """Steps over which something outside the scene, such as a hand, moves a body."""

    first: int
    last: int
    body: int


@dataclass(frozen=True, eq=False)
class Record:
    times: Floats
    """(steps,) seconds as the user knows them. Steps are even in the scene's own time."""
    states: Floats
    """(steps, bodies, 6): angle, x, y, vx, vy, spin; NaN where a body is absent."""
    contacts: tuple[Contact, ...]
    """Every contact, resting ones too, in order."""
    pushes: tuple[Push, ...] = ()

    @property
    def centres(self) -> Points:
        """(steps, bodies)"""
        return centres_of(self.states)

    @property
    def velocities(self) -> Points:
        """(steps, bodies)"""
        return self.states[..., VELOCITY].view(np.complex128)[..., 0]

    def cut(self, first: int, stop: int) -> Record:
        """Some steps, numbered anew."""
        contacts = (
            c._replace(
                hit=max(c.hit - first, 1),
                last=min(c.last, stop - 1) - first,
                first=max(c.first - first, 1),
            )
            for c in self.contacts
            if c.last > first and c.hit < stop
        )
        pushes = (
            Push(p.first - first, p.last - first, p.body)
            for p in self.pushes
            if first < p.first and p.last < stop
        )
        return Record(
            self.times[first:stop], self.states[first:stop], tuple(contacts), tuple(pushes)
        )

    def step_near(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def time_at(self, step: float) -> float:
        whole = min(max(int(step), 0), len(self.times) - 2)
        return float(
            self.times[whole] + (step - whole) * (self.times[whole + 1] - self.times[whole])
        )

    def tracks(
        self, things: tuple[Thing, ...], size: tuple[float, float], every: int = 1
    ) -> Tracks:
        """What a perfect tracker would report from every ``every``-th step."""
        centres, angles = self.centres[::every].copy(), self.states[::every, :, ANGLE]
        return Tracks(things, self.times[::every], centres, angles, np.ones(centres.shape), size)


def centres_of(states: Floats) -> Points:
    return states[..., CENTRE].view(np.complex128)[..., 0]


def joined(contacts: Iterable[Contact], gap: int = 1) -> tuple[Contact, ...]:
    """``contacts`` in order, with those of one pair that are at most ``gap`` steps apart as one."""
    whole: list[Contact] = []
    latest: dict[tuple[int, int], int] = {}
    for contact in sorted(contacts):
        index = latest.get((contact.body, contact.other))
        if index is not None and contact.hit - whole[index].last <= gap:
            hit, last, *rest = whole[index]
            whole[index] = Contact(hit, max(contact.last, last), *rest)
        else:
            latest[contact.body, contact.other] = len(whole)
            whole.append(contact)
    return tuple(sorted(whole))
