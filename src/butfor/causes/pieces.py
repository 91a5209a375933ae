"""A noisy track as the fewest straight or parabolic pieces that fit it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from butfor.core.arrays import Floats, Points

LONGEST = 48  # samples a piece in the search; longer ones come from merging
CURVES_FROM = 5  # samples; a parabola through fewer would swallow a bounce
PRICE = 14.0  # of each fitted vector and each cut, in squared standard errors
BLOCK = 2048  # starts searched at once, which bounds the memory


@dataclass(frozen=True, eq=False)
class Piece:
    start: int
    stop: int
    """The half-open range of samples."""
    since: float
    until: float
    """The times of the first and the last."""
    terms: Points
    """Position, velocity and half the acceleration at ``middle``."""
    covariance: Floats
    """(3, 3), for each axis."""
    misfit: float
    cost: float

    @property
    def middle(self) -> float:
        return (self.since + self.until) / 2

    def at(self, times: Floats | float) -> Points:
        lag = times - self.middle
        return np.asarray(self.terms[0] + lag * (self.terms[1] + lag * self.terms[2]))

    def velocity(self, times: Floats | float) -> Points:
        return np.asarray(self.terms[1] + 2 * (times - self.middle) * self.terms[2])

    def errors(self, time: float) -> tuple[float, float]:
        """The standard errors of position and velocity."""
        lag = time - self.middle
        slopes = np.array([[1, lag, lag**2], [0, 1, 2 * lag]])
        position, velocity = np.sqrt(np.abs(((slopes @ self.covariance) * slopes).sum(axis=1)))
        return float(position), float(velocity)


def fit_piece(times: Floats, points: Points, weights: Floats, start: int, stop: int) -> Piece:
    """The line or parabola that describes these samples most cheaply."""
    times, points, weights = times[start:stop], points[start:stop], weights[start:stop]
    since, until = float(times[0]), float(times[-1])
    powers = (times - (since + until) / 2)[:, None] ** np.arange(3)
    normal, pull = powers.T * weights @ powers, powers.T * weights @ points
    options = []
    for size in (1,) if len(times) == 1 else (2,) if len(times) < CURVES_FROM else (2, 3):
        covariance = np.zeros((3, 3))
        covariance[:size, :size] = np.linalg.inv(normal[:size, :size])
        terms = covariance @ pull
        misfit = float(weights @ np.abs(points - powers @ terms) ** 2)
        options.append(
            Piece(start, stop, since, until, terms, covariance, misfit, misfit + PRICE * (size + 1))
        )
    return min(options, key=lambda piece: piece.cost)


def cut_into_pieces(times: Floats, points: Points, weights: Floats) -> list[Piece]:
    """The cheapest partition, by dynamic programming. ``weights`` are inverse variances."""
    count = len(times)
    best, previous = np.full(count + LONGEST + 1, np.inf), np.zeros(count + LONGEST + 1, int)
    best[0] = 0
    for block in range(0, count, BLOCK):
        for start, costs in enumerate(_costs(times, points, weights, block), block):
            ends = slice(start + 1, start + 1 + LONGEST)
            offers = costs + best[start]
            previous[ends][offers < best[ends]] = start
            np.minimum(offers, best[ends], out=best[ends])
    cuts = [count]
    while cuts[-1]:
        cuts.append(int(previous[cuts[-1]]))
    pieces: list[Piece] = []
    for start, stop in pairwise(reversed(cuts)):
        piece = fit_piece(times, points, weights, start, stop)
        if pieces and LONGEST < stop - pieces[-1].start < 20 * LONGEST:
            both = fit_piece(times, points, weights, pieces[-1].start, stop)
            if both.cost < piece.cost + pieces[-1].cost:
                pieces.pop()
                piece = both
        pieces.append(piece)
    return pieces


def _costs(times: Floats, points: Points, weights: Floats, block: int) -> Floats:
    """(starts, LONGEST): the cost of the piece with each start and each length."""
    starts = np.arange(block, min(block + BLOCK, len(times)))[:, None]
    rows = np.minimum(starts + np.arange(LONGEST), len(times) - 1)
    t, z, w = times[rows] - times[starts], points[rows] - points[starts], weights[rows]
    wt, wz = w * t, w * z
    wtt = wt * t
    s0, s1, s2, s3, s4 = (np.cumsum(term, axis=1) for term in (w, wt, wtt, wtt * t, wtt * t * t))
    z0, z1, z2 = (np.cumsum(term, axis=1) for term in (wz, wt * z, wtt * z))
    with np.errstate(divide="ignore", invalid="ignore"):
        tt, tq, qq = s2 - s1**2 / s0, s3 - s1 * s2 / s0, s4 - s2**2 / s0
        tz, qz = z1 - z0 * (s1 / s0), z2 - z0 * (s2 / s0)
        line = np.cumsum(w * _square(z), axis=1) - _square(z0) / s0 - _square(tz) / tt
        curve = line - _square(qz - tz * (tq / tt)) / (qq - tq**2 / tt)
    curve[:, : CURVES_FROM - 1] = math.inf
    costs = np.fmin(line + 3 * PRICE, curve + 4 * PRICE)
    costs[:, 0] = 2 * PRICE
    return np.asarray(np.nan_to_num(costs, nan=math.inf))


def _square(vectors: Points) -> Floats:
    return vectors.real**2 + vectors.imag**2
