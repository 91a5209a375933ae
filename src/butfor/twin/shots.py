"""One unbroken stretch of an input, with its twin if one fits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from butfor.causes.contacts import Oddity
from butfor.causes.episode import Ensemble, Episode
from butfor.causes.observation import Observation
from butfor.causes.timeline import Cast
from butfor.core.errors import CannotTellError
from butfor.core.events import Event
from butfor.core.tracks import Tracks
from butfor.twin.twin import Twin

if TYPE_CHECKING:
    from butfor.vision.watch import Picture


@dataclass(frozen=True, eq=False)
class Shot:
    episode: Episode
    tracks: Tracks
    ensemble: Ensemble | None
    problem: str | None = None
    """Why no twin fits."""
    picture: Picture | None = None
    notes: tuple[str, ...] = ()
    seen: Observation | None = None
    """None for a scene."""

    @property
    def start(self) -> float:
        return float(self.episode.record.times[0])


def shot_of(seen: Observation, picture: Picture | None = None, first_id: int = 1) -> Shot:
    twin, problem = None, None
    try:
        twin = Twin(seen)
    except CannotTellError as error:
        problem = str(error)
    record, oddities = (twin or seen).record, (twin or seen).oddities
    cast = Cast(
        seen.stage.things, seen.fixed, seen.zones, seen.rate, seen.tracks.view, record.pushes
    )

    def event(oddity: Oddity) -> Event:
        time, at = float(np.interp(oddity.time, seen.clock, record.times)), oddity.at
        return Event(
            0, time, time, oddity.kind, cast.name(oddity.body), None, (at.real, at.imag), time
        )

    unexplained = tuple(map(event, sorted(oddities, key=lambda oddity: oddity.time)))
    episode = Episode(
        cast,
        record,
        float(record.times[-1]),
        unexplained,
        first_id,
        picture.camera if picture and picture.motions else None,
    )
    return Shot(episode, seen.tracks, twin, problem, picture, tuple(seen.notes), seen)
