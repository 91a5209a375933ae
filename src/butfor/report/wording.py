"""What a page says of each kind of answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from butfor.causes.branches import Branch, branch_of
from butfor.causes.episode import OVERRUN
from butfor.causes.replays import ReplayWorld
from butfor.core.answers import Cause, Explanation, Happenings, capital, listed, percent
from butfor.core.events import LOGGED, PUSH, logged
from butfor.core.replies import Answer
from butfor.report.page import Choice, Page

MOST_BRANCHES, MOST_LISTED = 24, 40
_TESTED = (
    "Each object was taken away in turn, and what follows was replayed many times. An object "
    "keeps to "
    "its recorded path until the removal touches it. A replay counts only if its control, which "
    f"removes nothing, reproduces what was seen. Replays run {OVERRUN:g} s past the end."
)
METHODS = {
    "twin": [
        "The objects were tracked, and a twin of the scene was fitted to their motion. It assumes "
        "rigid bodies that move in one plane, with nothing out of view pushing them. A push that "
        "is seen is made again in each replay, if its object is still there.",
        _TESTED,
    ],
    "scene": ["The scene file was simulated, from starts that differ by a slight nudge.", _TESTED],
}
_FITTED = {
    "bounce": "Bounce between objects",
    "wall_bounce": "Bounce off walls",
    "friction": "Friction",
    "gravity": "Gravity",
    "drag": "Drag",
    "braking": "Braking",
}


def tell_why(page: Page, answer: Explanation) -> None:
    target, first = answer.target, answer.causes[0] if answer.causes else None
    page.events, page.target, page.notes = answer.events, target.event, answer.notes
    asked, texts = f"\u201c{target.text.rstrip('.')}\u201d", {e.id: e.text for e in answer.events}
    is_log = bool(answer.events) and answer.events[0].kind == LOGGED
    untested = [
        f"The ranker \u201c{_unplaced(answer.method)}\u201d weighed the earlier events. "
        "Nothing was replayed."
    ]
    page.method = METHODS.get(answer.method, untested) if answer.tested or not answer.reason else []
    page.fit = _fit(answer.fit or {})
    if answer.verdict == "cannot-tell":
        page.headline = f"Cannot tell what decided {asked}." if target.text else "Cannot tell."
        page.sureness = f"The reason: {answer.reason}."
    elif answer.verdict == "no-cause" or first is None:
        page.headline = f"No other object made the difference to {asked}."
        if not target.happened:
            page.headline = (
                f"\u201c{capital(asked[1:])} did not happen, and no other object prevented it."
            )
        doubt = max(answer.cleared.values(), default=None)
        said = [f"{capital(listed(c.objects))} only {c.relation} it." for c in answer.causes]
        said += [f"{capital(answer.reason)}."] if answer.reason else []
        sure = (
            "" if doubt is None else f"At least {percent(1 - doubt)} sure of each that is cleared."
        )
        page.sureness = " ".join([*said, sure]).strip() or "Tested by replay."
    elif answer.tested:
        alike = [c for c in answer.causes if c.relation == first.relation]
        named = tuple(dict.fromkeys(name for cause in alike for name in cause.objects))
        who = listed(named) if named else answer.name_of(first)
        page.headline = f"{capital(who)} {first.relation} {asked}."
        low, high = percent(alike[-1].probability), percent(first.probability)
        page.sureness = f"{high if low == high else f'{low} to {high}'} sure, tested by replay."
    else:
        who = (
            listed(first.objects)
            if first.objects
            else f"\u201c{capital(texts[first.trigger or 0]).rstrip('.')}\u201d"
        )
        page.headline = f"{capital(who)} may have led to {asked}."
        source = "a judgement from the text" if is_log else f"a guess by {_unplaced(answer.method)}"
        page.sureness = f"{percent(first.probability)}: {source}, not a tested cause."
    if not answer.tested:
        page.groups = {"Likely causes": guesses_of(answer), "Less likely": []}
        for id, share in answer.unlikely.items():
            page.groups["Less likely"].append(Choice(texts[id], percent(share), event=id))
        page.causes = {target.event: guesses_of(answer)} if target.event and answer.causes else {}


def _unplaced(model: str) -> str:
    """A page may be mailed, so it does not say where a model's folder is."""
    return Path(model).name if Path(model).is_absolute() else model


def guesses_of(answer: Explanation) -> list[Choice]:
    texts = {event.id: event.text for event in answer.events}
    return [
        Choice(texts[c.trigger], f"{percent(c.probability)}, untested", None, c.trigger, c.chain)
        for c in answer.causes
        if c.trigger
    ]


