"""Which sighting in one frame is which in the next."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import combinations, permutations

import numpy as np

from butfor.core.arrays import Floats, Image, Ints
from butfor.vision.outlines import Circles

SAME_COLOUR = 60.0  # RGB levels between two sightings of one object
SAME_SIZE = 1.25  # the ratio of radii between them
FIRST_LEAP = 8.0  # radii that an object of unknown speed may move between frames
PATIENCE = 4  # frames for which an object is looked for where it was heading
CLEAR = 0.6  # the share of a rim from which its size and colour are trusted


@dataclass
class _Trail:
    """One object's sightings so far."""

    rows: list[int]
    frame: int
    at: complex
    radius: float
    colour: list[float]
    clear: bool
    velocity: complex | None = None
    heading: complex = 0j
    """Where it is expected in the frame being linked."""
    turned: list[complex] = field(default_factory=list)
    """Where else it would be, had it met a neighbour on the way."""


def link(times: Floats, frames: Ints, circles: Circles, colours: Image) -> list[Ints]:
    """Group sightings, given in order of frame, into one array of rows an object."""
    centres, radii, looks = circles.centres.tolist(), circles.radii.tolist(), colours.tolist()
    clear, clock = (circles.support > CLEAR).tolist(), times.tolist()
    bounds = np.searchsorted(frames, np.arange(len(times) + 1)).tolist()
    trails: list[_Trail] = []
    live: list[_Trail] = []
    for frame, now in enumerate(clock):
        rows = range(bounds[frame], bounds[frame + 1])
        live = [trail for trail in live if frame - trail.frame <= PATIENCE]
        _predict(live, now, clock)
        fastest = max((abs(trail.velocity or 0) for trail in live), default=0.0)
        offers = []
        for index, trail in enumerate(live):
            leap = FIRST_LEAP if len(trail.rows) < 3 else 2.0
            limit = leap * trail.radius + 2.5 * fastest * (now - clock[trail.frame])
            for row in rows:
                miss = abs(centres[row] - trail.heading)
                if miss > limit:
                    continue
                miss = min([miss, *(abs(centres[row] - other) for other in trail.turned)])
                unlike = math.dist(looks[row], trail.colour) / SAME_COLOUR
                unlike += abs(math.log(radii[row] / trail.radius)) / math.log(SAME_SIZE)
                if not (clear[row] and trail.clear):
                    unlike /= 3
                if unlike < 2.5:
                    cost = miss / radii[row] + 2 * unlike + (frame - trail.frame) / 2
                    offers.append((cost, index, row))
        free, taken = set(rows), set()
        for _, index, row in sorted(offers):
            if row in free and index not in taken:
                free.remove(row)
                taken.add(index)
                trail = live[index]
                trail.velocity = (centres[row] - trail.at) / (now - clock[trail.frame])
                trail.rows.append(row)
                trail.frame, trail.at = frame, centres[row]
                if clear[row] or not trail.clear:
                    trail.radius, trail.colour, trail.clear = radii[row], looks[row], clear[row]
        born = [_Trail([r], frame, centres[r], radii[r], looks[r], clear[r]) for r in sorted(free)]
        trails += born
        live += born
    return [np.array(trail.rows) for trail in trails]


def _predict(live: list[_Trail], now: float, clock: list[float]) -> None:
    """Objects do not pass through each other, though to lookalikes a bounce looks just like it."""
    for trail in live:
        trail.heading = trail.at + (trail.velocity or 0) * (now - clock[trail.frame])
        trail.turned = []
    bounces = []
    for first, second in combinations(live, 2):
        apart = second.at - first.at
        closing = second.heading - first.heading - apart
        approach = -(apart * closing.conjugate()).real
        room = approach**2 - abs(closing) ** 2 * (
            abs(apart) ** 2 - (first.radius + second.radius) ** 2
        )
        if approach <= 0 or room <= 0:
            continue
        share = max(0.0, (approach - math.sqrt(room)) / abs(closing) ** 2)
        if share < 1:
            normal = (apart + share * closing) / abs(apart + share * closing)
            push = normal * (closing * normal.conjugate()).real * (1 - share)
            bounces += [(first, push), (second, -push)]
    for trail, push in bounces:
        trail.turned.append(trail.heading + push)
    for trail, push in bounces:
        trail.heading += push / 2  # as if the two had stuck together


