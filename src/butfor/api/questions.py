"""``events``, ``why`` and ``what_if``."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from butfor.api.choosing import shot_for
from butfor.api.inputs import Clip, Source
from butfor.api.measures import track_rows
from butfor.api.reading import Reading
from butfor.api.reports import check_report, events_page, reported, setting_of, why_page
from butfor.causes import explain
from butfor.causes.branches import branch_of
from butfor.causes.fallback import by_contacts, if_untouched
from butfor.causes.replays import Replays, ReplayWorld
from butfor.causes.targets import Target, last_notable, parse_target
from butfor.causes.unseen import why_unknown
from butfor.causes.windows import around
from butfor.causes.words import objects_listed
from butfor.core.answers import Explanation, Happenings, Outcome, WhatIf
from butfor.core.errors import CannotTellError, InputError
from butfor.files.paths import Where, check_new
from butfor.twin.shots import Shot

if TYPE_CHECKING:
    from butfor.api.guesses import Guesser
    from butfor.rankers.choice import Named
    from butfor.report.page import Page

REPLAYED = (None, "twin", "scene")
BY_WORDS = (None, "text", "words", "position", "previous-event")  # methods for an everyday video


def events(
    source: Source | Clip,
    *,
    out: Where | None = None,
    tracks: Where | None = None,
    report: Where | None = None,
    **reading: Unpack[Reading],
) -> Happenings:
    """The objects in a video, table of tracks or scene, and what happens to them; or the events of
    a log or an everyday video. ``out`` gets them as a log, in CSV, JSON or VTT; ``tracks`` the
    positions and velocities, in CSV; and ``report`` a page."""
    check_report(report)
    if out is not None:
        from butfor.files.logs import WRITTEN, write_log

        check_new(Path(out), WRITTEN)
    if tracks is not None:
        check_new(Path(tracks), (".csv",))
        if out is not None and Path(out).resolve() == Path(tracks).resolve():
            raise InputError("out and tracks name the same file")
    read = partial(_clip, source, reading)
    found, page = _events(clip := read())
    unwritten = [out] * bool(found.reason) + [tracks] * (not clip.shots)
    found = replace(
        found, notes=(*found.notes, *(f"{file} was not written" for file in unwritten if file))
    )
    if out is not None and not found.reason:
        write_log(Path(out), found.events, found.to_dict())
    if tracks is not None and clip.shots:
        from butfor.files.tables import write_table

        write_table(
            Path(tracks), track_rows(clip.shots, [clip.units_of(s.tracks) for s in clip.shots])
        )
    return reported(found, report, page, lambda: _events(read())[1]())


def _events(clip: Clip) -> tuple[Happenings, Callable[[], Page]]:
    if log := clip.story():
        found = Happenings(events=log, notes=tuple(clip.notes))
    elif shots := clip.shots:
        notes = [*clip.notes, *(note for shot in shots for note in shot.notes)]
        units = clip.units_of(shots[0].tracks)
        for shot in shots if units.metres else ():
            if shot.seen and shot.seen.gravity:
                gravity = abs(shot.seen.gravity) * clip.units_of(shot.tracks).factor(1, -2)
                notes.append(f"things fall at {gravity:.3g} m/s\u00b2")
        found = Happenings(
            clip.objects,
            tuple(event for shot in shots for event in shot.episode.timeline),
            notes=tuple(dict.fromkeys(notes)),
            shots=tuple((round(shot.start, 3), round(shot.episode.end, 3)) for shot in shots),
            length_unit=units.length,
        )
    else:
        found = Happenings(reason=clip.problem)
    return found, partial(events_page, clip, found)


def why(
    source: Source | Clip,
    target: str | int | None = None,
    *,
    method: Named | None = None,
    report: Where | None = None,
    **reading: Unpack[Reading],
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
        clip = _clip(source, reading)
        answer, shot, world = answer_why(clip, target, method)

        def again(id: int) -> Explanation:
            return answer_why(clip, id, method or answer.method)[0]

        return answer, partial(why_page, clip, shot, answer, world, target, method, again)

    answer, page = asked()
    return reported(answer, report, page, lambda: asked()[1]())


def answer_why(
    clip: Clip, target: str | int | None, method: Named | None, guesser: Guesser | None = None
) -> tuple[Explanation, Shot | None, ReplayWorld | None]:
    """``guesser`` is the ``method``'s, if that is loaded already."""
    if clip.log or (clip.is_everyday and method in BY_WORDS and clip.story()):
        from butfor.api.logs import explain_log

        return (
            explain_log(clip.story(), target, method, tuple(clip.notes), not clip.log),
            None,
            None,
        )
    if method not in REPLAYED and not guesser:
        from butfor.api.guesses import Guesser  # its libraries would slow every other question

        guesser = Guesser(method)
    unknown = Outcome("" if target is None else str(target), None)
    name = guesser.name if guesser else clip.method
    answer = Explanation(
        name, "cannot-tell", unknown, clip.problem, tested=False, notes=tuple(clip.notes)
    )
    shot = None
    if not clip.shots:
        return answer, shot, None
    try:
        shot, chosen = shot_for(clip.shots, target)
        episode = shot.episode
        answer = replace(answer, events=episode.timeline, notes=(*chosen, *_notes(clip, shot)))
        asked = last_notable(episode) if target is None else parse_target(target, episode)
        answer = replace(
            answer,
            target=explain.outcome_of(episode, asked),
            notes=answer.notes + _remarks(shot, asked, target is None),
        )
        if reason := _unknown(shot, asked, answer.target):
            return replace(answer, target=Outcome(asked.text, None), reason=reason), shot, None
        if guesser:
            return guesser.guess(clip, shot, answer), shot, None
        if shot.ensemble is None:
            answer = replace(answer, reason=shot.problem)
            return by_contacts(episode, asked, answer) if method is None else answer, shot, None
        world, notes = _world(shot, asked, answer.target)
    except CannotTellError as error:
        return replace(answer, reason=str(error)), shot, None
    told = explain.explain(world, asked)
    return (
        replace(
            told,
            fit=clip.units_of(shot.tracks).fit(told.fit),
            notes=answer.notes + notes + told.notes,
        ),
        shot,
        world,
    )


