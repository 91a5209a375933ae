"""One object's course: smooth stretches, and the sudden changes of velocity between them."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from butfor.causes.pieces import Piece, cut_into_pieces
from butfor.core.arrays import Floats, Points, as_xy
from butfor.core.tracks import Tracks

LEAST_NOISE = 0.004  # radii; no position is trusted further, however smooth the track
SIGNIFICANT = 5.0  # standard errors
CLEAR_FROM = 3  # samples; a shorter piece is a moment of confusion, not a stretch of motion
LOST_FROM = 6  # frames without a sighting


@dataclass(frozen=True)
class Kink:
    """A sudden change. Between ``start`` and ``end`` the motion was not clearly seen."""

    time: float
    start: float
    end: float
    at: complex
    before: complex
    after: complex
    error: float
    """The standard error of the change in velocity."""
    miss: float
    """How far the two stretches are from meeting."""
    simple: bool
    """Whether one impulse at ``time`` accounts for it."""

    @property
    def change(self) -> complex:
        return self.after - self.before


@dataclass(frozen=True, eq=False)
class Course:
    times: Floats
    points: Points
    angles: Floats
    weights: Floats
    noise: float
    """The standard error of a clear sighting, on each axis."""
    pieces: list[Piece]
    """The clear stretches."""
    kinks: list[Kink]
    knots: tuple[Floats, Points]
    """The smoothed path: straight between these times and points."""

    def at(self, times: Floats | float) -> Points:
        return np.asarray(np.interp(times, *self.knots))

    def angle(self, times: Floats | float) -> Floats:
        return np.asarray(np.interp(times, self.times, self.angles))

    def tangle_at(self, time: float) -> Kink | None:
        """The kink, if any, in the midst of which the motion is unknown."""
        index = bisect.bisect_left(self.kinks, time, key=lambda kink: kink.end)
        kink = self.kinks[index] if index < len(self.kinks) else None
        return kink if kink and not kink.simple and kink.start < time < kink.end else None


def longest_gap(frame: float) -> float:
    """The seconds out of sight across which a change can still be put down to a contact."""
    return 3 * LOST_FROM * max(frame, 1 / 30)


def courses_of(tracks: Tracks) -> list[Course]:
    frame = float(np.median(np.diff(tracks.times)))
    rounding = _rounding(tracks)
    return [_course(tracks, thing, frame, rounding) for thing in range(len(tracks.things))]


def _rounding(tracks: Tracks) -> float:
    """The error from positions that are whole pixels. It hides from any measure of scatter: at most
    speeds such a track is perfectly smooth between its small leaps."""
    steps = as_xy(np.diff(tracks.centres, axis=0)).ravel() / (tracks.pixel or math.nan)
    steps = steps[np.abs(steps) > 0.25]
    whole = len(steps) > 10 and (np.abs(steps - steps.round()) < 0.2).mean() > 0.8
    return tracks.pixel / math.sqrt(12) if whole else 0.0


def _course(tracks: Tracks, thing: int, frame: float, rounding: float) -> Course:
    seen = ~np.isnan(tracks.centres[:, thing])
    times, points = tracks.times[seen], tracks.centres[seen, thing]
    doubt = tracks.doubt[seen, thing]
    least = max(LEAST_NOISE * tracks.things[thing].shape.girth, rounding)
    noise, jitter = _noise(times, points, doubt, least)
    weights = 1 / ((noise * doubt) ** 2 + jitter**2)
    pieces = cut_into_pieces(times, points, weights)
    # Errors that drift from frame to frame escape _noise, but show in what the pieces leave.
    excess = sum(p.misfit for p in pieces) / max(1, 2 * (len(times) - 3 * len(pieces)))
    if excess > 1.2:
        noise, weights = noise * math.sqrt(1.3 * excess), weights / (1.3 * excess)
        pieces = cut_into_pieces(times, points, weights)
    clear = [
        piece
        for piece in pieces
        if piece.stop - piece.start >= (2 if piece in (pieces[0], pieces[-1]) else CLEAR_FROM)
    ] or pieces[:1]

    smooth = points.copy()
    for piece in clear:
        smooth[piece.start : piece.stop] = piece.at(times[piece.start : piece.stop])
    kept = np.zeros(len(times), bool)
    kept[clear[0].start : clear[-1].stop] = True
    kinks = []
    for before, after in pairwise(clear):
        kink = _kink(times, points, weights, before, after, frame)
        if kink is None or kink.simple:
            kept[before.stop : after.start] = False
        if kink:
            kinks.append(kink)
    corners = [kink for kink in kinks if kink.simple]
    knot_times = np.concatenate([times[kept], [kink.time for kink in corners]])
    knot_points = np.concatenate([smooth[kept], [kink.at for kink in corners]])
    order = np.argsort(knot_times, kind="stable")
    knots = knot_times[order], knot_points[order]
    angles = tracks.angles[seen, thing]
    return Course(
        times[kept], points[kept], angles[kept], weights[kept], noise, clear, kinks, knots
    )


def _noise(times: Floats, points: Points, doubt: Floats, least: float) -> tuple[float, Floats]:
    """The error of a clear sighting, and each sample's further error from unsteady timing."""
    if len(times) < 8:
        return 3 * least, np.zeros(len(times))
    periods = np.diff(times)
    velocity = np.diff(points) / periods
    bend = np.diff(velocity) / (periods[1:] + periods[:-1])
    scatter = np.diff(bend) * 2 * periods[1:-1] ** 2 / math.sqrt(20)  # a third difference
    heading = (points[3:] - points[:-3]) / (times[3:] - times[:-3])
    speed = np.abs(heading)
    moving = speed * periods[1:-1] > 4 * least
    use = (doubt[1:-2] < 2) & (moving if moving.sum() >= 12 else True)
    if use.sum() < 4:
        return 3 * least, np.zeros(len(times))
    local = scatter[use] * np.exp(-1j * np.angle(heading[use]))
    across, along = _spread(local.imag), _spread(local.real)
    pace = np.interp(times, times[1:-2], speed)
    if along > 2 * max(across, least) and moving.sum() >= 12:
        return max(across, least), pace * _spread(local.real / speed[use])
    return max(math.hypot(across, along) / math.sqrt(2), least), np.zeros(len(times))


