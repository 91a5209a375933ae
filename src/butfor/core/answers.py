"""What the API returns. ``to_dict`` is the command's JSON, and ``str`` its text."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from butfor.core.events import LOGGED, PUSH, Event, Timeline

SCHEMA = 1
LONGEST_CHAIN = 9  # events shown in text


class Displays:
    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def show_by(self, page: Callable[[], str]) -> None:
        """What makes its page. It is no field: a copy or a comparison has no use for it."""
        self.__dict__["_page"] = page

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_page"}

    def _repr_html_(self) -> str | None:
        if not (page := self.__dict__.get("_page")):
            return None
        look = (
            'title="butfor" sandbox="allow-scripts" style="width: 100%; height: 46rem; border: 0"'
        )
        return f'<iframe {look} srcdoc="{html.escape(page())}"></iframe>'


@dataclass(frozen=True)
class SeenObject:
    name: str
    shape: str
    colour: str | None
    radius: float
    """The distance from its centre to its farthest point."""
    first: tuple[float, float]
    last: tuple[float, float]
    first_time: float
    last_time: float
    top_speed: float = 0.0
    """In the answer's ``length_unit`` a second."""
    shot: int = 1


@dataclass(frozen=True)
class Happenings(Displays):
    """The objects and the timeline."""

    objects: tuple[SeenObject, ...] = ()
    events: Timeline = ()
    reason: str | None = None
    """Why nothing could be found."""
    notes: tuple[str, ...] = ()
    shots: tuple[tuple[float, float], ...] = ()
    """Each one's start and end."""
    length_unit: str = "px"

    @property
    def verdict(self) -> str:
        return "cannot-tell" if self.reason else "answered"

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "verdict": self.verdict,
            "reason": self.reason,
            "shots": [{"start": start, "end": end} for start, end in self.shots],
            "length_unit": self.length_unit,
            "objects": [
                {**asdict(o), "first": list(o.first), "last": list(o.last)} for o in self.objects
            ],
            "events": [event.to_dict() for event in self.events],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if self.reason:
            return f"Cannot tell: {self.reason}."
        if len(self.shots) < 2:
            return self._listed(self.objects, self.events)
        return "\n\n".join(
            f"Shot {number}, from {start:.2f} to {end:.2f} s\n"
            + self._listed(
                [seen for seen in self.objects if seen.shot == number],
                [event for event in self.events if start <= round(event.start, 3) <= end],
            )
            for number, (start, end) in enumerate(self.shots, 1)
        )

    def _listed(self, objects: Sequence[SeenObject], events: Sequence[Event]) -> str:
        width = max((len(seen.name) for seen in objects), default=0)
        lines = ["Objects"] if objects else []
        for seen in objects:
            first, last = (
                f"{x:g},{y:g}@{t:.2f}"
                for (x, y), t in ((seen.first, seen.first_time), (seen.last, seen.last_time))
            )
            lines.append(f"  {seen.name:{width}}  from {first} to {last}")
            lines[-1] += f", at up to {seen.top_speed:g} m/s" * (
                self.length_unit == "m" and seen.top_speed > 0
            )
        lines.append("Events" if events else "No events.")
        return "\n".join(lines + [f"{event.id:4}  {event}" for event in events])


@dataclass(frozen=True)
class Outcome:
    """The thing asked about."""

    text: str
    happened: bool | None
    """None when the input does not show it either way."""
    event: int | None = None
    time: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"time": None if self.time is None else round(self.time, 3)}

    def __str__(self) -> str:
        if self.happened:
            return f"{capital(self.text).rstrip('.')} at {self.time:.2f} s"
        return f"This did not happen: {self.text}"