def stitch(trails: list[Ints], frames: Ints, circles: Circles, colours: Image) -> list[Ints]:
    """Join the trails of an object that was lost for a while, by its looks and then its place."""
    looks = []
    for rows in trails:
        best = rows[circles.support[rows] >= np.sort(circles.support[rows])[len(rows) // 2]]
        looks.append((np.median(colours[best], axis=0), float(np.median(circles.radii[best]))))

    def alike(first: int, second: int) -> bool:
        (colour, radius), (other, size) = looks[first], looks[second]
        return math.dist(colour, other) < SAME_COLOUR and 1 / SAME_SIZE < radius / size < SAME_SIZE

    def last_before(parts: list[int], row: int) -> int:
        return max(int(trails[part][trails[part] < row][-1]) for part in parts)

    objects: list[list[int]] = []
    for trail, rows in enumerate(trails):
        similar = [parts for parts in objects if alike(parts[0], trail)]
        ended = [
            p
            for p in similar
            if not np.isin(frames[rows], frames[np.concatenate([trails[t] for t in p])]).any()
        ]
        away = [
            abs(circles.centres[last_before(parts, rows[0])] - circles.centres[rows[0]])
            for parts in ended
        ]
        if ended and (len(similar) == 1 or min(away) < FIRST_LEAP * looks[trail][1]):
            ended[int(np.argmin(away))].append(trail)
        else:
            objects.append([trail])
    return [np.sort(np.concatenate([trails[trail] for trail in parts])) for parts in objects]


def rejoin(
    trails: list[Ints], frames: Ints, circles: Circles, colours: Image, patience: int = PATIENCE + 1
) -> list[Ints]:
    """Join trails that end and begin at one place, or soon and not far apart, though blur or
    rolling has changed the object's looks."""
    looks = [np.median(colours[rows], axis=0) for rows in trails]
    radii = [float(np.median(circles.radii[rows])) for rows in trails]

    def pace(rows: Ints) -> float:
        """Per frame."""
        steps = np.abs(np.diff(circles.centres[rows])) / np.diff(frames[rows])
        return float(steps.max(initial=0))

    first, last = ([pace(rows[end]) for rows in trails] for end in (np.s_[:3], np.s_[-3:]))
    offers = []
    for (early, ended), (late, begun) in permutations(enumerate(trails), 2):
        if (gap := int(frames[begun[0]] - frames[ended[-1]])) > 0:
            away = abs(circles.centres[begun[0]] - circles.centres[ended[-1]]) / radii[early]
            unlike = math.dist(looks[early], looks[late]) / SAME_COLOUR
            unlike += abs(math.log(radii[late] / radii[early])) * 2
            reach = FIRST_LEAP * (1 + gap / 2)
            if gap > PATIENCE:  # too long for a blur: one that is slow at both ends is another
                swift = 2.5 * gap * max(last[early], first[late]) / radii[early]
                reach = min(reach, 2 * FIRST_LEAP + swift)
            if (away < 1 and unlike < 2.5) or (unlike < 1.5 and gap < patience and away < reach):
                offers.append(
                    (unlike + min(away, 3 + away / 10) / 3 + math.log(gap) / 3, early, late)
                )
    following: dict[int, int] = {}
    for _, early, late in sorted(offers):
        if early not in following and late not in following.values():
            following[early] = late
    whole = []
    for trail in sorted(set(range(len(trails))) - set(following.values())):
        parts = [trails[trail]]
        while trail in following:
            parts.append(trails[trail := following[trail]])
        whole.append(np.concatenate(parts))
    return whole
