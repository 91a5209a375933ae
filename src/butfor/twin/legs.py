"""Free motion on a table: a straight leg between each two contacts, and the drag that all share.

Speed obeys ds/dt = -drag * s - braking until it reaches zero.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Floats, Points

CORRELATED = 1.5  # errors of neighbouring frames are not independent, so standard errors grow
HELD_OUT = 1 / 3  # of each leg
CHECKED_FROM = 9  # samples a leg


class Samples(NamedTuple):
    """One leg's sightings."""

    times: Floats
    points: Points
    weights: Floats


class Slowing(NamedTuple):
    drag: float
    braking: float

    def speed(self, start: Floats | float, elapsed: Floats | float) -> Floats:
        fading, _ = _responses(self.drag, elapsed)
        return np.asarray(np.maximum(start - (self.drag * start + self.braking) * fading, 0))

    def moving_time(self, start: Floats, elapsed: Floats) -> Floats:
        """``elapsed``, cut off where the object stops."""
        if self.braking <= 0:
            return elapsed
        ratio = np.maximum(start, 0) / self.braking
        return np.minimum(
            elapsed, np.log1p(self.drag * ratio) / self.drag if self.drag > 0 else ratio
        )

    def distance(self, start: Floats, elapsed: Floats) -> Floats:
        fading, lagging = _responses(self.drag, self.moving_time(start, elapsed))
        return start * fading - self.braking * lagging


def _responses(drag: float, elapsed: Floats | float) -> tuple[Floats, Floats]:
    """The distance covered for each unit of starting speed, and lost for each unit of braking."""
    elapsed = np.asarray(elapsed)
    if abs(drag) < 1e-6:
        return elapsed, elapsed**2 / 2
    fading = -np.expm1(-drag * elapsed) / drag
    return fading, (elapsed - fading) / drag


@dataclass(frozen=True)
class Leg:
    since: float
    until: float
    origin: complex
    heading: complex
    speed: float
    error: float
    """Of the velocity, on each axis."""
    slowing: Slowing

    def velocity(self, time: float) -> complex:
        return (
            self.heading * float(self.slowing.speed(self.speed, time - self.since))
            if self.speed
            else 0j
        )

    def at(self, times: Floats) -> Points:
        return self.origin + self.heading * self.slowing.distance(
            np.array(self.speed), times - self.since
        )


class FreeMotion(NamedTuple):
    legs: list[Leg]
    slowing: Slowing
    covariance: Floats
    """(2, 2), of drag and braking."""


