"""The but-for test's results as answers to "why?" and "what if?"."""

from __future__ import annotations

import statistics
from dataclasses import replace

from butfor.causes.butfor import Effect, effect_of, effects_of
from butfor.causes.changes import changes_of
from butfor.causes.episode import Episode
from butfor.causes.replays import ReplayWorld, unexplained
from butfor.causes.targets import Target
from butfor.causes.triggers import chain_from, decisive_meeting, meetings_of
from butfor.core.answers import Cause, Explanation, Outcome, WhatIf
from butfor.core.events import Event

TOO_CLOSE = 0.3  # a removal at least this likely to matter is not cleared


def outcome_of(episode: Episode, target: Target) -> Outcome:
    time = target.time_in(episode.record, episode.cast)
    if time is None or time > episode.end:
        return Outcome(target.text, False)
    event = target.event_in(episode)
    return Outcome(target.text, True, event.id if event else None, event.start if event else time)


def explain(world: ReplayWorld, target: Target) -> Explanation:
    episode = world.episode
    names = [thing.name for thing in episode.cast.things]
    outcome = outcome_of(episode, target)
    answer = Explanation(
        world.ensemble.method,
        "cannot-tell",
        outcome,
        events=episode.timeline,
        fit=world.ensemble.summary(),
    )
    oddities = _own_oddities(world, target)
    if leaps := [oddity for oddity in oddities if oddity.kind != "swerve"]:
        return replace(answer, reason=unexplained(leaps[0]))
    # Taking away one party to a contact that never happened cannot bring it about.
    candidates = [
        body
        for body, name in enumerate(names)
        if body != target.main and (outcome.happened or name not in target.partners)
    ]
    effects = effects_of(world, candidates)
    sound = [effect for effect in effects if not effect.problem]
    decisive = [effect for effect in sound if effect.probability >= 0.5]
    decisive.sort(key=lambda e: (-e.probability, names[min(e.without)] in target.partners))

    events, causes = list(episode.timeline), []
    for effect in decisive:
        trigger, chain = _story(world, target, effect, events)
        causes.append(
            Cause(
                tuple(names[body] for body in sorted(effect.without)),
                "caused" if outcome.happened else "prevented",
                effect.probability,
                trigger.id if trigger else None,
                tuple(event.id for event in chain),
                len(effect.counted),
                effect.changed,
            )
        )
    named = {body for effect in decisive for body in effect.without}
    others = [e for e in sound if len(e.without) == 1 and not e.without <= named]
    timing = [effect for effect in others if effect.chance(len(effect.delays)) > 0.5]
    for effect in sorted(timing, key=lambda effect: -len(effect.delays)):
        delay = statistics.median(effect.delays)
        trigger, chain = _story(world, target, effect, events)
        causes.append(
            Cause(
                (names[min(effect.without)],),
                "hastened" if delay > 0 else "delayed",
                effect.chance(len(effect.delays)),
                trigger.id if trigger else None,
                tuple(event.id for event in chain),
                len(effect.counted),
                len(effect.delays),
                round(abs(delay), 2),
            )
        )

    def label(effect: Effect) -> str:
        return " and ".join(names[body] for body in sorted(effect.without))

    open_questions = [
        f"for {label(effect)}: {effect.problem}"
        if effect.problem
        else _too_close(world, effect, label(effect))
        for effect in effects
        if effect not in decisive and (effect.problem or effect.probability >= TOO_CLOSE)
    ]
    cleared = {
        label(e): e.probability for e in others if e.probability < TOO_CLOSE and e not in timing
    }
    answer = replace(answer, causes=tuple(causes), cleared=cleared, events=tuple(events))
    # That a contact needs both its parties explains nothing while the rest is unknown.
    telling = [
        e for e in decisive if len(e.without) > 1 or names[min(e.without)] not in target.partners
    ]
    if telling or (decisive and not any(effect.problem for effect in effects)):
        return replace(
            answer,
            verdict="explained",
            notes=tuple(f"cannot tell {question}" for question in open_questions),
        )
    if oddities:
        return replace(answer, reason=unexplained(oddities[0]), causes=())
    if open_questions:
        return replace(answer, reason=open_questions[0], causes=())
    coming = world.coming
    late = (
        None
        if coming is None
        else f"it is on course to happen at {coming:.2f} s, after the clip ends"
    )
    return replace(answer, verdict="no-cause", reason=late)


