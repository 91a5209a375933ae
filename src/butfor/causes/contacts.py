"""Contacts from tracks: sudden changes of velocity, matched in time and space."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from butfor.causes.courses import LOST_FROM, SIGNIFICANT, Course, Kink, longest_gap
from butfor.causes.pieces import CURVES_FROM, fit_piece
from butfor.core.arrays import Floats, Points, runs
from butfor.core.shapes import Shape, gap, offset_from_segments
from butfor.core.things import Thing

TOUCHING = 0.22  # radii between outlines, as measured, at a contact
RESTING = 0.07  # and throughout a lasting one
PUSHED_AWAY = 0.25  # the least cosine between a change of velocity and the way out of the contact
SWERVE = 0.1  # of the speed: a smaller change with no partner is taken for noise
LASTS = 0.4  # seconds for which most of a swerve's change must hold
HORIZON = 1.5  # seconds either side of a swerve over which it must show
NEARLY = 0.45  # of two objects' radii together
MOST_LONE = 200
JUMP = 0.5  # radii


@dataclass
class Touch:
    """One contact between two things. Three that meet at once give one for each pair."""

    body: int
    other: int
    """A higher body's index, or ``~index`` of a fixed shape."""
    time: float
    start: float
    """The last moment before it at which both were clearly seen."""
    end: float
    kinks: dict[int, Kink] = field(default_factory=dict)
    alone: bool = True
    """Whether nothing else happened to either at the time, so that it can be measured."""


class Oddity(NamedTuple):
    """Something that no contact explains."""

    kind: str  # swerve, jump, appear or vanish
    body: int
    time: float
    at: complex


class Stage:
    """The things in view, and the distance between any two at any time."""

    def __init__(
        self,
        things: Sequence[Thing],
        courses: Sequence[Course],
        fixed: Sequence[Shape],
        frame: float,
        blur: float = 0.0,
        gravity: complex = 0j,
    ) -> None:
        """``blur`` is how far off, in radii, a slanted view may put any outline."""
        self.things, self.courses, self.fixed, self.frame = things, courses, fixed, frame
        self.blur, self.gravity = blur, gravity
        self._boxes = np.array([shape.bounds for shape in fixed]).reshape(-1, 4)

    def gaps(self, body: int, other: int, times: Floats, shift: Points | complex = 0j) -> Floats:
        """``shift`` displaces ``body``."""
        shape, course = self.things[body].shape, self.courses[body]
        corners = shape.placed(course.at(times) + shift, course.angle(times))
        if other < 0:
            return gap(shape, corners, self.fixed[~other], self.fixed[~other].placed(0j))
        theirs, route = self.things[other].shape, self.courses[other]
        gaps = gap(shape, corners, theirs, theirs.placed(route.at(times), route.angle(times)))
        present = (times > route.times[0] - self.frame) & (times < route.times[-1] + self.frame)
        return np.where(present, gaps, np.inf)

    def neighbours(self, body: int, time: float, margin: float) -> list[int]:
        """Whatever may be within ``margin`` of ``body``."""
        at, reach = complex(self.courses[body].at(time)), self.things[body].shape.reach + margin
        return self.parts_near(body, time, margin) + [
            other
            for other, (thing, course) in enumerate(zip(self.things, self.courses, strict=True))
            if other != body and abs(course.at(time) - at) < reach + thing.shape.reach + margin
        ]

    def parts_near(self, body: int, time: float, margin: float) -> list[int]:
        at, reach = complex(self.courses[body].at(time)), self.things[body].shape.reach + margin
        left, top, right, bottom = self._boxes.T
        near = (
            (left - reach < at.real)
            & (at.real < right + reach)
            & (top - reach < at.imag)
            & (at.imag < bottom + reach)
        )
        return [~int(index) for index in np.flatnonzero(near)]

    def nearest_point(self, part: int, point: complex) -> complex:
        """The point on the hull of the fixed shape ``~part`` that is nearest to ``point``."""
        corners = np.array(self.fixed[~part].corners)
        offsets = offset_from_segments(point, corners, np.roll(corners, -1))
        return complex(point - offsets[np.abs(offsets).argmin()])

    def tolerance(self, body: int, share: float) -> float:
        return share * self.things[body].shape.girth + 4 * self.courses[body].noise


