"""A record's contacts and zone entries as events, whether it was simulated or observed."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from butfor.core.arrays import Points
from butfor.core.events import CONTACTS, PUSH, Event, Timeline
from butfor.core.things import Fixed, Thing, Zone
from butfor.core.views import SQUARE_ON, View
from butfor.physics.record import Contact, Push, Record, joined

REJOIN = 0.12  # seconds; two things that touch again this soon never really parted
LASTING = 0.25  # seconds from which a contact is more than a knock
SETTLING = 0.15  # seconds at the start in which a lasting contact was there all along
NOTABLE_AFTER = 1.0  # seconds apart, after which a contact is news
REENTRY = 0.1  # radii by which a centre must leave a zone before it can enter again


@dataclass(frozen=True, eq=False)
class Cast:
    """Who and what a record's indices stand for."""

    things: Sequence[Thing]
    fixed: Sequence[Fixed]
    zones: Sequence[Zone]
    rate: float
    view: View = SQUARE_ON
    """An event's place is in this view's pixels."""
    pushes: Sequence[Push] = ()
    """Their indices follow the things'."""

    def name(self, index: int) -> str:
        if index >= len(self.things):
            return f"push on {self.name(self.pushes[index - len(self.things)].body)}"
        return self.things[index].name if index >= 0 else self.fixed[~index].name

    def indices(self, names: Iterable[str]) -> set[int]:
        return {index for name in names for index in self._indices[name]}

    @cached_property
    def _indices(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index in range(-len(self.fixed), len(self.things)):
            found.setdefault(self.name(index), []).append(index)
        return found

    def meetings(self, contacts: Iterable[Contact]) -> tuple[Contact, ...]:
        """``contacts`` as people count them: a rattle, or a slide over two parts of a wall, is
        one."""
        whole = (
            c
            if c.other >= 0
            else Contact(c.hit, c.last, c.body, self._indices[self.name(c.other)][-1], c.first)
            for c in contacts
        )
        return joined(whole, max(1, round(REJOIN * self.rate)))

    def was_there(self, contact: Contact) -> bool:
        """Whether the two were together from the start."""
        return (
            contact.hit < SETTLING * self.rate + 1
            and contact.last - contact.hit > LASTING * self.rate
        )

    def entries(self, record: Record, body: int, zone: Zone) -> list[float]:
        """The steps at which ``body`` enters, not counting a tremble on the zone's edge."""
        path = record.centres[:, body]
        steps = zone.entries(path)
        if zone.swallows:  # a ball may hang in the jaws, and drop later or never
            there = np.flatnonzero(~np.isnan(path))
            gone = len(there) and there[-1] < len(path) - 1 and zone.holds(path[there[-1]])
            return [max([*steps, there[-1] - 1.0])] if gone else []
        if not steps:
            return steps
        margin = REENTRY * self.things[body].shape.girth
        around = zone.widened(margin)
        outside = np.cumsum(~around.holds(path))[np.array(steps, int)]
        return [
            step for step, fresh in zip(steps, np.diff(outside, prepend=0), strict=True) if fresh
        ]


def timeline_of(
    record: Record, cast: Cast, end: float, others: Iterable[Event] = (), first_id: int = 1
) -> Timeline:
    """The events that start by ``end``, in order, with ``others`` among them."""
    centres, velocities = record.centres, record.velocities
    events = list(others)
    for contact in cast.meetings(record.contacts):
        if event := _contact_event(record, cast, contact, centres, velocities):
            events.append(event)
    for first, last, body in record.pushes:
        at = complex(centres[last if np.isnan(centres[first, body]) else first, body])
        start, stop = record.time_at(first), record.time_at(last)
        events.append(Event(0, start, stop, PUSH, cast.name(body), None, (at.real, at.imag), stop))
    for zone in cast.zones:
        for body, thing in enumerate(cast.things):
            for step in cast.entries(record, body, zone):
                inside = np.append(zone.holds(centres[int(step) + 1 :, body]), False)
                start, left = (
                    record.time_at(step),
                    record.time_at(int(step) + 1 + int(inside.argmin())),
                )
                at = complex(np.interp(step % 1, [0, 1], centres[int(step) : int(step) + 2, body]))
                events.append(
                    Event(0, start, left, "enter", thing.name, zone.name, (at.real, at.imag), left)
                )
    events = sorted(
        (event for event in events if event.start <= end), key=lambda event: event.start
    )
    turns: dict[str | None, list[float]] = {}
    for event in events:
        for name in (event.main, event.partner) if event.kind in CONTACTS else ():
            turns.setdefault(name, []).append(event.start)
    ends = []
    for event in events:
        later = [*turns.get(event.main, []), end, end]
        following = later[min(bisect.bisect_right(later, event.start), len(later) - 1)]
        ends.append(following if event.kind in CONTACTS else min(event.end, end))
    order = sorted(range(len(events)), key=lambda index: (events[index].start, ends[index]))
    if cast.view:
        shown = cast.view.shown(np.array([complex(*event.at) for event in events])).tolist()
        events = [replace(e, at=(at.real, at.imag)) for e, at in zip(events, shown, strict=True)]
    return tuple(
        replace(events[index], id=id, end=ends[index]) for id, index in enumerate(order, first_id)
    )


def _contact_event(
    record: Record, cast: Cast, contact: Contact, centres: Points, velocities: Points
) -> Event | None:
    hit, last, main, other, first = contact
    travel = centres[last, main] - centres[hit, main]
    if other >= 0:
        travel -= centres[last, other] - centres[hit, other]
        apart = centres[hit, other] - centres[hit, main]
        ours, theirs = velocities[first - 1, [main, other]]
        if cast.was_there(contact):
            swap = apart.imag < 0  # the upper one rests on the lower
        else:
            swap = ((ours + theirs) * apart.conjugate()).real < 0  # the faster one hits
        main, other = (other, main) if swap else (main, other)
    if last - hit > LASTING * cast.rate and abs(travel) > cast.things[main].shape.reach:
        kind = "slide"
    elif not cast.was_there(contact):
        kind = "collision"
    elif other >= 0:
        kind = "rest"
    else:
        return None
    start = float(record.times[0]) if cast.was_there(contact) else record.time_at(hit - 0.5)
    at = complex(centres[hit, main])
    return Event(
        0,
        start,
        start,
        kind,
        cast.name(main),
        cast.name(other),
        (at.real, at.imag),
        record.time_at(last),
    )


def notable(timeline: Timeline, start: float = 0.0) -> list[Event]:
    """Zone entries, and first contacts after a while apart."""
    parted: dict[tuple[str, ...], float] = {}
    found = []
    for event in timeline:
        fresh = event.start - parted.get(event.key, -np.inf) >= NOTABLE_AFTER
        if event.kind == "enter" or (
            event.kind in ("collision", "slide") and fresh and event.start > start
        ):
            found.append(event)
        parted[event.key] = event.parted
    return found
