"""The thing asked about: reading it from a user's words, and finding it in a record."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from butfor.causes.episode import MOVED, Episode
from butfor.causes.timeline import Cast, notable
from butfor.causes.words import choices, names_meant, object_meant, objects_meant, words_of
from butfor.core.errors import CannotTellError, InputError
from butfor.core.events import CONTACTS, ODDITIES, PUSH, Event, contact_key, wording
from butfor.core.limits import MAX_TYPED, within
from butfor.core.things import Zone
from butfor.core.times import parse_seconds
from butfor.physics.record import Record

NEAR_IN_TIME = 0.5  # seconds between a typed time and the event it means
AT_ONCE = 0.03  # seconds within which two events cannot be told apart by time

_INTO = r"(?:go(?:es)?|went|gets?|got|falls?|fell|rolls?|rolled|lands?|landed) (?:in|into|through)"
_VERBS = re.compile(
    rf"(?P<main>.+?) (?:(?:did|does) ?n.t |(?:did |does )?not |never )?(?:"
    rf"(?P<enter>enter(?:s|ed|ing)?|reach(?:es|ed)?|miss(?:es|ed)?(?= )|score[sd]?|{_INTO})|"
    r"(?P<collision>hit(?:s|ting)?|touch(?:es|ed)?|strikes?|struck|knocks?|bumps? into|"
    r"collide[sd]?(?: with)?|bounce[sd]? off|lands? on|slides? (?:along|on))|"
    r"(?P<move>move[sd]?|starts? moving|falls?|fell)"
    r")(?: (?P<partner>.+))?",
    re.IGNORECASE,
)
_REWORDINGS = (
    (r"^(.+) (?:is|was|gets|got) (?:hit|struck|touched) by (.+)$", r"\1 hits \2"),
    (r"^(?:the )?(?:collision|contact) (?:between|of) (.+) and (.+)$", r"\1 hits \2"),
    (r"^(.+?) (?:is |was |gets |got )?(?:not )?(?:pocketed|potted|sunk)$", r"\1 enters pocket"),
    (r"^.+ (?:pockets|pots|sinks) (.+)$", r"\1 enters pocket"),
    (r"^.+ (?:knock|send|push|hit)\w* (.+) (?:in|into) (.+)$", r"\1 enters \2"),
    (rf"^(?!.*{_INTO})(.+?) (?:is |ends up )?in (.+)$", r"\1 enters \2"),
)
_ASKING = re.compile(r"^(?:why (?:not )?)?(?:(?:did|does)(?:n.t)? )?|[?.!]+$", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    kind: str  # collision, enter or move
    text: str
    main: int
    partners: frozenset[str] = frozenset()
    """The names of which any one will do, for a contact."""
    zones: tuple[Zone, ...] = ()
    """Of which any one will do."""
    window: tuple[float, float] = (-math.inf, math.inf)
    """When it counts: for one of several like events, the times nearer to it than to the others."""

    def time_in(self, record: Record, cast: Cast) -> float | None:
        """When it first happens."""
        if self.zones:
            steps = sorted(
                step for zone in self.zones for step in cast.entries(record, self.main, zone)
            )
        elif self.kind == "move":
            path = record.centres[:, self.main]
            away = (
                np.abs(path - path[np.isnan(path).argmin()])
                > MOVED * cast.things[self.main].shape.girth
            )
            steps = [float(away.argmax())] if away.any() else []
        else:
            others = cast.indices(self.partners)
            ours = [
                c
                for c in record.contacts
                if (c.body == self.main and c.other in others)
                or (c.other == self.main and c.body in others)
            ]
            meetings = cast.meetings(ours)
            steps = [
                c.hit - 0.5 for c in meetings if not cast.was_there(c) or self.kind != "collision"
            ]
        low, high = self.window
        return next((time for time in map(record.time_at, steps) if low <= time < high), None)

    def fits(self, event: Event, cast: Cast) -> bool:
        main, pair = cast.name(self.main), {event.main, event.partner or ""}
        if not self.window[0] <= event.start < self.window[1]:
            return False
        if self.zones:
            return any(event.key == ("enter", main, zone.name) for zone in self.zones)
        return event.kind in CONTACTS and main in pair and bool(pair & self.partners)

    def event_in(self, episode: Episode) -> Event | None:
        begins = episode.record.times[0] if self.kind == "collision" else -math.inf
        return next(
            (e for e in episode.timeline if e.start > begins and self.fits(e, episode.cast)), None
        )


def last_notable(episode: Episode) -> Target:
    events = notable(episode.timeline, float(episode.record.times[0]))
    if not events:
        raise CannotTellError(
            "nothing hits anything or enters a zone, so there is no event to explain; name a "
            "target in words, or a zone"
        )
    return target_of(events[-1], episode)


def parse_target(target: str | int, episode: Episode) -> Target:
    """An event's id, ``@TIME``, or words."""
    text, timeline = " ".join(str(target).split()), episode.timeline
    within(len(text), MAX_TYPED, "characters", "target")
    if (id := id_in(text)) is not None:
        found = [event for event in timeline if event.id == id]
    elif (time := time_in(text)) is not None:
        found = _events_at(time, episode)
    elif sentence := _VERBS.fullmatch(_plainly(text)):
        return _of_words(sentence, episode)
    else:
        found = [
            event for event in timeline if words_of(text) and words_of(text) <= words_of(event.text)
        ]
    if len(found) == 1:
        return target_of(found[0], episode)
    listed = choices(
        f"{event.id} ({event.text} at {event.start:.2f} s)" for event in found or timeline
    )
    if found:
        raise InputError(f"target {text!r} fits several events; choose an id from: {listed}")
    offer = f", or choose an id from: {listed}" if listed else ""
    raise InputError(
        f"target {text!r} fits no event; write 'A hits B', 'A enters ZONE' or 'A moves'{offer}"
    )


