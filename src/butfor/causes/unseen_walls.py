"""Walls that show only in how objects bounce: at the frame's edge, or in a table of tracks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from butfor.causes.contacts import TOUCHING, Stage
from butfor.causes.courses import Kink
from butfor.causes.scenery import BEHIND_A_ZONE, crossings
from butfor.core.arrays import Points
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Zone

SQUARE = 0.3  # radians off an axis within which a bounce may be off an upright or level wall
SIDES = {1 + 0j: "left", 1j: "top", -1 + 0j: "right", -1j: "bottom"}  # by inward normal

# The probability that a stretch of such a wall is there.
BOUNCED_OFF = 0.97
LIKE_THE_OTHERS = 0.8  # a frame's edge, when another one is a wall
PLAIN_EDGE = 0.06  # and when no wall is known at all
BEYOND_THE_TRACKS = 0.4  # a side of a table of tracks that nothing reached, when others have walls
NEAR_THE_EDGE = 0.12  # of the frame: a wall there may pass for floor, so one bounce is believed


class _Line(NamedTuple):
    normal: complex
    """Toward the floor."""
    offset: float
    bounces: list[complex]
    solidity: float

    def height(self, points: Points | complex) -> np.ndarray:
        return np.asarray(np.real(points * self.normal.conjugate()) - self.offset)


def unseen_walls(
    stage: Stage,
    lone: list[tuple[int, Kink]],
    zones: Sequence[Zone],
    size: tuple[float, float] | None,
    visible: Sequence[Fixed],
) -> list[Fixed]:
    """Walls for the ``lone`` kinks that look like bounces, and for edges that may be walls too.

    ``size`` is that of a video's frame, where a wall elsewhere would be seen, so that it takes two
    bounces to believe in one; or None for a table of tracks.
    """
    everywhere = np.concatenate([course.knots[1] for course in stage.courses])
    girth = max(thing.shape.girth for thing in stage.things)
    edges = dict(zip(SIDES, (0, 0, -size[0], -size[1]), strict=True)) if size else {}
    lines = []
    for line in _lines(stage, lone):
        at_edge = abs(line.offset - edges.get(line.normal, np.inf)) < 2 * TOUCHING * girth
        convincing = len(line.bounces) > 1 or (
            line.normal in SIDES
            and (size is None or line.offset - edges[line.normal] < NEAR_THE_EDGE * min(size))
        )
        if at_edge or (convincing and (line.height(everywhere) < 0).mean() < 0.1):
            lines.append(line)
    walled = any(abs(line.offset - edges.get(line.normal, np.inf)) < 2 * girth for line in lines)
    ends = np.array(
        [
            point
            for course in stage.courses
            for point, time in zip(course.points[[0, -1]], course.times[[0, -1]], strict=True)
            if _mid_clip(stage, time)
        ],
        complex,
    )
    for normal in SIDES.keys() - {line.normal for line in lines}:
        lowest = float(_Line(normal, 0, [], 0).height(everywhere).min())
        if size and lowest - edges[normal] > 0.7 * min(thing.shape.girth for thing in stage.things):
            if walled or not any(part.name.endswith("wall") for part in visible):
                lines.append(
                    _Line(normal, edges[normal], [], LIKE_THE_OTHERS if walled else PLAIN_EDGE)
                )
        elif not size and any(line.bounces for line in lines):
            line = _Line(normal, lowest - 2 * girth, [], BEYOND_THE_TRACKS)
            if not (line.height(ends) < 4 * girth).any():  # nothing comes or goes on that side
                lines.append(line)
    lines.sort(key=lambda line: (np.angle(line.normal), line.offset))
    return [
        part
        for group, line in enumerate(lines, max((part.group for part in visible), default=0) + 1)
        for part in _stretches(stage, line, zones, everywhere, girth, group)
    ]


def _mid_clip(stage: Stage, time: float) -> bool:
    first, last = min(c.times[0] for c in stage.courses), max(c.times[-1] for c in stage.courses)
    return bool(first + 2 * stage.frame < time < last - 2 * stage.frame)


def _lines(stage: Stage, lone: list[tuple[int, Kink]]) -> list[_Line]:
    lines: list[_Line] = []
    for body, kink in sorted(lone, key=lambda entry: -abs(entry[1].change)):
        if not kink.simple or abs(kink.after) > 1.05 * abs(kink.before) + 3 * kink.error:
            continue
        normal = kink.change / abs(kink.change)
        axis = min(SIDES, key=lambda axis: abs(axis - normal))
        normal = axis if abs(axis - normal) < SQUARE else normal
        if (kink.before / normal).real >= 0 or (kink.after / normal).real < -3 * kink.error:
            continue
        shape = stage.things[body].shape
        corners = shape.placed(kink.at, stage.courses[body].angle(kink.time))
        touched = complex(corners[(corners / normal).real.argmin()]) - shape.radius * normal
        for line in lines:
            if abs(line.normal - normal) < 0.1 and abs(line.height(touched)) < stage.tolerance(
                body, 2 * TOUCHING
            ):
                line.bounces.append(touched)
                break
        else:
            lines.append(_Line(normal, (touched / normal).real, [touched], BOUNCED_OFF))
    return lines


def _stretches(
    stage: Stage, line: _Line, zones: Sequence[Zone], everywhere: Points, girth: float, group: int
) -> list[Fixed]:
    """The line as segments, with gaps where objects went through and doubt where zones are."""
    along, origin = 1j * line.normal, line.offset * line.normal

    def span(points: Points) -> tuple[float, float]:
        places = (points / along).real
        return float(places.min()), float(places.max())

    low, high = span(everywhere)
    low, high = 2 * low - high - 10 * girth, 2 * high - low + 10 * girth
    through = crossings(stage, Shape((origin + low * along, origin + high * along)))
    gaps = [(place - 1.3 * girth, place + 1.3 * girth, 0.0) for place in (through / along).real]
    for zone in zones:
        corners = np.array(
            [complex(x, y) for x in (zone.left, zone.right) for y in (zone.top, zone.bottom)]
        )
        first, last = span(corners)
        bounced = any(first < (bounce / along).real < last for bounce in line.bounces)
        if (
            line.height(corners).min() < girth / 2
            and line.height(corners).max() < 1.5 * girth
            and not bounced
        ):
            used = any(first < place < last for place in (through / along).real)
            gaps = [g for g in gaps if not first < (g[0] + g[1]) / 2 < last]
            gaps.append((first, last, 0.0 if used else min(BEHIND_A_ZONE, line.solidity)))
    name = f"{SIDES[line.normal]} wall" if line.normal in SIDES else "slanted wall"
    parts = []
    for first, last in pairwise(sorted({low, high, *(edge for gap in gaps for edge in gap[:2])})):
        solidity = min([line.solidity, *(s for a, b, s in gaps if a < (first + last) / 2 < b)])
        if solidity == BOUNCED_OFF and any(first < (b / along).real < last for b in line.bounces):
            solidity = 1.0
        if solidity:
            segment = Shape((origin + first * along, origin + last * along))
            parts.append(Fixed(name, segment, solidity=solidity, group=group))
    return parts