def what_if(world: ReplayWorld, without: frozenset[int]) -> WhatIf:
    episode, target = world.episode, world.target
    names = tuple(episode.cast.name(body) for body in sorted(without))
    outcome = outcome_of(episode, target) if target else None
    answer = WhatIf(world.ensemble.method, names, outcome, fit=world.ensemble.summary())
    effect = effect_of(world, without)
    needed = target is not None and (
        target.main in without or (bool(target.partners) and target.partners <= set(names))
    )
    leaps = (
        [oddity for oddity in _own_oddities(world, target) if oddity.kind != "swerve"]
        if target
        else []
    )
    if not needed and (leaps or effect.problem):
        return replace(answer, reason=effect.problem or unexplained(leaps[0]))
    lost, gained = changes_of(world, effect)
    answer = replace(answer, lost=tuple(lost), gained=tuple(gained), runs=len(effect.counted))
    if outcome is None or needed:
        return replace(answer, probability=0.0 if needed else None)
    if outcome.happened:
        return replace(answer, probability=round(1 - effect.probability, 3))
    # What was on course to happen after the end counts only if the removal brings it into the clip.
    coming = [
        world.time_in(world.arms(dict.fromkeys(without, 0), run).without.record) or 0.0
        for run, trial in enumerate(effect.trials)
        if trial.faithful and not trial.doubt and trial.delay
    ]
    return replace(
        answer,
        probability=effect.chance(effect.changed + sum(time <= episode.end for time in coming)),
    )


def _own_oddities(world: ReplayWorld, target: Target) -> list[Event]:
    """What befell the target's own objects, unexplained, before the target was decided."""
    own = {world.episode.cast.name(target.main), *target.partners}
    until = world.episode.end if world.seen is None else world.seen
    return [
        o
        for o in world.episode.oddities
        if o.main in own and o.start < until and o.kind != "appear"
    ]


def _too_close(world: ReplayWorld, effect: Effect, who: str) -> str:
    unsure = dict.fromkeys(
        part.name for part in world.episode.cast.fixed if 0.1 < part.solidity < 0.9
    )
    hint = f", and nothing shows whether {' or '.join(unsure)} is solid" if unsure else ""
    return (
        f"for {who}: it is too close to call, as the outcome changes in {effect.changed} of "
        f"{len(effect.counted)} replays{hint}"
    )


def _story(
    world: ReplayWorld, target: Target, effect: Effect, events: list[Event]
) -> tuple[Event | None, list[Event]]:
    """A cause's trigger and chain. Prevented events that the chain needs are added to
    ``events``."""
    episode = world.episode
    timeline, objects = episode.timeline, {thing.name for thing in episode.cast.things}
    gone = [episode.cast.name(body) for body in effect.without]
    goals = {episode.cast.name(target.main), *target.partners} & objects
    happened = target.event_in(episode) if world.seen is not None else None
    ending = [happened] if happened else []
    meetings = sorted(
        {e for name in gone for e in meetings_of(timeline, name, objects)}, key=lambda e: e.id
    )
    if (
        world.seen is not None
    ):  # Algorithm 1: its first contact from which a path leads to the target
        for meeting in meetings:
            if chain := chain_from(timeline, meeting, goals, world.seen, objects):
                return meeting, list(dict.fromkeys(chain + ending))

    meetings = [
        meeting for meeting in meetings if world.seen is None or meeting.start <= world.seen
    ]
    trigger = decisive_meeting(world, effect, meetings)
    gained = [change.event for change in changes_of(world, effect)[1]]
    instead = next((event for event in gained if target.fits(event, episode.cast)), None)
    until = world.seen if world.seen is not None else instead.start if instead else episode.end
    path = chain_from(timeline, trigger, goals, until, objects) if trigger else None
    kept_away = (
        []
        if path
        else [
            e
            for e in gained
            if e.start < until and goals & {e.main, e.partner} and e.partner in objects
        ]
    )
    chain = list(path or ([trigger] if trigger else []))
    for event in kept_away + ([instead] if instead and not happened else []):
        events.append(replace(event, id=len(events) + 1, prevented=True))
        chain.append(events[-1])
    return trigger, chain + ending