def _plainly(text: str) -> str:
    text = _ASKING.sub("", text)
    for roundabout, plain in _REWORDINGS:
        text = re.sub(roundabout, plain, text, flags=re.IGNORECASE)
    return text


def id_in(text: str) -> int | None:
    number = re.fullmatch(r"(?:#|event )?([0-9]{1,9})", text, re.IGNORECASE)
    return int(number[1]) if number else None


def time_in(text: str) -> float | None:
    if not (text.startswith("@") or re.fullmatch(r"[0-9:]*[.:][0-9]+ ?s?", text)):
        return None
    try:
        return parse_seconds(text.removeprefix("@"))
    except ValueError:
        raise InputError(f"target {text!r} is not a time, as in @4.2") from None


def _events_at(time: float, episode: Episode) -> list[Event]:
    nearest = min((abs(event.start - time) for event in episode.timeline), default=0.0)
    return [
        e for e in episode.timeline if abs(e.start - time) <= min(nearest + AT_ONCE, NEAR_IN_TIME)
    ]


def target_of(event: Event, episode: Episode) -> Target:
    if event.kind in (*ODDITIES, PUSH):
        raise CannotTellError(f"at {event.start:.2f} s {event.text}; its cause is not in view")
    starts = [other.start for other in episode.timeline if other.key == event.key]
    before = max((start for start in starts if start < event.start), default=-math.inf)
    after = min((start for start in starts if start > event.start), default=math.inf)
    main = [thing.name for thing in episode.cast.things].index(event.main)
    target = Target(
        event.kind, event.text, main, window=((before + event.start) / 2, (after + event.start) / 2)
    )
    if event.kind == "enter":
        return replace(
            target, zones=tuple(z for z in episode.cast.zones if z.name == event.partner)
        )
    return replace(target, partners=frozenset({event.partner or ""}))


def _of_words(sentence: re.Match[str], episode: Episode) -> Target:
    cast, subject, partner = episode.cast, sentence["main"], sentence["partner"] or ""
    if sentence["collision"] and not partner and " and " in subject:
        subject, partner = subject.split(" and ", 1)
    main = object_meant(subject, episode, acting=True)
    name = cast.name(main)
    if sentence["move"] and not partner:
        return Target("move", wording("move", name, None), main)
    zones = {zone.name: zone for zone in cast.zones}
    in_zones = names_meant(partner, list(zones)) if partner else list(zones)
    verb = (sentence["enter"] or "").lower()
    if verb and len(in_zones) == 1:
        return Target(
            "enter", wording("enter", name, in_zones[0]), main, zones=(zones[in_zones[0]],)
        )
    if verb and in_zones and all(zones[each].swallows for each in in_zones):
        anywhere = Target(
            "enter",
            wording("enter", name, "a pocket"),
            main,
            zones=tuple(zones[each] for each in in_zones),
        )
        return (
            replace(anywhere, text=event.text)
            if (event := anywhere.event_in(episode))
            else anywhere
        )
    if verb and (in_zones or not verb.startswith(("reach", "miss"))):
        offer = (
            f"choose from: {choices(in_zones or zones)}"
            if zones
            else f"name one with --zone {partner or 'NAME'}=X0,Y0,X1,Y1"
        )
        raise InputError(
            f"{'several zones fit' if in_zones else 'no zone fits'} {partner!r}; {offer}"
        )
    if sentence["move"] or not partner:
        raise InputError(f"target {sentence[0]!r} is not 'A hits B', 'A enters ZONE' or 'A moves'")

    walls = list(dict.fromkeys(part.name for part in cast.fixed))
    others = [cast.name(body) for body in objects_meant(partner, episode) if body != main]
    others = [
        o
        for o in others
        if len(others) > 1
        and any(e.key == contact_key(name, o) for e in episode.timeline)
        and sum(map(episode.moves, cast.indices(others))) == 1
    ] or others
    fits = others or names_meant(partner, walls)
    if not others and len(fits) > 1:  # "the wall" is the one that it hit, or any if it hit none
        hit = [
            wall for wall in fits if any(e.key == contact_key(name, wall) for e in episode.timeline)
        ]
        if not hit:
            return Target("collision", wording("collision", name, partner), main, frozenset(fits))
        fits = hit
    if len(fits) != 1:
        if not fits and len(in_zones) == 1:
            return Target(
                "enter", wording("enter", name, in_zones[0]), main, zones=(zones[in_zones[0]],)
            )
        everything = [thing.name for thing in cast.things if thing.name != name] + walls
        problem = "fits several things" if fits else f"fits nothing that {name} could hit"
        raise InputError(f"{partner!r} {problem}; choose from: {choices(fits or everything)}")
    kind = "slide" if (sentence["collision"] or "").lower().startswith("slide") else "collision"
    return Target(kind, wording(kind, name, fits[0]), main, frozenset(fits))
