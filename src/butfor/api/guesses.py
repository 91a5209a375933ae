"""``why`` by a ranker."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from butfor.api.inputs import Clip
from butfor.core.answers import Explanation
from butfor.core.limits import MAX_RANKED, within
from butfor.rankers.cases import Case
from butfor.rankers.choice import Choice, Named
from butfor.rankers.features import object_features
from butfor.rankers.guesses import guessed_causes


class Guesser:
    def __init__(self, method: Named) -> None:
        self.choice = Choice.of(method)
        self.name, self.ranker = self.choice.name, self.choice.ranker(spare_main=True)

    def guess(self, clip: Clip, answer: Explanation) -> Explanation:
        """Fill in a ``cannot-tell`` answer that has its target."""
        id = answer.target.event
        if id is None:
            return replace(
                answer,
                reason=(
                    "a ranker explains only an event of the timeline, and this is none; without "
                    "--method, replays can test it"
                ),
            )
        within(id - 1, MAX_RANKED, "events before the target", self.name)
        case = _case(clip, id)
        causes = tuple(guessed_causes(case, self.ranker([case])[0])) if id > 1 else ()
        if not causes:
            return replace(answer, reason=f"{self.name} picks no earlier event as the trigger")
        notes = [*answer.notes, *filter(None, [clip.problem])]
        if self.choice.checkpoint:
            notes.append(
                "the ranker learned only from events that have a trigger, in its dataset's "
                "scenes; elsewhere its scores are not probabilities"
            )
        return replace(answer, verdict="explained", reason=None, causes=causes, notes=tuple(notes))


def _case(clip: Clip, target: int) -> Case:
    assert clip.episode and clip.tracks
    events, things, centres = (
        clip.episode.timeline[:target],
        clip.episode.cast.things,
        clip.tracks.centres,
    )
    side = max(clip.tracks.size or (np.nanmax(abs(centres.real)), np.nanmax(abs(centres.imag))))
    features = object_features(events, things, clip.episode.record, float(side))
    objects, unknown = tuple(thing.name for thing in things), np.zeros((1, target), bool)
    return Case(0, events, objects, np.array([target - 1]), unknown, features, clip.video)