def _spread(values: Floats) -> float:
    """A standard deviation that the few large values at bounces do not move."""
    sizes = np.sort(np.abs(values))
    return float(min(sizes[len(sizes) * 7 // 10] / 1.04, 2 * sizes[len(sizes) // 2] / 0.67))


def _kink(
    times: Floats, points: Points, weights: Floats, before: Piece, after: Piece, frame: float
) -> Kink | None:
    """What lies between two clear stretches, or None if one simply goes on as the other."""
    start, end = float(times[before.stop - 1]), float(times[after.start])
    time = (start + end) / 2
    for _ in range(2):
        closing = complex(after.velocity(time) - before.velocity(time))
        apart = complex(after.at(time) - before.at(time))
        time -= (apart * closing.conjugate()).real / max(abs(closing) ** 2, 1e-30)
        time = min(max(time, start - frame / 2), end + frame / 2)
    (place, speed), (other_place, other_speed) = before.errors(time), after.errors(time)
    first, second = complex(before.at(time)), complex(after.at(time))
    noise = float(np.sqrt(1 / weights[before.stop - 1 : after.start + 1].max()))
    meets = abs(second - first) < 4 * math.hypot(place, other_place) + 2 * noise
    between = slice(before.stop, after.start)
    expected = np.where(times[between] < time, before.at(times[between]), after.at(times[between]))
    strays = np.abs(points[between] - expected) * np.sqrt(weights[between]) > 2 * SIGNIFICANT
    incoming, outgoing = complex(before.velocity(time)), complex(after.velocity(time))
    error = math.hypot(speed, other_speed)
    if meets and abs(outgoing - incoming) < SIGNIFICANT * error:
        return None
    simple = meets and not strays.any() and end - start < longest_gap(frame)
    share = place**2 / (place**2 + other_place**2)
    at = first + share * (second - first) if simple else first
    return Kink(
        time,
        min(start, time),
        max(end, time),
        at,
        incoming,
        outgoing,
        error,
        abs(second - first),
        simple,
    )
