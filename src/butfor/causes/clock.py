"""Repeated and skipped frames. Screen recordings and rate conversions are full of them, and each
would pass for every object changing speed at once."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from butfor.core.arrays import Floats, Points, runs
from butfor.core.tracks import Tracks

WINDOW = 9  # steps whose median is an object's usual velocity
SHORTEST = 6  # moments
STILL = 0.2  # of the usual step: less is no motion
ALIKE = 0.25  # of a step: the misfit allowed when a step is taken for a whole number of them
LONGEST_SKIP = 3  # frames
HABIT = 4  # skips from which a clip is known to skip
RESOLVED = 0.025  # radii a frame; slower motion says nothing about the clock


def steady(tracks: Tracks) -> tuple[Tracks, Floats]:
    """The tracks on a clock that runs evenly, and the time in the video of each of their
    moments."""
    everything = list(range(len(tracks.things)))
    if len(tracks.times) <= SHORTEST:
        return tracks, tracks.times
    tracks = tracks.select(_fresh_moments(tracks), everything)
    if len(tracks.times) <= SHORTEST:
        return tracks, tracks.times
    periods = np.diff(tracks.times)
    frame = float(np.median(periods))
    moves = _moves(tracks)
    usual = _running_median(moves / periods[:, None]) * frame
    # Objects that are colliding cannot tell the time, if another one can.
    around = np.pad(usual, ((2, 2), (0, 0)), "edge")
    speed, change = np.abs(usual), np.abs(around[4:] - around[:-4])
    calm = (change < ALIKE * speed) & (speed > 2 * RESOLVED)
    colliding = change > np.maximum(ALIKE * speed, RESOLVED)
    usual[colliding & calm.any(axis=1, keepdims=True)] = np.nan
    usual[np.maximum(np.abs(usual), np.abs(moves)) < 2 * RESOLVED] = np.nan  # nor can resting ones
    power = np.nansum(np.abs(usual) ** 2 + 0 * moves.real, axis=1)
    frames = np.nansum((moves * usual.conj()).real, axis=1) / np.maximum(power, 1e-12)
    whole = frames.round()
    misfit = np.sqrt(np.nansum(np.abs(moves - whole[:, None] * usual) ** 2, axis=1))
    sure = (
        (power > RESOLVED**2)
        & (misfit < ALIKE * np.sqrt(power * whole.clip(1)))
        & (whole >= 1)
        & (whole <= LONGEST_SKIP)
    )
    wrong = sure & calm.any(axis=1) & (np.abs(whole - periods / frame) > 1 - ALIKE)
    if np.count_nonzero(wrong & (whole > 1)) >= HABIT:  # then a slow witness is believed as well
        wrong |= calm.any(axis=1) & (whole == 2) & (misfit < 2 * ALIKE * np.sqrt(power))
    periods[wrong] = whole[wrong] * frame
    # Where a collision hides the count, a stall is still the likelier reason for a repeated frame.
    stalled = ~sure & (periods > 1.5 * frame) & (power > RESOLVED**2)
    long_steps = sure & (np.diff(tracks.times) > 1.5 * frame)
    if np.count_nonzero(wrong & long_steps) > np.count_nonzero(long_steps) / 2:
        periods[stalled & (frames < 1.5)] = frame
    times = tracks.times[0] + np.concatenate([[0], np.cumsum(periods)])
    return replace(tracks, times=times), tracks.times


def _units(tracks: Tracks) -> list[float]:
    """Each object's radius, or more: a step of one pixel must stay below ``RESOLVED``."""
    return [max(thing.shape.girth, 1.3 * tracks.pixel / RESOLVED) for thing in tracks.things]


def _moves(tracks: Tracks) -> Points:
    """(steps, things) in ``_units``, NaN where either end is poorly seen."""
    clear = np.where(tracks.doubt < 8, tracks.centres, np.nan)
    return np.asarray(np.diff(clear, axis=0) / _units(tracks))


def _fresh_moments(tracks: Tracks) -> list[int]:
    """The moments that are not copies of the one before."""
    moves = np.nan_to_num(np.abs(np.diff(tracks.centres, axis=0)) / _units(tracks))
    pace = moves.max(axis=1)
    fresh = np.ones(len(tracks.times), bool)
    level = np.sort(sliding_window_view(np.pad(pace, 2, "edge"), 5), axis=1)[:, -2]
    fresh[1:] = ~(
        (pace < STILL * level) & (level > RESOLVED) & _between_motion(pace, STILL * level)
    )
    # A frame that came early follows a double step, and then its second showing is the true one.
    for copy in np.flatnonzero(~fresh[3:] & fresh[2:-1]) + 3:
        if abs(pace[copy - 2] / (pace[copy - 3] + 1e-9) - 2) < 2 * ALIKE:
            fresh[copy - 1 : copy + 1] = False, True
    for start, stop in runs(pace < RESOLVED / 2):
        before = moves[start - 2] if start >= 2 else None
        after = moves[stop + 1] if stop + 1 < len(pace) else None
        if before is not None and after is not None:
            paused = (
                before.max() > 2 * RESOLVED and np.abs(after - before).max() < ALIKE * before.max()
            )
            fresh[start + 1 : stop + 1] &= not (paused and stop - start > 1)
        elif tracks.handled is not None and tracks.handled.any():
            continue  # a hand can start or stop several at once
        elif start == 0 and after is not None and (after > 2 * RESOLVED).sum() > 1:
            fresh[:stop] = False  # a still held before the action: several start at once
        elif stop == len(pace) and before is not None and (before > 2 * RESOLVED).sum() > 1:
            fresh[start + 1 :] = False  # and after it
    return np.flatnonzero(fresh).tolist()


def _between_motion(pace: Floats, limit: Floats) -> np.ndarray:
    """Whether there is motion within two steps on both sides."""
    padded = np.pad(pace, 2, constant_values=np.inf)
    return np.asarray(
        np.minimum(np.maximum(padded[:-4], padded[1:-3]), np.maximum(padded[3:-1], padded[4:]))
        > 2 * limit
    )


def _running_median(velocities: Points) -> Points:
    padded = np.pad(velocities, ((WINDOW // 2, WINDOW // 2), (0, 0)), constant_values=np.nan)
    parts = []
    for part in (padded.real, np.where(np.isnan(padded), np.nan, padded.imag)):
        ranked = np.sort(sliding_window_view(part, WINDOW, axis=0), axis=2)  # NaN sorts last
        known = (~np.isnan(ranked)).sum(axis=2, keepdims=True)
        middle = np.take_along_axis(ranked, known // 2, axis=2)[..., 0]
        parts.append(np.where(known[..., 0] > WINDOW // 3, middle, np.nan))
    return np.asarray(parts[0] + 1j * parts[1])