def _unknown(shot: Shot, asked: Target, outcome: Outcome | None) -> str | None:
    unseen = shot.seen and outcome and not outcome.happened
    return why_unknown(shot.episode, shot.tracks, asked) if unseen else None


def _remarks(shot: Shot, asked: Target, by_default: bool) -> tuple[str, ...]:
    cast, start = shot.episode.cast, shot.episode.record.centres[0, asked.main]
    return (
        *[
            "this is the last notable event; choose another with --target, as listed by "
            "`butfor events`"
        ]
        * by_default,
        *(
            f"{cast.name(asked.main)} is in {zone.name} from the start"
            for zone in asked.zones
            if zone.holds(start)
        ),
    )


def _world(
    shot: Shot, asked: Target | None, outcome: Outcome | None
) -> tuple[ReplayWorld, tuple[str, ...]]:
    assert shot.ensemble
    episode, ensemble, notes = around(
        shot.episode, shot.ensemble, outcome.time if outcome else None
    )
    return ReplayWorld(Replays(episode, ensemble), asked), notes


def what_if(
    source: Source | Clip,
    without: str | Iterable[str],
    target: str | int | None = None,
    *,
    out: Where | None = None,
    **reading: Unpack[Reading],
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
    clip = _clip(source, reading)
    if clip.log:
        raise InputError("an event log cannot be replayed; `butfor why` judges its causes")
    unknown = None if target is None else Outcome(str(target), None)
    answer = WhatIf(
        clip.method, words, unknown, reason=clip.problem, notes=(*clip.notes, *unwritten)
    )
    if not clip.shots:
        return answer
    try:
        shot, chosen = shot_for(clip.shots, target, words)
        episode, notes = shot.episode, (*chosen, *_notes(clip, shot))
        gone = objects_listed(words, episode)
        answer = replace(
            answer, without=tuple(map(episode.cast.name, sorted(gone))), notes=notes + unwritten
        )
        asked = None if target is None else parse_target(target, episode)
        answer = replace(answer, target=explain.outcome_of(episode, asked) if asked else None)
        if asked and asked.main not in gone and (reason := _unknown(shot, asked, answer.target)):
            return replace(answer, target=Outcome(asked.text, None), reason=reason)
        if shot.ensemble is None:
            return if_untouched(episode, gone, asked, replace(answer, reason=shot.problem))
        world, cut = _world(shot, asked, answer.target)
    except CannotTellError as error:
        return replace(answer, reason=str(error))
    answer = explain.what_if(world, gone)
    if out is not None and not answer.reason and (branch := branch_of(world, gone)):
        from butfor.report.film import write_film

        write_film(Path(out), setting_of(clip, shot, world), branch)
        unwritten = ()
    return replace(
        answer,
        fit=clip.units_of(shot.tracks).fit(answer.fit),
        notes=notes + cut + answer.notes + unwritten,
    )


def _clip(source: Source | Clip, reading: Reading) -> Clip:
    if not isinstance(source, Clip):
        return Clip(source, **reading)
    if given := [name for name, value in reading.items() if value is not None]:
        raise InputError(f"give {given[0]} to Clip(...): it decides how the input is read")
    return source


def _notes(clip: Clip, shot: Shot) -> tuple[str, ...]:
    oddities = shot.episode.oddities if shot.ensemble else ()
    more = [f"{len(oddities) - 3} more changes have no contact to explain them"] * (
        len(oddities) > 3
    )
    return (
        *clip.notes,
        *shot.notes,
        *(f"at {oddity.start:.2f} s {oddity.text}" for oddity in oddities[:3]),
        *more,
    )