def show_replays(page: Page, answer: Explanation, world: ReplayWorld) -> None:
    """A branch for each cause and each cleared object, and then for the others, which may be the
    causes of other events."""
    names = [thing.name for thing in world.episode.cast.things]
    pushes = [event.id for event in world.episode.timeline if event.kind == PUSH]

    def removed(cause: Cause) -> tuple[str, ...]:
        return cause.objects or (
            world.episode.cast.name(len(names) + pushes.index(cause.trigger or 0)),
        )

    indices = {name: body for body, name in enumerate(names)}
    indices |= {
        removed(c)[0]: len(names) + pushes.index(c.trigger or 0)
        for c in answer.causes
        if not c.objects
    }
    wanted = [*map(removed, answer.causes), *((name,) for name in (*answer.cleared, *names))]
    wanted, places = list(dict.fromkeys(wanted)), dict[tuple[str, ...], int]()
    if len(wanted) > MOST_BRANCHES:
        page.notes = (*page.notes, f"only the first {MOST_BRANCHES} removals can be watched here")
    for objects in wanted[:MOST_BRANCHES]:
        if branch := branch_of(world, frozenset(indices[name] for name in objects)):
            places[objects] = len(page.branches)
            page.branches.append((branch, f"Without {listed(objects)}", _ending(branch, answer)))
    page.groups = {
        heading: [
            Choice(answer.name_of(c), _evidence(c), places.get(removed(c)), None, c.chain)
            for c in answer.causes
            if (c.seconds is None) == (heading == "Causes")
        ]
        for heading in ("Causes", "Changed only the time")
    } | {
        "Tested and cleared": [
            Choice(
                capital(listed((name,))),
                f"made no difference, {percent(1 - share)} sure",
                places.get((name,)),
            )
            for name, share in answer.cleared.items()
        ],
    }
    page.causes = {event.id: [] for event in answer.events if not event.prevented and places}
    for objects, place in places.items():
        for change in page.branches[place][0].lost:
            if len(objects) == 1 and objects[0] != change.event.main:
                takes_part = objects[0] == change.event.partner
                sure = "takes part in it" if takes_part else f"{percent(change.probability)} sure"
                page.causes[change.event.id].append(Choice(capital(listed(objects)), sure, place))
    if answer.target.event:
        page.causes[answer.target.event] = page.groups["Causes"]


def _ending(branch: Branch, answer: Explanation) -> str:
    if branch.outcome is None:
        return f"In this replay, \u201c{answer.target.text}\u201d does not happen."
    return f"In this replay, \u201c{answer.target.text}\u201d happens at {branch.outcome:.2f} s."


def _evidence(cause: Cause) -> str:
    sure, counts = f"{percent(cause.probability)} sure", f"{cause.changed} of {cause.runs} replays"
    if cause.seconds is not None:
        return f"only {cause.relation} it, by {cause.seconds:.2f} s; {sure}"
    enough = "; any one was enough" * (len(cause.objects) > 1)
    return f"{cause.relation} it, {sure}: the outcome changed in {counts}{enough}"


def _fit(fit: Mapping[str, Any]) -> dict[str, str]:
    def cell(entry: Mapping[str, float]) -> str:
        return f"{entry['value']:.3f} \u00b1 {entry['error']:.3f}"

    held = fit.get("held_out", {})
    misses = {
        "path_error": "Error in predicting unseen motion",
        "bounce_error": "Error in predicting unseen bounces",
    }
    found = {name: f"{held[key]:.1%}" for key, name in misses.items() if held.get(key) is not None}
    found |= {"Collisions measured": str(fit["collisions_measured"])} if fit else {}
    units = {key: f"{fit.get('length_unit')}/s\u00b2" for key in ("gravity", "braking")} | {
        "drag": "/s"
    }
    found |= {
        name: f"{cell(fit[key])} {units.get(key, '')}".strip()
        for key, name in _FITTED.items()
        if fit.get(key)
    }
    return found | {
        f"Relative mass of {name}": cell(m) for name, m in fit.get("masses", {}).items()
    }


def tell_events(page: Page, found: Happenings) -> None:
    page.events, page.notes = found.events, found.notes
    counts = [(len(found.objects), "object"), (len(found.events), "event")][not found.objects :]
    seen = " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts)
    page.headline = "Cannot tell what happens." if found.reason else f"{seen}."
    if found.objects:  # a log's rows are its list
        listing = [
            Choice(f"{e.id}. {e.text}", f"{e.start:.2f} s", event=e.id) for e in found.events
        ]
        page.groups = {"Events": listing[:MOST_LISTED]}
    page.sureness = f"The reason: {found.reason}." if found.reason else "No cause was tested."


def tell_ask(page: Page, answer: Answer) -> None:
    page.events = tuple(logged(n, m.start, m.end, m.text) for n, m in enumerate(answer.evidence, 1))
    page.headline = (
        f"{capital(answer.question).rstrip('?')}? {capital(answer.answer or 'cannot tell')}."
    )
    page.sureness = (
        f"The reason: {answer.reason}."
        if answer.reason
        else "A best guess from the captions below, not a tested cause."
    )
    shares: Sequence[str] = [*map(percent, answer.probabilities or ())]
    shares = shares or ["chosen" * (at == answer.option) for at in range(len(answer.options))]
    page.groups = {"Options": list(map(Choice, answer.options, shares))}
    page.method = [f"{_unplaced(answer.model)} read the captions that bear most on the question."]
    page.notes = answer.notes
