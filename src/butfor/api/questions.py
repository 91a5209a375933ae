"""``events``, ``why`` and ``what_if``."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from butfor.api.inputs import Clip, Columns, Source, Zones
from butfor.causes import explain
from butfor.causes.replays import Replays, ReplayWorld
from butfor.causes.targets import last_notable, parse_target
from butfor.causes.words import objects_listed
from butfor.core.answers import Explanation, Happenings, Outcome, WhatIf
from butfor.core.errors import CannotTellError, InputError
from butfor.files.paths import check_new

if TYPE_CHECKING:
    from butfor.rankers.choice import Named

PHYSICAL = ("twin", "scene", "first-collision", "first-meeting", "contact-walk", "random")


def events(
    source: Source | Clip,
    *,
    zones: Zones = None,
    fps: float | None = None,
    video: str | os.PathLike[str] | None = None,
    columns: Columns = None,
    out: str | os.PathLike[str] | None = None,
) -> Happenings:
    """The objects in a video, table of tracks or scene, and what happens to them; or the events of
    a log or an everyday video. ``out`` gets them as a log, in CSV, JSON or VTT."""
    if out is not None:
        from butfor.files.logs import WRITTEN, write_log

        check_new(Path(out), WRITTEN)
    clip = _clip(source, zones, fps, video, columns)
    if log := clip.story():
        found = Happenings(events=log, notes=tuple(clip.notes))
    elif clip.episode:
        found = Happenings(clip.objects, clip.episode.timeline, notes=tuple(clip.notes))
    else:
        return Happenings(reason=clip.problem, notes=(f"{out} was not written",) if out else ())
    if out is not None:
        write_log(Path(out), found.events, found.to_dict())
    return found


def why(
    source: Source | Clip,
    target: str | int | None = None,
    *,
    zones: Zones = None,
    fps: float | None = None,
    method: Named | None = None,
    video: str | os.PathLike[str] | None = None,
    columns: Columns = None,
) -> Explanation:
    """Why ``target`` happened, or why it did not.

    ``target`` is an event's id, a time (``"@4.2"``) or words (``"black enters gate"``); by default
    the last notable event. ``zones`` maps names to ``(x0, y0, x1, y1)``. ``method`` names a ranker,
    which guesses and replays nothing: a rule, a checkpoint's folder, or a function of your own.
    A log, or a video with nothing to replay, is judged by its events' words.
    """
    clip, guesser = _clip(source, zones, fps, video, columns), None
    if clip.log or (clip.is_everyday and method not in PHYSICAL and clip.story()):
        from butfor.api.logs import explain_log

        return explain_log(clip.story(), target, method, tuple(clip.notes), not clip.log)
    if method not in (None, "twin", "scene"):
        from butfor.api.guesses import Guesser  # its libraries would slow every other question

        guesser = Guesser(method)
    episode = clip.episode
    unknown = Outcome("" if target is None else str(target), None)
    answer = Explanation(
        guesser.name if guesser else clip.method,
        "cannot-tell",
        unknown,
        clip.problem,
        tested=False,
        notes=_notes(clip),
    )
    if episode is None:
        return answer
    answer = replace(answer, events=episode.timeline)
    try:
        asked = last_notable(episode) if target is None else parse_target(target, episode)
    except CannotTellError as error:
        return replace(answer, reason=clip.problem or str(error))
    notes = answer.notes
    if target is None:
        notes += (
            "this is the last notable event; choose another with --target, as listed by "
            "`butfor events`",
        )
    if asked.zone and asked.zone.holds(episode.record.centres[0, asked.main]):
        notes += (f"{episode.cast.name(asked.main)} is in {asked.zone.name} from the start",)
    if guesser or clip.ensemble is None:
        answer = replace(answer, target=explain.outcome_of(episode, asked), notes=notes)
        return guesser.guess(clip, answer) if guesser else answer
    answer = explain.explain(ReplayWorld(Replays(episode, clip.ensemble), asked), asked)
    return replace(answer, notes=notes + answer.notes)


def what_if(
    source: Source | Clip,
    without: str | Iterable[str],
    target: str | int | None = None,
    *,
    zones: Zones = None,
    fps: float | None = None,
) -> WhatIf:
    """What would have happened without some objects, and how likely ``target`` would have been."""
    words = (without,) if isinstance(without, str) else tuple(map(str, without))
    if not words:
        raise InputError("name at least one object to take away")
    clip = _clip(source, zones, fps)
    if clip.log:
        raise InputError("an event log cannot be replayed; `butfor why` judges its causes")
    episode = clip.episode
    unknown = None if target is None else Outcome(str(target), None)
    answer = WhatIf(clip.method, words, unknown, reason=clip.problem, notes=_notes(clip))
    if episode is None:
        return answer
    gone = objects_listed(words, episode)
    answer = replace(answer, without=tuple(episode.cast.name(body) for body in sorted(gone)))
    try:
        asked = None if target is None else parse_target(target, episode)
    except CannotTellError as error:
        return replace(answer, reason=str(error))
    if clip.ensemble is None:
        return replace(answer, target=explain.outcome_of(episode, asked) if asked else None)
    answer = explain.what_if(ReplayWorld(Replays(episode, clip.ensemble), asked), gone)
    return replace(answer, notes=_notes(clip) + answer.notes)


def _clip(
    source: Source | Clip,
    zones: Zones,
    fps: float | None,
    video: str | os.PathLike[str] | None = None,
    columns: Columns = None,
) -> Clip:
    if not isinstance(source, Clip):
        return Clip(source, zones, fps, video=video, columns=columns)
    if zones or fps or video or columns:
        raise InputError(
            "give zones and fps to Clip(...), as also video and columns: they decide how the "
            "input is read"
        )
    return source


def _notes(clip: Clip) -> tuple[str, ...]:
    oddities = clip.episode.oddities if clip.episode and clip.ensemble else ()
    more = (
        [f"{len(oddities) - 3} more changes have no contact to explain them"]
        if len(oddities) > 3
        else []
    )
    return (
        *clip.notes,
        *(f"at {oddity.start:.2f} s {oddity.text}" for oddity in oddities[:3]),
        *more,
    )
