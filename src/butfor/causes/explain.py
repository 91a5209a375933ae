"""The but-for test's results as answers to "why?" and "what if?"."""

from __future__ import annotations

import statistics
from dataclasses import replace

from butfor.causes.butfor import SETTLED, Effect, effect_of, effects_of
from butfor.causes.changes import changes_of
from butfor.causes.episode import Episode
from butfor.causes.replays import ReplayWorld, unexplained
from butfor.causes.targets import Target
from butfor.causes.triggers import story
from butfor.core.answers import Cause, Explanation, Outcome, WhatIf
from butfor.core.events import Event

TOO_CLOSE = 0.2  # a removal at least this likely to matter is not cleared


def outcome_of(episode: Episode, target: Target) -> Outcome:
    time = target.time_in(episode.record, episode.cast)
    if time is None or time > episode.end:
        return Outcome(target.text, False)
    event = target.event_in(episode)
    return Outcome(target.text, True, event.id if event else None, event.start if event else time)


def explain(world: ReplayWorld, target: Target) -> Explanation:
    episode, outcome = world.episode, outcome_of(world.episode, target)
    names = [thing.name for thing in episode.cast.things]
    answer = Explanation(
        world.ensemble.method,
        "cannot-tell",
        outcome,
        events=episode.timeline,
        fit=world.ensemble.summary(),
    )
    oddities = _own_oddities(world, target)
    if leaps := [oddity for oddity in oddities if oddity.kind != "swerve"]:
        return replace(answer, reason=unexplained(leaps[0], episode.cast.view))
    # Taking away one party to a contact that never happened cannot bring it about.
    spared = {names[target.main], *(() if outcome.happened else target.partners)}
    effects = effects_of(world, [body for body, name in enumerate(names) if name not in spared])
    until = episode.end if world.seen is None else world.seen
    pushes = [
        effect_of(world, frozenset({index}))
        for index, push in enumerate(episode.cast.pushes, len(names))
        if episode.record.time_at(push.first) < until
    ]
    pushes = [effect for effect in pushes if not effect.problem and effect.probability >= 0.5]

    def is_partner(effect: Effect) -> bool:
        return _names(world, effect)[0] in target.partners and len(effect.without) == 1

    decisive = [effect for effect in effects if not effect.problem and effect.probability >= 0.5]
    decisive.sort(key=lambda effect: (-effect.probability, is_partner(effect)))
    named = {body for effect in decisive for body in effect.without}
    rest = [effect for effect in effects if effect not in decisive]
    doubts = [
        _doubt(world, effect)
        for effect in rest
        if effect.problem or effect.probability >= TOO_CLOSE
    ]
    # That a contact needs both its parties explains nothing while the rest is unknown.
    told = (
        pushes
        or not all(map(is_partner, decisive))
        or (decisive and not any(e.problem for e in rest))
    )
    if not told and (oddities or doubts):
        return replace(
            answer, reason=unexplained(oddities[0], episode.cast.view) if oddities else doubts[0]
        )

    alone = [e for e in rest if len(e.without - named) == len(e.without) == 1 and not e.problem]
    timing = sorted(
        (e for e in alone if e.chance(len(e.delays)) > 0.5), key=lambda e: -e.chance(len(e.delays))
    )
    events = list(episode.timeline)
    causes = tuple(
        _cause(world, target, effect, effect in timing, events)
        for effect in decisive + pushes + timing
    )
    cleared = {
        _names(world, e)[0]: e.probability
        for e in alone
        if e.probability < TOO_CLOSE and e not in timing
    }
    answer = replace(answer, causes=causes, cleared=cleared, events=tuple(events))
    if told:
        unsure = _assumptions(world) if (decisive + pushes)[0].probability < 1 - SETTLED else []
        return replace(answer, verdict="explained", notes=(*dict.fromkeys(doubts), *unsure))
    late = (
        f"it is on course to happen at {world.coming:.2f} s, after the clip ends"
        if world.coming
        else None
    )
    return replace(answer, verdict="no-cause", reason=late)


