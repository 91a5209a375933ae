"""Answers from the contacts alone, where the tracks are good but no twin fits them."""

from __future__ import annotations

from dataclasses import replace

from butfor.causes.chains import chain_from, meetings_of
from butfor.causes.episode import Episode
from butfor.causes.replays import unexplained
from butfor.causes.targets import Target
from butfor.core.answers import Cause, Change, Explanation, WhatIf
from butfor.core.events import PUSH

METHOD = "contact-walk"
UNTESTED = 0.5  # a chain of contacts does not say how likely it is to have mattered


def by_contacts(episode: Episode, target: Target, answer: Explanation) -> Explanation:
    """``answer`` is the ``cannot-tell`` that says why no twin fits."""
    timeline, names = episode.timeline, [thing.name for thing in episode.cast.things]
    main, until = (
        names[target.main],
        answer.target.time if answer.target.time is not None else episode.end,
    )
    goals = {main, *target.partners} & set(names)
    ending = [answer.target.event] if answer.target.event else []
    causes, concerned = [], set(goals)
    starts = [((name,), meetings_of(timeline, name, names)) for name in names if name != main]
    for objects, meetings in [*starts, *(((), [e]) for e in timeline if e.kind == PUSH)]:
        chains = (chain_from(timeline, meeting, goals, until, names) for meeting in meetings)
        if chain := next(filter(None, chains), None):
            ids = tuple(dict.fromkeys([*(event.id for event in chain), *ending]))
            causes.append(Cause(objects, "caused", UNTESTED, ids[0], ids, 0, 0))
            concerned |= set(objects)
    odd = [
        o
        for o in episode.oddities
        if o.main in concerned and o.start <= until and o.kind != "appear"
    ]
    if poor := [oddity for oddity in odd if oddity.kind != "swerve" or not causes]:
        return replace(
            answer, reason=f"{answer.reason}; and {unexplained(poor[0], episode.cast.view)}"
        )
    guess = replace(
        answer,
        method=METHOD,
        reason=None,
        notes=(*answer.notes, f"no twin fits, so this is untested: {answer.reason}"),
    )
    if causes and answer.target.happened:
        causes.sort(
            key=lambda cause: (not cause.objects, bool(target.partners & set(cause.objects)))
        )
        return replace(guess, verdict="explained", causes=tuple(causes))
    if not any(meetings_of(timeline, name, names) for name in names) and not episode.cast.pushes:
        return replace(guess, verdict="no-cause", reason="no two objects ever touch")
    return answer  # something may have kept another thing away, which only a replay can show


def if_untouched(
    episode: Episode, without: frozenset[int], target: Target | None, answer: WhatIf
) -> WhatIf:
    """It takes no twin to say that what touches no other object changes nothing for them."""
    names, gone = [thing.name for thing in episode.cast.things], set(answer.without)
    met = {
        name
        for each in gone
        for e in meetings_of(episode.timeline, each, names)
        for name in (e.main, e.partner)
    }
    if met - gone or any(oddity.main not in gone for oddity in episode.oddities):
        return answer
    lost = tuple(
        Change(event, 1.0) for event in episode.timeline if gone & {event.main, event.partner}
    )
    answer = replace(
        answer,
        method=METHOD,
        reason=None,
        lost=lost,
        notes=(*answer.notes, f"no twin fits, so this is untested: {answer.reason}"),
    )
    if target and answer.target:
        needed = target.main in without or (bool(target.partners) and target.partners <= gone)
        return replace(
            answer, probability=0.0 if needed else 0.9 if answer.target.happened else 0.1
        )
    return answer
