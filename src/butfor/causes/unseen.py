"""When tracks do not show that a target happened, and yet cannot show that it did not."""

from __future__ import annotations

import numpy as np

from butfor.causes.episode import Episode
from butfor.causes.pockets import pocket_near
from butfor.causes.replays import unexplained
from butfor.causes.targets import Target
from butfor.core.tracks import Tracks

LOST_FOR = 3  # frames at the end
GRAZE = 1.3  # times the distance at which two objects touch
DEFLECTED = 0.3  # radii from where an object was heading


def why_unknown(episode: Episode, tracks: Tracks, target: Target) -> str | None:
    """For a target that is not in the record."""
    name, path = episode.cast.name(target.main), tracks.centres[:, target.main]
    last = int(np.flatnonzero(~np.isnan(path))[-1])
    if target.zones:
        for oddity in episode.oddities:
            if oddity.main == name and oddity.kind == "vanish":
                return unexplained(oddity, episode.cast.view)
        own = [event for event in episode.timeline if name in (event.main, event.partner)]
        girth, names = tracks.things[target.main].shape.girth, {t.name for t in tracks.things}
        if any(event.kind == "enter" for event in own):
            return None
        pocket = pocket_near(complex(path[last]), girth, target.zones)
        if pocket and last < len(path) - LOST_FOR:
            return f"{name} is last seen beside the {pocket.name}, at {tracks.times[last]:.2f} s"
        for event in filter(lambda event: event.partner in names, own):
            at = episode.record.centres[episode.record.step_near(event.start), target.main]
            if pocket := pocket_near(complex(at), girth, target.zones):
                return (
                    f"{event.text} in the jaws of the {pocket.name}, at {event.start:.2f} s, where "
                    "one ball is easily taken for another"
                )
    for other in sorted(episode.cast.indices(target.partners)):
        if other >= 0 and (time := _unseen_knock(tracks, [target.main, other])) is not None:
            return (
                f"{name} and {episode.cast.name(other)} both change course as they pass, at "
                f"{time:.2f} s, but too little is seen to show a contact"
            )
    return None


def _unseen_knock(tracks: Tracks, pair: list[int]) -> float | None:
    """The first moment at which two are about to meet, and after which neither is where it was
    heading."""
    girths = np.array([tracks.things[body].shape.girth for body in pair])
    paths, spans = tracks.centres[:, pair], np.diff(tracks.times)[:, None]
    now, moves = paths[1:-1], np.diff(paths, axis=0)[:-1] / spans[:-1] * spans[1:]
    between = np.diff(now)[:, :1] + np.diff(moves)[:, :1] * np.linspace(0, 1, 9)
    # A frame that is shown early or late moves everything along its way, and turns nothing.
    made = paths[2:] - now
    along = ((made * moves.conj()).real / (np.abs(moves) ** 2).clip(1e-12)).clip(0.5, 2)
    turned = (np.abs(made - along * moves) > DEFLECTED * girths).all(axis=1)
    found = np.flatnonzero(turned & (np.abs(between) < GRAZE * girths.sum()).any(axis=1))
    return float(tracks.times[found[0] + 1]) if len(found) else None
