"""Which of a video's shots a question is about."""

from __future__ import annotations

from collections.abc import Sequence

from butfor.causes.explain import outcome_of
from butfor.causes.targets import NEAR_IN_TIME, id_in, parse_target, time_in
from butfor.causes.timeline import notable
from butfor.causes.words import objects_listed
from butfor.core.errors import CannotTellError, InputError
from butfor.twin.shots import Shot


def shot_for(
    shots: Sequence[Shot], target: str | int | None, without: Sequence[str] = ()
) -> tuple[Shot, tuple[str, ...]]:
    """The shot, and a note on the choice."""
    if len(shots) == 1:
        return shots[0], ()
    text = " ".join(str(target).split())
    if (id := id_in(text)) is not None:
        fits = [s for s in shots if any(event.id == id for event in s.episode.timeline)]
        if not fits:
            raise InputError(f"no event has the id {id}; `butfor events` lists them")
    elif (time := time_in(text)) is not None:
        fits = [min(shots, key=lambda s: max(s.start - time, time - s.episode.end, -NEAR_IN_TIME))]
    else:
        fits = _fitting(shots, target, without)
    clear = [shot for shot in fits if shot.ensemble and not shot.episode.oddities]
    shot = (clear or fits)[-1 if target is None else 0]
    others = f"; {len(fits) - 1} more fit too" if target is not None and len(fits) > 1 else ""
    return shot, (
        f"this is shot {shots.index(shot) + 1} of {len(shots)}, from {shot.start:.2f} to "
        f"{shot.episode.end:.2f} s{others}; choose another with --start and --end, or an "
        "event's id",
    )


def _fitting(shots: Sequence[Shot], target: str | int | None, without: Sequence[str]) -> list[Shot]:
    """Those in which the words mean something; of them, those in which it happens."""
    understood, happened, errors = [], [], []
    for shot in shots:
        episode = shot.episode
        try:
            objects_listed(without, episode)
            if target is None:
                happens = bool(notable(episode.timeline, shot.start))
            else:
                happens = bool(outcome_of(episode, parse_target(target, episode)).happened)
        except (InputError, CannotTellError) as error:
            errors.append((len(episode.cast.things), error))
        else:
            understood.append(shot)
            happened += [shot] * happens
    if not understood:
        raise max(errors, key=lambda entry: entry[0])[1]
    return happened or understood
