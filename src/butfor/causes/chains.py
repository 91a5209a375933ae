"""Paths of contacts from one event to another."""

from __future__ import annotations

from collections.abc import Collection

from butfor.core.events import CONTACTS, Event, Timeline

TOGETHER = 0.04  # seconds; contacts this close pass an impulse on in either order


def meetings_of(timeline: Timeline, name: str, objects: Collection[str]) -> list[Event]:
    """The contacts between ``name`` and other moving objects."""
    return [
        e
        for e in timeline
        if e.kind in CONTACTS and e.partner in objects and name in (e.main, e.partner)
    ]


def chain_from(
    timeline: Timeline,
    trigger: Event,
    goals: Collection[str],
    until: float,
    objects: Collection[str],
) -> list[Event] | None:
    """The events that carry ``trigger``'s influence to one of the ``goals`` before ``until``.

    Only reachability matters, so each object keeps just the first contact that reached it.
    """
    contacts = [e for e in timeline if e.kind in CONTACTS and e.start <= until + TOGETHER]
    if trigger.start > until + TOGETHER:
        return None
    reached = {
        name: (trigger.start, trigger, name)
        for name in (trigger.main, trigger.partner)
        if name in objects
    }
    spreading = True
    while spreading:
        spreading = False
        for event in contacts:
            for source, name in ((event.main, event.partner), (event.partner, event.main)):
                if (
                    source in reached
                    and name in objects
                    and event.parted + TOGETHER >= reached[source][0]
                ):
                    time = max(event.start, reached[source][0])
                    if name not in reached or time < reached[name][0]:
                        reached[name], spreading = (time, event, source), True
    arrivals = [name for name in goals if name in reached]
    if not arrivals:
        return None
    carrier: str | None = min(arrivals, key=lambda name: reached[name][0])
    chain: list[Event] = []
    while True:
        since, event, source = reached[carrier]
        on_the_way = [
            e
            for e in contacts
            if carrier in (e.main, e.partner) and since + TOGETHER < e.start < until - TOGETHER
        ]
        chain = [event, *on_the_way, *chain]
        if event is trigger:
            return list(dict.fromkeys(chain))
        carrier, until = source, since