def find_touches(stage: Stage) -> tuple[list[Touch], list[tuple[int, Kink]]]:
    """Every contact, and the notable kinks that none explains."""
    touches: list[Touch] = []
    by_pair: dict[tuple[int, int], list[Touch]] = {}
    lone = []
    for body, course in enumerate(stage.courses):
        matches = [
            (kink, _partners(stage, body, kink) or _passers(stage, body, kink))
            for kink in course.kinks
        ]
        turns = [kink for kink, partners in matches if partners]
        for kink, partners in matches:
            if (not partners and _notable(stage, body, kink, turns)) or (
                _leaps(stage, body, kink) and not (partners and stage.blur)
            ):
                lone.append((body, kink))
            for other, time in partners:
                pair = (other, body) if 0 <= other < body else (body, other)
                earlier = by_pair.setdefault(pair, [])
                touch = next(
                    (
                        t
                        for t in earlier
                        if t.start - stage.frame < time < t.end + stage.frame
                        and body not in t.kinks
                    ),
                    None,
                )
                if touch is None:
                    touch = Touch(*pair, time, kink.start, kink.end)
                    earlier.append(touch)
                    touches.append(touch)
                elif kink.simple and all(
                    not k.simple or abs(k.change) < abs(kink.change) for k in touch.kinks.values()
                ):
                    touch.time = time  # the sharper kink tells the time better
                touch.kinks[body] = kink
                touch.start, touch.end = min(touch.start, kink.start), max(touch.end, kink.end)
                touch.alone &= kink.simple and len(partners) == 1
    for (body, kink), (other, theirs) in combinations(lone[:MOST_LONE], 2):
        if body != other and _mutual(stage, body, kink, other, theirs):
            span = min(kink.start, theirs.start), max(kink.end, theirs.end)
            touches.append(
                Touch(
                    body,
                    other,
                    kink.time,
                    *span,
                    {body: kink, other: theirs},
                    kink.simple and theirs.simple,
                )
            )
            lone = [each for each in lone if each[1] not in (kink, theirs)]
    touches.sort(key=lambda touch: touch.time)
    for index, touch in enumerate(touches):
        for later in touches[index + 1 : index + 20]:
            if later.start < touch.end and {touch.body, max(touch.other, touch.body)} & {
                later.body,
                later.other,
            }:
                touch.alone = later.alone = False
    for touch in touches:
        touch.end = touch.time
        touch.alone = touch.alone and not _has_company(stage, touch)
    return _with_lasting(stage, touches), lone


def _mutual(stage: Stage, body: int, kink: Kink, other: int, theirs: Kink) -> bool:
    """Whether two were pushed apart at one moment. A dark side or a blur can hide that they met."""
    if (
        kink.start > theirs.end
        or theirs.start > kink.end
        or max(k.end - k.start for k in (kink, theirs)) > 4 * stage.frame
    ):
        return False
    times = np.linspace(
        max(kink.start, theirs.start) - stage.frame / 2,
        min(kink.end, theirs.end) + stage.frame / 2,
        9,
    )
    reach = stage.things[body].shape.girth + stage.things[other].shape.girth
    opposed = (kink.change * theirs.change.conjugate()).real < -0.7 * abs(
        kink.change * theirs.change
    )
    return bool(opposed and stage.gaps(body, other, times).min() < NEARLY * reach)


def _has_company(stage: Stage, touch: Touch) -> bool:
    """Whether a third object touches either, and so may take a push on, as in a Newton's cradle."""
    then, pair = np.array([touch.time]), (touch.body, touch.other)
    return any(
        stage.gaps(body, third, then)[0] < stage.tolerance(body, RESTING)
        for body in pair
        if body >= 0
        for third in stage.neighbours(body, touch.time, stage.tolerance(body, RESTING))
        if third >= 0 and third not in pair
    )


