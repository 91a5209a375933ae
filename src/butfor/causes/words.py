"""Which object, wall or zone some words mean."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from butfor.causes.episode import Episode
from butfor.core.colours import colour_name, fair_names
from butfor.core.errors import InputError
from butfor.core.limits import MAX_TYPED, within
from butfor.core.things import SIZES_DIFFER, Thing
from butfor.core.times import parse_seconds

MOST_CHOICES = 12
POINTING = 2.0  # radii from an object's centre within which a point picks it
_SAME = {"grey": "gray", "big": "large", "little": "small", "square": "cube", "box": "cube"}
_SAME |= dict.fromkeys(("circle", "disc", "disk", "puck", "sphere", "marble"), "ball")
_NOUNS = {"ball", "cube", "triangle", "block"}
_BEFORE = {"the", "small", "large", "object"}
_FILLERS = {"the", "one", "object", "zone", "a", "any"}
_POINT = re.compile(r"\(?\s*(-?[\d.]+)\s*,\s*(-?[\d.]+)\s*\)?\s*@\s*(.+)")


def words_of(text: str) -> set[str]:
    words = {
        _SAME.get(word, word)
        for word in re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    }
    return words - _FILLERS or words


def choices(options: Iterable[str]) -> str:
    listed = list(options)
    more = f", and {len(listed) - MOST_CHOICES} more" if len(listed) > MOST_CHOICES else ""
    return "; ".join(listed[:MOST_CHOICES]) + more


def names_meant(text: str, names: Sequence[str]) -> list[str]:
    """The name that ``text`` spells out, or else all that hold its words."""
    words = words_of(text)
    return (
        [name for name in names if name == text.strip()]
        or [name for name in names if words_of(name) == words]
        or [name for name in names if words and words <= words_of(name)]
    )


def objects_meant(text: str, episode: Episode) -> list[int]:
    """The objects that fit, by the strictest reading that fits any."""
    things = episode.cast.things
    within(len(text), MAX_TYPED, "characters", "an object's name")
    if point := _POINT.fullmatch(text.strip()):
        return _pointed_at(point, episode)
    names = [thing.name for thing in things]
    if found := names_meant(text, names):
        return [names.index(name) for name in found]
    words = words_of(text)
    for loosely in (False, True):
        fits = [
            i
            for i, thing in enumerate(things)
            if words - {"small", "large"} <= _description(thing, loosely)
        ]
        if fits and words:
            return _of_size(fits, things, words)
    return []


def object_meant(text: str, episode: Episode, acting: bool = False) -> int:
    """If it is ``acting``, words that fit several mean the only one of them that ever moves."""
    found = objects_meant(text, episode)
    if (
        acting
        and found
        and text.strip() not in map(episode.cast.name, found)
        and not _POINT.fullmatch(text.strip())
    ):
        loosely = [
            b
            for b, thing in enumerate(episode.cast.things)
            if words_of(text) <= _description(thing, True)
        ]
        moving = list(filter(episode.moves, found)) or list(
            filter(episode.moves, loosely if len(found) > 1 or episode.cast.view else ())
        )
        found = moving if len(moving) == 1 else found
    if len(found) == 1:
        return found[0]
    things = episode.cast.things
    if not found:
        raise InputError(f"no object fits {text!r}; choose from: {choices(t.name for t in things)}")
    options = (f"{things[body].name} ({_first_place(episode, body)})" for body in found)
    raise InputError(f"{text!r} fits several objects; choose from: {choices(options)}")


def objects_listed(words: Sequence[str], episode: Episode) -> frozenset[int]:
    if any(words_of(w) <= _NOUNS | _BEFORE or len(objects_meant(w, episode)) != 1 for w in words):
        words = _phrases(words) or words
    return frozenset(object_meant(word, episode) for word in words)


def _phrases(words: Iterable[str]) -> list[str]:
    """One phrase an object, from ``blue,red``, ``"blue and red"`` or an unquoted ``small red
    ball``."""
    found: list[str] = []
    for word in words:
        for part in [word] if _POINT.fullmatch(word.strip()) else re.split(r"[,+]|\band\b", word):
            goes_on = found and (words_of(part) <= _NOUNS or words_of(found[-1]) <= _BEFORE)
            if part.strip():
                found.append(f"{found.pop()} {part}" if goes_on else part)
    return found


def _description(thing: Thing, loosely: bool) -> set[str]:
    words = (
        words_of(thing.name)
        | {thing.shape.noun}
        | (set() if "striped" in thing.name else {"solid"})
    )
    if thing.colour:
        words |= {colour_name(thing.colour), "dark" if max(thing.colour) < 150 else "light"}
        words |= fair_names(thing.colour) if loosely else set()
    return words


def _of_size(fits: list[int], things: Sequence[Thing], words: set[str]) -> list[int]:
    reaches = [things[body].shape.reach for body in fits]
    if "small" in words:
        return [
            b for b, reach in zip(fits, reaches, strict=True) if reach < SIZES_DIFFER * min(reaches)
        ]
    if "large" in words:
        return [
            b for b, reach in zip(fits, reaches, strict=True) if reach * SIZES_DIFFER > max(reaches)
        ]
    return fits


def _pointed_at(point: re.Match[str], episode: Episode) -> list[int]:
    try:
        at, time = complex(float(point[1]), float(point[2])), parse_seconds(point[3])
    except ValueError:
        raise InputError(f"{point[0]!r} is not X,Y@TIME, as in 120,340@1.5") from None
    if time > episode.end + 0.05:
        raise InputError(f"{point[0]!r} is after the end, at {episode.end:.2f} s")
    record = episode.record
    reaches = [thing.shape.reach for thing in episode.cast.things]
    at = complex(episode.cast.view.flat(episode.steadied(at, time)))
    away = np.abs(record.centres[record.step_near(time)] - at) / reaches
    away = np.nan_to_num(away, nan=np.inf)
    return [int(away.argmin())] if away.min() < POINTING else []


def _first_place(episode: Episode, body: int) -> str:
    path = episode.cast.view.shown(episode.record.centres[:, body])
    step = int(np.isnan(path).argmin())
    return f"{path[step].real:.4g},{path[step].imag:.4g}@{episode.record.times[step]:.2f}"
