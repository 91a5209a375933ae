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
from butfor.twin.shots import Shot


class Guesser:
    def __init__(self, method: Named) -> None:
        self.choice = Choice.of(method)
        self.name, self.ranker = self.choice.name, self.choice.ranker(spare_main=True)

    def guess(self, clip: Clip, shot: Shot, answer: Explanation) -> Explanation:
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
        before = shot.episode.first_id - 1  # the events of earlier shots
        id -= before
        within(id - 1, MAX_RANKED, "events before the target", self.name)
        case = _case(clip, shot, id)
        causes = tuple(guessed_causes(case, self.ranker([case])[0])) if id > 1 else ()
        causes = tuple(
            replace(c, trigger=(c.trigger or 0) + before, chain=tuple(n + before for n in c.chain))
            for c in causes
        )
        if not causes:
            return replace(answer, reason=f"{self.name} picks no earlier event as the trigger")
        notes = [*answer.notes, *filter(None, [shot.problem])]
        if self.choice.checkpoint:
            notes.append(
                "the ranker learned only from events that have a trigger, in its dataset's "
                "scenes; elsewhere its scores are not probabilities"
            )
        return replace(answer, verdict="explained", reason=None, causes=causes, notes=tuple(notes))


def _case(clip: Clip, shot: Shot, target: int) -> Case:
    episode, centres = shot.episode, shot.tracks.centres
    events = tuple(replace(event, id=id) for id, event in enumerate(episode.timeline[:target], 1))
    things = episode.cast.things
    side = max(shot.tracks.size or (np.nanmax(abs(centres.real)), np.nanmax(abs(centres.imag))))
    features = object_features(events, things, episode.record, float(side))
    objects, unknown = tuple(thing.name for thing in things), np.zeros((1, target), bool)
    return Case(0, events, objects, np.array([target - 1]), unknown, features, clip.video)