@dataclass(frozen=True)
class Cause:
    objects: tuple[str, ...]
    """Several when the outcome changes only if they all go."""
    relation: Literal["caused", "prevented", "hastened", "delayed"]
    probability: float
    trigger: int | None
    chain: tuple[int, ...]
    runs: int
    """Replays whose control reproduced what was seen."""
    changed: int
    """Those of them in which the outcome, or its time, changed."""
    seconds: float | None = None
    """By how much it was hastened or delayed."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"objects": list(self.objects), "chain": list(self.chain)}


@dataclass(frozen=True)
class Explanation(Displays):
    """Why something happened, or why it did not."""

    method: str
    verdict: Literal["explained", "no-cause", "cannot-tell"]
    target: Outcome
    reason: str | None = None
    causes: tuple[Cause, ...] = ()
    cleared: dict[str, float] = field(default_factory=dict)
    """The other objects that were tested, with the probability that each made the difference."""
    events: Timeline = ()
    tested: bool = True
    fit: dict[str, Any] | None = None
    """A twin's fitted values and held-out errors."""
    notes: tuple[str, ...] = ()
    unlikely: dict[int, float] = field(default_factory=dict)
    """In a log, the other events that were weighed, by id, with the probability of each."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "method": self.method,
            "tested": self.tested,
            "verdict": self.verdict,
            "reason": self.reason,
            "target": self.target.to_dict(),
            "causes": [cause.to_dict() for cause in self.causes],
            "cleared": [{"object": name, "probability": p} for name, p in self.cleared.items()],
            "unlikely": [{"trigger": id, "probability": p} for id, p in self.unlikely.items()],
            "events": [event.to_dict() for event in self.events],
            "fit": self.fit,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        lines = [] if self.target.happened is None else [f"{self.target}."]
        if self.verdict == "cannot-tell":
            lines.append(f"Cannot tell: {self.reason}.")
        elif self.verdict == "no-cause":
            lines.append(
                "No other object made the difference"
                + (f": {self.reason}." if self.reason else ".")
            )
        if self.causes and self.events[0].kind == LOGGED:
            return "\n".join(lines + self._judged())
        if self.verdict != "cannot-tell" and not self.tested:
            lines.append(f"This is a guess by {self.method}. Nothing was replayed to test it.")
        for cause in self.causes:
            lines += self._cause_lines(cause)
        if self.cleared and self.verdict != "cannot-tell":
            cleared = (f"{name} ({percent(1 - p)} sure)" for name, p in self.cleared.items())
            lines.append(f"Not a cause: {', '.join(cleared)}.")
        return "\n".join(lines)

    def _judged(self) -> list[str]:
        lines = [f"These are judgements from the text, not tested causes (method: {self.method})."]
        likely = {cause.trigger or 0: cause.probability for cause in self.causes}
        title = "Likely causes:" if max(likely.values()) >= 0.5 else "The likeliest, if unsure:"
        for heading, shares in ((title, likely), ("Less likely:", self.unlikely)):
            shown = list(shares.items())[:LONGEST_CHAIN]
            lines += [heading] * bool(shown)
            lines += [f"  {percent(p):>3}  event {id}, {self.events[id - 1]}" for id, p in shown]
            lines += [f"  ... {len(shares) - len(shown)} more"] * (len(shares) > len(shown))
        return lines

    def _cause_lines(self, cause: Cause) -> list[str]:
        who, sure = (
            self.name_of(cause),
            percent(cause.probability),
        )
        if not self.tested:
            return [
                f"{who} may have caused it (score {cause.probability:.2f}).",
                *self._story(cause),
            ]
        if cause.seconds is not None:
            return [f"{who} only {cause.relation} it, by {cause.seconds:.2f} s ({sure} sure)."]
        several = len(cause.objects) > 1
        lines = [
            f"{who} {cause.relation} it ({sure} "
            f"sure){'; any one of them was enough' if several else ''}."
        ]
        result = "did not happen" if cause.relation == "caused" else "happened"
        lines.append(
            f"  Without {'them all' if several else 'it'}, this {result} in {cause.changed} "
            f"of {cause.runs} replays."
        )
        return lines + self._story(cause)

    def _outside(self, cause: Cause) -> str:
        """What a cause that is no object is called."""
        push = next((e for e in self.events if e.id == cause.trigger and e.kind == PUSH), None)
        return f"The push on {listed((push.main,))}" if push else "An earlier event"

    def name_of(self, cause: Cause) -> str:
        return capital(listed(cause.objects)) if cause.objects else self._outside(cause)

    def _story(self, cause: Cause) -> list[str]:
        lines, events = [], {event.id: event for event in self.events}
        if cause.chain and any(
            c.chain == cause.chain for c in self.causes[: self.causes.index(cause)]
        ):
            return ["  Its trigger and chain are the same."]
        if cause.trigger is not None:
            lines.append(
                f"  Trigger: {events[cause.trigger].text}, at {events[cause.trigger].start:.2f} s."
            )
        if len(cause.chain) > 1:
            steps = [f"  {events[step]}" for step in cause.chain]
            if len(steps) > LONGEST_CHAIN:
                steps[4:-4] = [f"   ... {len(steps) - 8} more events"]
            lines += ["  Chain:", *(f"  {step}" for step in steps)]
        return lines


@dataclass(frozen=True)
class Change:
    """An event that is lost or gained."""

    event: Event
    probability: float

    def to_dict(self) -> dict[str, Any]:
        return self.event.to_dict() | {"probability": self.probability}


@dataclass(frozen=True)
class WhatIf(Displays):
    """What would have happened without some objects."""

    method: str
    without: tuple[str, ...]
    target: Outcome | None = None
    probability: float | None = None
    """That the target happens without them."""
    reason: str | None = None
    lost: tuple[Change, ...] = ()
    gained: tuple[Change, ...] = ()
    runs: int = 0
    fit: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return "cannot-tell" if self.reason else "answered"

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "method": self.method,
            "verdict": self.verdict,
            "reason": self.reason,
            "without": list(self.without),
            "target": self.target and self.target.to_dict() | {"probability": self.probability},
            "lost": [change.to_dict() for change in self.lost],
            "gained": [change.to_dict() for change in self.gained],
            "runs": self.runs,
            "fit": self.fit,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        lines = []
        if self.target and self.target.happened is not None:
            lines.append(f"{self.target}.")
        if self.reason:
            return "\n".join([*lines, f"Cannot tell: {self.reason}."])
        gone = f"Without {listed(self.without)}"
        if self.target and self.probability is not None:
            happens = self.probability >= 0.5
            still = "still " if happens == self.target.happened else ""
            verb = f"{still}happens" if happens else f"{still}does not happen"
            lines.append(
                f"{gone}, it {verb} ({percent(max(self.probability, 1 - self.probability))} sure)."
            )
        else:
            lines.append(
                f"{gone}:" if self.lost or self.gained else f"{gone}, nothing else changes."
            )
        for title, changes in (("Lost", self.lost), ("Gained", self.gained)):
            if changes:
                lines += [
                    f"{title}:",
                    *(f"  {c.event} ({percent(c.probability)})" for c in changes),
                ]
        return "\n".join(lines)


def percent(probability: float) -> str:
    return f"{min(99, round(100 * probability))}%"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: tuple[str, ...]) -> str:
    """As in "the red ball, the blue ball and object 3": a label takes no article."""
    named = [
        f"the {name}" if name.islower() and name[-1].isalpha() and len(name) > 2 else name
        for name in names
    ]
    return " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