class _Batch:
    """All legs' samples end to end, as distances along each leg's own line."""

    def __init__(self, legs: list[Samples]) -> None:
        sizes = [len(leg.times) for leg in legs]
        self.firsts = np.cumsum([0, *sizes[:-1]])
        self.leg = np.repeat(np.arange(len(legs)), sizes)
        times, points, self.weights = map(np.concatenate, zip(*legs, strict=True))
        self.elapsed = times - times[self.firsts][self.leg]
        self.middles = self.total(points) / self.total(1.0)
        local = points - self.middles[self.leg]
        axis = np.exp(0.5j * np.angle(self.total(local**2)))
        self.headings = np.where((self.total(local * self.elapsed) / axis).real < 0, -axis, axis)
        turned = local / self.headings[self.leg]
        self.along, self.across = turned.real, turned.imag
        self.sizes = np.array(sizes)

    def total(self, values: Floats | Points | float) -> np.ndarray:
        return np.add.reduceat(self.weights * values, self.firsts)

    def regress(self, values: Floats, on: Floats) -> tuple[Floats, Floats, Floats]:
        """Each leg's intercept and slope, and what they leave of each sample."""
        weight = self.total(1.0)
        mean = self.total(on) / weight
        centred = on - mean[self.leg]
        slope = self.total(centred * values) / np.maximum(self.total(centred**2), 1e-18)
        intercept = self.total(values) / weight - slope * mean
        return intercept, slope, values - intercept[self.leg] - slope[self.leg] * on

    def solve(self, slowing: Slowing, speeds: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each leg's start and speed under ``slowing``; the residuals; the time in motion."""
        for _ in range(3 if slowing.braking else 1):
            moving = slowing.moving_time(speeds[self.leg], self.elapsed)
            fading, lagging = _responses(slowing.drag, moving)
            starts, fitted, left = self.regress(self.along + slowing.braking * lagging, fading)
            speeds = np.clip(fitted, speeds / 2, speeds * 2) if slowing.braking else fitted
        return starts, speeds, left, moving


def fit_free_motion(legs: list[Samples]) -> FreeMotion:
    """The simplest of no slowing, drag, braking or both that the legs call for."""
    batch = _Batch(legs)
    early = batch.regress(batch.along, batch.elapsed)[1]
    guess = np.maximum(early, np.array([_opening_speed(leg) for leg in legs]))
    fits = [_fit_slowing(batch, np.array(free), guess) for free in ((0, 0), (1, 0), (0, 1), (1, 1))]
    freedom = max(1, len(batch.along) - 2 * len(legs))
    scatter = CORRELATED**2 * max(1.0, min(fit[1] for fit in fits) / freedom)
    slowing, _, speeds, information = min(
        fits, key=lambda fit: fit[1] / scatter + 4 * np.count_nonzero(np.diag(fit[3]))
    )
    starts, speeds, left, moving = batch.solve(slowing, speeds)
    fading, _ = _responses(slowing.drag, moving)
    spread = batch.total(fading**2) - batch.total(fading) ** 2 / batch.total(1.0)
    misfit = batch.total(left**2 + batch.across**2) / np.maximum(2 * batch.sizes - 4, 1)
    whole = batch.total(batch.elapsed**2) - batch.total(batch.elapsed) ** 2 / batch.total(1.0)
    resting = batch.total(batch.along**2) < (3 + 2 * batch.sizes) * CORRELATED
    # Once the misfit is more than noise it does not average out, so it is paid for in full.
    errors = CORRELATED * np.sqrt(
        np.maximum(misfit, 1) / np.maximum(np.where(resting, whole, spread), 1e-18)
    )
    errors *= np.sqrt(1 + np.maximum(misfit - 2, 0) / misfit.clip(1) * batch.sizes / 10)
    fitted = []
    for index, samples in enumerate(legs):
        span = float(samples.times[0]), float(samples.times[-1])
        middle, heading = complex(batch.middles[index]), complex(batch.headings[index])
        if resting[index]:
            fitted.append(Leg(*span, middle, 1, 0.0, min(float(errors[index]), 1e6), slowing))
        else:
            origin = middle + heading * float(starts[index])
            fitted.append(
                Leg(*span, origin, heading, float(speeds[index]), float(errors[index]), slowing)
            )
    covariance = scatter * np.linalg.pinv(information)
    if not information.any():  # no slowing was seen, but a little may have gone unnoticed
        covariance[0, 0] = min(
            scatter / max(_information(batch, slowing, speeds)[0][0, 0], 1e-9), 0.2**2
        )
    return FreeMotion(fitted, slowing, covariance)


def _opening_speed(leg: Samples) -> float:
    last = min(len(leg.times) - 1, 4)
    return float(abs(leg.points[last] - leg.points[0]) / max(leg.times[last] - leg.times[0], 1e-9))


def _information(
    batch: _Batch, slowing: Slowing, speeds: Floats
) -> tuple[Floats, Floats, float, Floats]:
    """Gauss-Newton's matrix and gradient in drag and braking, the misfit, and the legs' speeds."""
    _, speeds, left, moving = batch.solve(slowing, speeds)
    fading, lagging = _responses(slowing.drag, moving)
    step = 1e-3
    more_fading, more_lagging = _responses(slowing.drag + step, moving)
    by_drag = (
        speeds[batch.leg] * (more_fading - fading) - slowing.braking * (more_lagging - lagging)
    ) / step
    slopes = np.stack([batch.regress(slope, fading)[2] for slope in (by_drag, -lagging)])
    return (
        slopes * batch.weights @ slopes.T,
        slopes @ (batch.weights * left),
        float(batch.weights @ left**2),
        speeds,
    )


def _fit_slowing(
    batch: _Batch, free: Floats, speeds: Floats
) -> tuple[Slowing, float, Floats, Floats]:
    """The best slowing with only the ``free`` terms; its misfit, the legs' speeds, its
    information."""
    values, best = np.zeros(2), None
    for _ in range(15):
        slowing = Slowing(*values.tolist())
        information, gradient, misfit, fitted = _information(batch, slowing, speeds)
        information = information * np.outer(free, free)
        settled = best is not None and abs(best[1] - misfit) < 0.01 + 1e-4 * misfit
        if best is None or misfit < best[1]:
            best, speeds = (slowing, misfit, fitted, information), np.maximum(fitted, speeds / 2)
            values = np.maximum(values + np.linalg.pinv(information) @ (gradient * free), 0)
            values[0] = min(values[0], 20.0)
        else:
            values = (values + best[0]) / 2
        if settled or not free.any():
            break
    assert best is not None
    return best


def held_out_misses(legs: list[Samples]) -> tuple[Floats, Floats]:
    """Fit the start of each leg and predict the rest: the worst miss beyond the noise, and the
    distance predicted. Both are 0 for a leg that is too short, or at rest."""
    cuts = [
        round(len(leg.times) * (1 - HELD_OUT * (len(leg.times) >= CHECKED_FROM))) for leg in legs
    ]
    starts = [
        Samples._make(part[:cut] for part in leg) for leg, cut in zip(legs, cuts, strict=True)
    ]
    misses, distances = np.zeros(len(legs)), np.zeros(len(legs))
    for index, (leg, fit, cut) in enumerate(
        zip(legs, fit_free_motion(starts).legs, cuts, strict=True)
    ):
        if cut < len(leg.times) and fit.speed:
            misses[index] = max(strays(fit, leg)[cut:].max(), 0)
            distances[index] = abs(leg.points[-1] - leg.points[cut - 1])
    return misses, distances


def strays(leg: Leg, samples: Samples) -> Floats:
    """How far each sample is from the leg, beyond its noise."""
    return np.asarray(np.abs(leg.at(samples.times) - samples.points) - 2 / np.sqrt(samples.weights))


def split(times: Floats, cuts: list[tuple[float, float]]) -> Iterator[slice]:
    """The samples between the unclear spans ``cuts``; or the two nearest, where there are none."""
    for (_, since), (until, _) in pairwise([(-math.inf, -math.inf), *cuts, (math.inf, math.inf)]):
        start, stop = int(times.searchsorted(since)), int(times.searchsorted(until, "right"))
        yield slice(start, stop) if stop > start else slice(max(start - 1, 0), start + 1)
