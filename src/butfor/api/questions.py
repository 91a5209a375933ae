"""``events``, ``why`` and ``what_if``."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from butfor.api.inputs import Clip, Columns, Source, Zones
from butfor.api.reports import check_report, events_page, reported, setting_of, why_page
from butfor.causes import explain
from butfor.causes.branches import branch_of
from butfor.causes.replays import Replays, ReplayWorld
from butfor.causes.targets import last_notable, parse_target
from butfor.causes.words import objects_listed
from butfor.core.answers import Explanation, Happenings, Outcome, WhatIf
from butfor.core.errors import CannotTellError, InputError
from butfor.files.paths import Where, check_new

if TYPE_CHECKING:
    from butfor.rankers.choice import Named
    from butfor.report.page import Page

BY_WORDS = (None, "text", "words", "position", "previous-event")  # methods for an everyday video


def events(
    source: Source | Clip,
    *,
    zones: Zones = None,
    fps: float | None = None,
    video: Where | None = None,
    columns: Columns = None,
    out: Where | None = None,
    report: Where | None = None,
) -> Happenings:
    """The objects in a video, table of tracks or scene, and what happens to them; or the events of
    a log or an everyday video. ``out`` gets them as a log, in CSV, JSON or VTT, and ``report`` as a
    page."""
    check_report(report)
    if out is not None:
        from butfor.files.logs import WRITTEN, write_log

        check_new(Path(out), WRITTEN)
    read = partial(_clip, source, zones, fps, video, columns)
    found, page = _events(read())
    if out is not None and found.reason:
        found = replace(found, notes=(f"{out} was not written",))
    elif out is not None:
        write_log(Path(out), found.events, found.to_dict())
    return reported(found, report, page, lambda: _events(read())[1]())


def _events(clip: Clip) -> tuple[Happenings, Callable[[], Page]]:
    if log := clip.story():
        found = Happenings(events=log, notes=tuple(clip.notes))
    elif clip.episode:
        found = Happenings(clip.objects, clip.episode.timeline, notes=tuple(clip.notes))
    else:
        found = Happenings(reason=clip.problem)
    return found, partial(events_page, clip, found)


def why(
    source: Source | Clip,
    target: str | int | None = None,
    *,
    zones: Zones = None,
    fps: float | None = None,
    method: Named | None = None,
    video: Where | None = None,
    columns: Columns = None,
    report: Where | None = None,
) -> Explanation:
    """Why ``target`` happened, or why it did not.

    ``target`` is an event's id, a time (``"@4.2"``) or words (``"black enters gate"``); by default
    the last notable event. ``zones`` maps names to ``(x0, y0, x1, y1)``. ``method`` names a ranker,
    which guesses and replays nothing: a rule, a checkpoint's folder, or a function of your own.
    A log, or a video with nothing to replay, is judged by its events' words. ``report`` gets a page
    with the evidence.
    """
    check_report(report)

    def asked() -> tuple[Explanation, Callable[[], Page]]:
        clip = _clip(source, zones, fps, video, columns)
        answer, world = _why(clip, target, method)

        def again(id: int) -> Explanation:
            return _why(clip, id, method or answer.method)[0]

        return answer, partial(why_page, clip, answer, world, target, method, again)

    answer, page = asked()
    return reported(answer, report, page, lambda: asked()[1]())


def _why(
    clip: Clip, target: str | int | None, method: Named | None
) -> tuple[Explanation, ReplayWorld | None]:
    guesser = None
    if clip.log or (clip.is_everyday and method in BY_WORDS and clip.story()):
        from butfor.api.logs import explain_log

        return explain_log(clip.story(), target, method, tuple(clip.notes), not clip.log), None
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
        return answer, None
    answer = replace(answer, events=episode.timeline)
    try:
        asked = last_notable(episode) if target is None else parse_target(target, episode)
    except CannotTellError as error:
        return replace(answer, reason=clip.problem or str(error)), None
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
        return guesser.guess(clip, answer) if guesser else answer, None
    world = ReplayWorld(Replays(episode, clip.ensemble), asked)
    answer = explain.explain(world, asked)
    return replace(answer, notes=notes + answer.notes), world


def what_if(
    source: Source | Clip,
    without: str | Iterable[str],
    target: str | int | None = None,
    *,
    zones: Zones = None,
    fps: float | None = None,
    out: Where | None = None,
) -> WhatIf:
    """What would have happened without some objects, and how likely ``target`` would have been.

    ``out`` gets both side by side, as MP4 or GIF.
    """
    if out is not None:
        from butfor.files.video import WRITTEN

        check_new(Path(out), WRITTEN)
    unwritten = (f"{out} was not written, since no replay can be trusted",) if out else ()
    words = (without,) if isinstance(without, str) else tuple(map(str, without))
    if not words:
        raise InputError("name at least one object to take away")
    clip = _clip(source, zones, fps)
    if clip.log:
        raise InputError("an event log cannot be replayed; `butfor why` judges its causes")
    episode = clip.episode
    unknown = None if target is None else Outcome(str(target), None)
    answer = WhatIf(
        clip.method, words, unknown, reason=clip.problem, notes=_notes(clip) + unwritten
    )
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
    world = ReplayWorld(Replays(episode, clip.ensemble), asked)
    answer = explain.what_if(world, gone)
    if out is not None and not answer.reason and (branch := branch_of(world, gone)):
        from butfor.report.film import write_film

        write_film(Path(out), setting_of(clip), branch)
        unwritten = ()
    return replace(answer, notes=_notes(clip) + answer.notes + unwritten)


def _clip(
    source: Source | Clip,
    zones: Zones,
    fps: float | None,
    video: Where | None = None,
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
