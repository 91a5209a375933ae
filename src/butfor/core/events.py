"""What happened, and when."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

CONTACTS = ("collision", "slide", "rest")
ODDITIES = ("swerve", "jump", "appear", "vanish")
PUSH = "push"
LOGGED = "logged"  # an event in words, which its ``main`` holds
_WORDING = {
    "collision": "{} hits {}",
    "slide": "{} slides along {}",
    "rest": "{} rests against {}",
    "enter": "{} enters {}",
    "move": "{} moves",
    "swerve": "{} swerves, and no contact explains it",
    "jump": "{} jumps, and no contact explains it",
    "appear": "{} appears from nowhere",
    "vanish": "{} vanishes",
    PUSH: "{} is pushed from outside",
    LOGGED: "{}",
}


def contact_key(one: str, other: str) -> tuple[str, ...]:
    """The ``Event.key`` of any contact between two things."""
    return ("contact", *sorted((one, other)))


def wording(kind: str, main: str, partner: str | None) -> str:
    return _WORDING[kind].format(main, partner)


@dataclass(frozen=True)
class Event:
    id: int
    start: float
    end: float
    """As in CARVE: when ``main`` next meets something, or the clip ends."""
    kind: str
    main: str
    partner: str | None
    at: tuple[float, float]
    """Where ``main`` is at the start."""
    parted: float
    """When the two stop touching, or ``main`` leaves the zone."""
    prevented: bool = False
    """It did not happen, but would have without some cause."""

    @property
    def text(self) -> str:
        return wording(self.kind, self.main, self.partner)

    @property
    def key(self) -> tuple[str, ...]:
        """What makes two events the same thing, at whatever time and whoever hits whom."""
        if self.kind in CONTACTS:
            return contact_key(self.main, self.partner or "")
        return (self.kind, self.main, self.partner or "")

    def to_dict(self) -> dict[str, Any]:
        placed = self.kind != LOGGED
        return {
            "id": self.id,
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "kind": self.kind,
            "main": self.main if placed else None,
            "partner": self.partner,
            "text": self.text,
            "at": [round(value, 2) for value in self.at] if placed else None,
            "prevented": self.prevented,
        }

    def __str__(self) -> str:
        return f"{self.start:5.2f} s  {self.text}" + (" (prevented)" if self.prevented else "")


def logged(id: int, start: float, end: float, text: str) -> Event:
    return Event(id, start, end, LOGGED, text, None, (0, 0), end)


Timeline = tuple[Event, ...]
"""Events by start, then by end. Ids count from 1."""
