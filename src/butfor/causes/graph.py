"""The event graph, and the paper's Algorithm 1 on it."""

from __future__ import annotations

from collections.abc import Collection

from butfor.core.events import Event, Timeline


class EventGraph:
    """Each object's events form a chain. Chains cross at events between two objects."""

    def __init__(self, timeline: Timeline, objects: Collection[str]) -> None:
        self.chains: dict[str, list[Event]] = {name: [] for name in objects}
        self.previous: dict[int, list[int]] = {}
        """The edges into each event: the last event of each of its objects."""
        self._ancestors: dict[int, int] = {}  # a bit for each id
        self._meetings: dict[str, Event] = {}
        for event in timeline:
            names = [name for name in (event.main, event.partner) if name in self.chains]
            before = sorted({self.chains[name][-1].id for name in names if self.chains[name]})
            self.previous[event.id] = before
            self._ancestors[event.id] = 0
            for id in before:
                self._ancestors[event.id] |= self._ancestors[id] | 1 << id
            for name in names:
                self.chains[name].append(event)
                if len(names) == 2:
                    self._meetings.setdefault(name, event)

    def leads(self, earlier: Event, target: Event) -> bool:
        return bool(self._ancestors[target.id] >> earlier.id & 1)

    def path(self, earlier: Event, target: Event) -> list[int]:
        """The ids along one path from ``earlier`` to ``target``, if there is any."""
        ids = [target.id] if self.leads(earlier, target) else []
        while ids and ids[-1] != earlier.id:
            reached = (
                id
                for id in self.previous[ids[-1]]
                if id == earlier.id or self._ancestors[id] >> earlier.id & 1
            )
            ids.append(next(reached))
        return ids[::-1]

    def trigger(self, cause: str, target: Event) -> Event | None:
        """Algorithm 1 for one affecting object; None if no earlier event of its leads to the
        target.

        Every path out of an object's chain passes its first event with another object, so all
        paths give the same answer, and only reachability matters.
        """
        candidates = (self._meetings.get(cause), *self.chains[cause][:1])
        return next((event for event in candidates if event and self.leads(event, target)), None)
