"""``why`` where there is no physics to replay: on a log, or on an everyday video's captions."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from butfor.causes.logged_targets import logged_target
from butfor.core.answers import Cause, Explanation, Outcome
from butfor.core.errors import InputError
from butfor.core.events import Timeline
from butfor.core.extras import optional_imports
from butfor.files.logs import timeline_of
from butfor.rankers.cases import Case
from butfor.rankers.choice import Named
from butfor.rankers.for_logs import LogRanker
from butfor.rankers.guesses import SUREST
from butfor.rankers.metrics import chosen


def captioned(video: Path) -> Timeline:
    with optional_imports("language"):
        from butfor.vision.narration import Narrator
    return timeline_of(Narrator()(video))


def explain_log(
    timeline: Timeline,
    target: str | int | None,
    method: Named | None,
    notes: tuple[str, ...],
    from_pixels: bool,
) -> Explanation:
    ranker = LogRanker.of(method or "text")
    unknown = Outcome(str(target), None)
    answer = Explanation(ranker.name, "cannot-tell", unknown, None, (), {}, timeline, False)
    try:
        event = timeline[-1] if target is None else logged_target(target, timeline)
    except InputError as error:
        if not from_pixels:
            raise
        # It may well have happened, with no caption to say so.
        return replace(answer, reason=f"among the captions, {error}", notes=notes)
    if target is None:
        notes += ("this is the last event; choose another with --target",)
    answer = replace(answer, target=Outcome(event.text, True, event.id, event.start), notes=notes)
    if event.id == 1:
        return replace(answer, reason="no event comes before it")
    window = timeline[max(0, event.id - 1 - ranker.window) : event.id]
    renumbered = tuple(replace(each, id=id) for id, each in enumerate(window, 1))
    count = len(window)
    case = Case(
        0, renumbered, (), np.array([count - 1]), np.zeros((1, count), bool), np.zeros((count, 0))
    )
    try:
        (scores,) = ranker([case])
    except InputError as error:
        if method:
            raise
        ranker = LogRanker.of("words")
        (scores,) = ranker([case])
        notes += (f"only positions and shared words were weighed, and not meanings, since {error}",)
    if window[0].id > 1:
        notes += (f"only the last {count - 1} of the {event.id - 1:,} earlier events were weighed",)
    if not ranker.weights:
        notes += (f"the scores of {ranker.name} are not probabilities here",)
    shares = scores[0].round(3).clip(max=SUREST).tolist()
    order, picked = sorted(range(count - 1), key=lambda at: (-shares[at], -at)), chosen(scores)[0]
    causes = tuple(
        Cause((), "caused", shares[at], window[at].id, (window[at].id, event.id), 0, 0)
        for at in order
        if picked[at]
    )
    unlikely = {window[at].id: shares[at] for at in order if not picked[at]}
    answer = replace(answer, method=ranker.name, unlikely=unlikely, notes=notes)
    if not causes:
        return replace(answer, reason=f"{ranker.name} picks no earlier event as a cause")
    return replace(answer, verdict="explained", causes=causes)