def _partners(stage: Stage, body: int, kink: Kink) -> list[tuple[int, float]]:
    """What was close enough, and on the right side, to have caused ``kink``; and when."""
    if kink.end - kink.start > longest_gap(stage.frame):
        return []
    speed = max(abs(kink.before), abs(kink.after))
    margin = stage.tolerance(body, TOUCHING + stage.blur)
    times = np.array([kink.time])
    if not kink.simple:
        if abs(kink.change) < SIGNIFICANT * kink.error and kink.miss < margin / 2:
            return []
        times = np.linspace(kink.start, kink.end, 25)
        margin += speed * stage.frame / 2  # the path between sightings cuts corners
    elif abs(kink.change) < 3 * SWERVE * speed:
        times = np.linspace(kink.start - stage.frame, kink.end + stage.frame, 25)  # hard to time
    kinks = stage.courses[body].kinks
    previous = kinks[max(bisect.bisect_left(kinks, kink.time, key=lambda k: k.time) - 1, 0)]
    again = 0 < kink.time - previous.time < longest_gap(stage.frame) / 3
    found = []
    for other in stage.neighbours(
        body,
        kink.time,
        2 * margin + 2 * speed * (times[-1] - times[0] + stage.blur * stage.frame) + kink.miss,
    ):
        gaps = stage.gaps(body, other, times)
        if stage.blur and not kink.simple:  # while it was unseen, it may have kept its course
            course = stage.courses[body]
            kept = course.at(kink.start) + kink.before * (times - kink.start) - course.at(times)
            gaps = np.minimum(gaps, stage.gaps(body, other, times, kept))
        nearest = int(gaps.argmin())
        allowed = margin + 2 * stage.blur * stage.things[body].shape.girth * (other < 0)
        tangle = stage.courses[other].tangle_at(float(times[nearest])) if other >= 0 else None
        if other >= 0:
            allowed += TOUCHING * stage.things[other].shape.girth / 2
            passing = np.diff(stage.courses[other].at(kink.time + stage.frame * np.array([-2, 0])))
            allowed += stage.blur * float(np.abs(passing[0]))
            allowed += max(abs(tangle.before), abs(tangle.after)) * stage.frame / 2 if tangle else 0
        if stage.blur and other >= 0:  # balls of one weight: each shows the other's knock
            slack = 2 * stage.frame
            both = [
                k
                for k in stage.courses[other].kinks
                if k.start < kink.end + slack and kink.start < k.end + slack
            ]
            hidden = max([kink.end - kink.start, *(k.end - k.start for k in both)]) - stage.frame
            allowed = (
                allowed + stage.blur * max([speed, *(abs(k.before) for k in both)]) * hidden
                if both or abs(passing[0]) > stage.tolerance(other, RESTING)
                else margin / 2
            )
        if gaps[nearest] > allowed:
            continue
        if kink.simple:
            nudge = 0.01 * margin
            freed = stage.gaps(
                body, other, times[nearest : nearest + 1], nudge * kink.change / abs(kink.change)
            )
            if freed[0] - gaps[nearest] < PUSHED_AWAY * nudge:
                continue
            if again and not tangle:
                then, lately, now = stage.gaps(
                    body, other, np.array([previous.time, kink.time - stage.frame, kink.time])
                )
                if then <= lately < now and now > max(then, 0) + margin / 8:
                    continue  # parting ever since: the tail of that contact
        found.append(
            (float(gaps[nearest]), other, kink.time if kink.simple else float(times[nearest]))
        )
    if kink.simple and found:  # one impulse: a clearly nearer partner is the one
        closest = max(min(found)[0], 0)
        found = [entry for entry in found if entry[0] < closest + margin / 3]
    partners: list[tuple[int, float]] = []
    spots: list[complex] = []
    for _, other, time in sorted(found):
        if other < 0:  # two sides that meet at a corner are one contact
            spot = stage.nearest_point(other, complex(stage.courses[body].at(time)))
            if any(abs(spot - known) < 2 * margin for known in spots):
                continue
            spots.append(spot)
        partners.append((other, time))
    return partners


def _passers(stage: Stage, body: int, kink: Kink) -> list[tuple[int, float]]:
    """Where outlines are blurred, a ball that starts from rest was hit by the one that came
    nearest,
    and one that turns back near a cushion hit that."""
    course, girth, slack = stage.courses[body], stage.things[body].shape.girth, 2 * stage.frame
    before, after = np.diff(
        course.at(np.add([[-3 * slack, 0], [0, 3 * slack]], [[kink.start], [kink.end]]))
    )[:, 0]
    if (
        not stage.blur
        or abs(after - before) < girth
        or kink.end - kink.start > longest_gap(stage.frame)
    ):
        return []
    times, found = np.linspace(kink.start - slack, kink.end + slack, 41), []
    for other in stage.neighbours(body, kink.time, 8 * girth):
        resting = abs(before) < girth / 2
        gaps = stage.gaps(body, other, times, (course.at(kink.start) - course.at(times)) * resting)
        if other >= 0:
            fits = (
                resting and np.abs(np.diff(stage.courses[other].at(times[[0, -1]])))[0] > girth / 2
            )
        else:
            fits = not resting and min(gaps[0], gaps[-1]) > gaps.min()
        if fits and gaps.min() < 4 * stage.blur * girth:
            found.append(
                (gaps.min(), other, float(np.clip(times[gaps.argmin()], kink.start, kink.end)))
            )
    return [min(found)[1:]] if found else []


