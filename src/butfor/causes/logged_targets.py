"""Which event of a log a user means."""

from __future__ import annotations

from butfor.causes.targets import NEAR_IN_TIME, id_in, time_in
from butfor.causes.words import choices
from butfor.core.errors import InputError
from butfor.core.events import Event, Timeline
from butfor.core.limits import MAX_TYPED, within
from butfor.files.text import bare_words

LONGEST_SHOWN = 60  # characters of an event's text among the choices


def logged_target(target: str | int, timeline: Timeline) -> Event:
    """An id, ``@TIME``, or the whole text, a part of it, or its words in any order."""
    text = " ".join(str(target).split())
    within(len(text), MAX_TYPED, "characters", "target")
    if (id := id_in(text)) is not None:
        found = [event for event in timeline if event.id == id]
    elif (time := time_in(text)) is not None:
        found = _at(time, timeline)
    else:
        found = _by_words(bare_words(text), timeline)
    if len(found) == 1:
        return found[0]
    listed = choices(
        f"{e.id} ({e.text[:LONGEST_SHOWN]} at {e.start:.2f} s)" for e in found or timeline
    )
    if found:
        raise InputError(f"target {text!r} fits several events; choose an id from: {listed}")
    raise InputError(f"target {text!r} fits no event; choose an id from: {listed}")


def _at(time: float, timeline: Timeline) -> list[Event]:
    """What starts then; else what is going on; else what starts nearest, if that is near."""
    nearest = min(abs(event.start - time) for event in timeline)
    starting = [event for event in timeline if abs(event.start - time) == nearest]
    going = [event for event in timeline if event.start <= time <= event.end]
    return starting if nearest < 0.01 else going or starting * (nearest <= NEAR_IN_TIME)


def _by_words(asked: str, timeline: Timeline) -> list[Event]:
    texts, words = [bare_words(event.text) for event in timeline], set(asked.split())
    for fits in (
        lambda text: text == asked,
        lambda text: f" {asked} " in f" {text} ",
        lambda text: words <= set(text.split()),
        lambda text: (
            (f" {asked}" if asked.isascii() else asked) in f" {text}"
        ),  # not all scripts have spaces
    ):
        if asked and (found := [e for e, text in zip(timeline, texts, strict=True) if fits(text)]):
            return found
    return []