def _names(world: ReplayWorld, effect: Effect) -> tuple[str, ...]:
    return tuple(world.episode.cast.name(body) for body in sorted(effect.without))


def _cause(
    world: ReplayWorld, target: Target, effect: Effect, only_in_time: bool, events: list[Event]
) -> Cause:
    trigger, chain = story(world, target, effect, events)
    cause = Cause(
        _names(world, effect) if min(effect.without) < len(world.episode.cast.things) else (),
        "prevented" if world.seen is None else "caused",
        effect.probability,
        trigger.id if trigger else None,
        tuple(event.id for event in chain),
        len(effect.counted),
        effect.changed,
    )
    if not only_in_time:
        return cause
    delay, shifted = statistics.median(effect.delays), len(effect.delays)
    return replace(
        cause,
        relation="hastened" if delay > 0 else "delayed",
        probability=effect.chance(shifted),
        changed=shifted,
        seconds=round(abs(delay), 2),
    )


def what_if(world: ReplayWorld, without: frozenset[int]) -> WhatIf:
    episode, target = world.episode, world.target
    effect = effect_of(world, without)
    names = _names(world, effect)
    outcome = outcome_of(episode, target) if target else None
    answer = WhatIf(world.ensemble.method, names, outcome, fit=world.ensemble.summary())
    needed = target is not None and (
        target.main in without or (bool(target.partners) and target.partners <= set(names))
    )
    leaps = (
        [oddity for oddity in _own_oddities(world, target) if oddity.kind != "swerve"]
        if target
        else []
    )
    if not needed and (leaps or effect.problem):
        return replace(answer, reason=effect.problem or unexplained(leaps[0], episode.cast.view))
    lost, gained = changes_of(world, effect)
    answer = replace(answer, lost=tuple(lost), gained=tuple(gained), runs=len(effect.counted))
    if outcome is None or needed:
        return replace(answer, probability=0.0 if needed else None)
    if SETTLED < effect.probability < 1 - SETTLED:
        answer = replace(answer, notes=tuple(_assumptions(world)))
    if outcome.happened:
        return replace(answer, probability=round(1 - effect.probability, 3))
    # What was on course to happen after the end counts only if the removal brings it into the clip.
    coming = [
        world.time_in(world.arms(dict.fromkeys(without, 0), run).without.record) or 0.0
        for run, trial in effect.counted.items()
        if trial.delay
    ]
    return replace(
        answer,
        probability=effect.chance(effect.changed + sum(time <= episode.end for time in coming)),
    )


def _own_oddities(world: ReplayWorld, target: Target) -> list[Event]:
    """What befell the target's own objects, unexplained, before the target was decided."""
    own = {world.episode.cast.name(target.main), *target.partners}
    until = world.episode.end if world.seen is None else world.seen
    # Vanishing in the zone, as into a pocket, is the target itself.
    return [
        oddity
        for oddity in world.episode.oddities
        if oddity.main in own
        and oddity.start < until
        and oddity.kind != "appear"
        and not world.in_zone(oddity)
    ]


def _doubt(world: ReplayWorld, effect: Effect) -> str:
    """Why a removal is neither a cause nor cleared."""
    if effect.problem:
        return effect.problem
    who, counts = " and ".join(_names(world, effect)), f"{effect.changed} of {len(effect.counted)}"
    close = f"it is too close to call: without {who}, the outcome changes in {counts} replays"
    return "; ".join([close, *_assumptions(world)])


def _assumptions(world: ReplayWorld) -> list[str]:
    """What the clip leaves open, for an answer that is not sure."""
    unsure = dict.fromkeys(p.name for p in world.episode.cast.fixed if 0.1 < p.solidity < 0.9)
    return [f"nothing shows whether {' or '.join(list(unsure)[:4])} is solid"] if unsure else []