def _notable(stage: Stage, body: int, kink: Kink, turns: list[Kink]) -> bool:
    """Whether a kink with no partner is a real change of course, and not a flicker of the
    tracker."""
    course = stage.courses[body]
    if kink.miss > stage.tolerance(body, JUMP):
        return True
    speed = max(abs(kink.before), abs(kink.after))
    if abs(kink.change) < max(
        SWERVE * speed, 1.5 * SIGNIFICANT * kink.error, stage.tolerance(body, JUMP) / HORIZON * 2
    ):
        return False
    since = max([kink.start - HORIZON, *(turn.end for turn in turns if turn.time < kink.time)])
    until = min([kink.end + HORIZON, *(turn.start for turn in turns if turn.time > kink.time)])
    start, stop = np.searchsorted(course.times, [since, until + 1e-9]).tolist()
    if stop - start < CURVES_FROM:
        return abs(kink.change) > 3 * SWERVE * speed
    early, late = (
        max(since, kink.start - LASTS, course.times[0]),
        min(until, kink.end + LASTS, course.times[-1]),
    )
    if early < kink.start and kink.end < late:
        first, before, after, last = course.at(np.array([early, kink.start, kink.end, late]))
        kept = (last - after) / (late - kink.end) - (before - first) / (kink.start - early)
        kept -= stage.gravity * (late + kink.end - kink.start - early) / 2
        if (kept / kink.change).real < 0.6:
            return False
    smooth = fit_piece(course.times, course.points, course.weights, start, stop)
    strays = np.abs(smooth.at(course.times[start:stop]) - course.at(course.times[start:stop]))
    return bool(strays.max() > stage.tolerance(body, SWERVE))


def _leaps(stage: Stage, body: int, kink: Kink) -> bool:
    """Whether it ends up farther away than any bouncing could take it."""
    course = stage.courses[body]
    speed = max(abs(kink.before), abs(kink.after))
    moved = abs(course.at(kink.end) - course.at(kink.start))
    return bool(moved > 2 * speed * (kink.end - kink.start) + stage.tolerance(body, 2 * JUMP))


def oddity_of(stage: Stage, body: int, kink: Kink) -> Oddity:
    jumps = kink.miss > stage.tolerance(body, JUMP)
    at = complex(stage.courses[body].at(kink.start)) if jumps else kink.at
    return Oddity("jump" if jumps else "swerve", body, kink.start if jumps else kink.time, at)


def _with_lasting(stage: Stage, touches: list[Touch]) -> list[Touch]:
    """``touches``, drawn out for as long as the two stay together, and those there from the
    start."""
    for body, course in enumerate(stage.courses):
        first = float(course.times[0])
        margin = stage.tolerance(body, RESTING)
        starts = [
            other for other in stage.neighbours(body, first, margin) if other < 0 or other > body
        ]
        touches += [Touch(body, other, first, first, first, alone=False) for other in starts]
    lasting = []
    for touch in touches:
        times = stage.courses[touch.body].times
        times = times[np.searchsorted(times, touch.time) :]
        margin = stage.tolerance(touch.body, RESTING)
        if (
            len(times) > LOST_FROM
            and (stage.gaps(touch.body, touch.other, times[:LOST_FROM]) < margin).all()
        ):
            # A slow rebound stays close for a while too, but draws steadily away.
            gaps = stage.gaps(touch.body, touch.other, times)
            stop = runs(gaps < margin)[0][1]
            if gaps[stop * 3 // 4] - gaps[stop // 4] < margin / 4:
                touch.end = float(times[stop - 1])
        if touch.kinks or touch.end > touch.time:
            lasting.append(touch)
    return sorted(lasting, key=lambda touch: touch.time)
