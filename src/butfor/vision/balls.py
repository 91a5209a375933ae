"""Which round things on a cloth are balls. A knuckle may be as round, but is seldom free all
round."""

from __future__ import annotations

import numpy as np

from butfor.core.arrays import Flags, Ints, Points
from butfor.core.shapes import Shape
from butfor.core.views import View
from butfor.vision.linking import PATIENCE, SAME_COLOUR, link, rejoin
from butfor.vision.objects import FEWEST_SIGHTINGS, STAYS, Sighted
from butfor.vision.outlines import Circles, Poses
from butfor.vision.sightings import Sightings
from butfor.vision.spheres import BOLD, FREE

WHOLE = 0.6  # the share of its rim from which a ball is plainly one,
STEADY = 12  # or the frames for which less of it must be seen at one place
STILL, LOOKOUT = 0.12, 300  # radii, and frames


def balls_among(seen: Sightings, view: View, radius: float) -> list[Sighted]:
    """In the cloth's plane."""
    rims, frames, count = seen.rims, seen.frames, len(seen.times)
    support, centres = (
        (~np.isnan(rims.lengths)).mean(axis=1),
        view.flat(rims.seeds + (0.5 + 0.5j)) - (0.5 + 0.5j),
    )
    _, cell, often = np.unique((centres / radius).round(), return_inverse=True, return_counts=True)
    lone = rims.attached <= FREE / 3
    clear = ((rims.attached <= FREE) & (support > WHOLE)) | (
        (rims.attached < 2 * FREE) & (support > 1.3 * WHOLE)
    )
    clear |= lone & (often[cell] >= min(STEADY, count / 2)) & (rims.contrasts > BOLD)
    rows = _kept(seen, centres / radius, clear | (np.isin(cell, cell[clear]) & (support > WHOLE)))
    circles = Circles(centres[rows], np.full(len(rows), radius), np.ones(len(rows)))
    trails = [
        t
        for t in link(seen.times, frames[rows], circles, rims.colours[rows])
        if clear[rows[t]].any()
    ]
    found = []
    for trail in (
        rows[t] for t in rejoin(trails, frames[rows], circles, rims.colours[rows], 6 * PATIENCE)
    ):
        plain = lone[trail] & (support[trail] > 1.2 * WHOLE)
        if np.abs(centres[trail] - centres[trail[0]]).max() > 4 * radius:  # what rolls is a ball
            plain |= clear[trail] & (lone[trail] | (support[trail] > 1.4 * WHOLE))
        ends = frames[trail[0]] < FEWEST_SIGHTINGS or frames[trail[-1]] >= count - FEWEST_SIGHTINGS
        lasting = len(trail) > count * (0.5 if lone[trail].mean() > 0.5 else STAYS)
        if lasting or (
            plain.mean() > 0.4
            and plain.sum() > (FEWEST_SIGHTINGS if ends else 0.2 * min(count, 150))
        ):
            doubt = (1 + 3 * rims.attached[trail]) / support[trail]
            poses = Poses(_stilled(centres[trail], radius), 0 * doubt, doubt, np.ones(len(trail)))
            found.append(
                Sighted(
                    frames[trail], Shape.disc(radius), np.median(rims.colours[trail], axis=0), poses
                )
            )
    return found


def _kept(seen: Sightings, places: Points, kept: Flags) -> Ints:
    """With the blurred or half-hidden sightings of a ball that was clear just now. ``places`` are
    in radii."""
    frames, colours = seen.frames, seen.rims.colours.astype(float)
    for row in np.flatnonzero((seen.rims.attached <= 1.7 * FREE) & ~kept):
        near = slice(*np.searchsorted(frames, frames[row] + np.array([-PATIENCE, PATIENCE + 1])))
        away, apart = np.abs(places[near] - places[row]), np.abs(frames[near] - frames[row])
        same = kept[near] & (
            np.linalg.norm(colours[near] - colours[row], axis=1) < 0.7 * SAME_COLOUR
        )
        reach = 5 * apart if seen.rims.attached[row] <= FREE else np.minimum(apart, 1)
        kept[row] = (same & (away < reach)).any() and not (same & (apart == 0) & (away < 1.7)).any()
    return np.flatnonzero(kept)


def _stilled(path: Points, radius: float) -> Points:
    """A ball that strays a little and comes back to the same spot never moved: a shadow did."""
    path, start, few = path.copy(), 0, FEWEST_SIGHTINGS
    if (
        abs(np.median(path[:few]) - np.median(path[-few:]))
        < 0.4 * radius
        > np.quantile(np.abs(path - path[0]), 0.7)
        and np.abs(path - path[0]).max() < 1.5 * radius
    ):
        return np.full_like(path, np.median(path))
    while start < len(path):
        away = np.abs(path[start : start + LOOKOUT] - path[start]) / radius
        near = away[: int(np.append(away > 1, True).argmax())] < STILL
        last = int(np.flatnonzero(near)[-1])
        if last > FEWEST_SIGHTINGS:
            path[start : start + last][~near[:last]] = path[start]
        start += max(last, 1)
    return path
