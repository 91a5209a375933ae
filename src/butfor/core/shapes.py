"""Convex shapes, and the distance between them."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from butfor.core.arrays import Floats, Points


@dataclass(frozen=True)
class Shape:
    """The convex hull of ``corners``, grown by ``radius``.

    One corner is a disc, two are a segment, more are a polygon in order of rising angle.
    """

    corners: tuple[complex, ...] = (0j,)
    radius: float = 0.0

    @classmethod
    def disc(cls, radius: float) -> Shape:
        return cls((0j,), radius)

    @classmethod
    def box(cls, width: float, height: float) -> Shape:
        half = complex(width, height) / 2
        return cls((half, -half.conjugate(), -half, half.conjugate()))

    @classmethod
    def regular(cls, sides: int, reach: float) -> Shape:
        """A regular polygon that stands on a side, its corners ``reach`` from its centre."""
        first = math.pi / 2 + math.pi / sides
        return cls(tuple(cmath.rect(reach, first + math.tau * k / sides) for k in range(sides)))

    @property
    def is_disc(self) -> bool:
        return len(self.corners) == 1

    @cached_property
    def reach(self) -> float:
        """The distance from the origin to the farthest point."""
        return max(map(abs, self.corners)) + self.radius

    @property
    def area(self) -> float:
        outline = sum(abs(b - a) for a, b in sides_of(self.corners))
        return signed_area(self.corners) + outline * self.radius + math.pi * self.radius**2

    @cached_property
    def girth(self) -> float:
        """The radius of a disc of the same area: the length that thresholds scale with."""
        return math.sqrt(self.area / math.pi)

    @cached_property
    def inertia(self) -> float:
        """The moment about the origin for a unit of mass, of a disc or a sharp polygon."""
        if self.is_disc:
            return self.radius**2 / 2
        slices = (
            (a.conjugate() * b).imag * (abs(a) ** 2 + (a.conjugate() * b).real + abs(b) ** 2)
            for a, b in sides_of(self.corners)
        )
        return sum(slices) / (12 * signed_area(self.corners))

    @cached_property
    def pairs(self) -> list[tuple[float, float]]:
        """The corners as (x, y)."""
        return [(corner.real, corner.imag) for corner in self.corners]

    @property
    def noun(self) -> str:
        """What people call it."""
        lengths = [abs(b - a) for a, b in sides_of(self.corners)]
        if len(lengths) == 4 and max(lengths) < 1.2 * min(lengths):
            return "cube"
        return {1: "ball", 3: "triangle"}.get(len(lengths), "block")

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        xs, ys = zip(*self.pairs, strict=True)
        return (
            min(xs) - self.radius,
            min(ys) - self.radius,
            max(xs) + self.radius,
            max(ys) + self.radius,
        )

    def moved(self, at: complex, angle: float = 0.0) -> Shape:
        turn = cmath.rect(1, angle)
        return Shape(tuple(at + turn * corner for corner in self.corners), self.radius)

    def scaled(self, by: float) -> Shape:
        return Shape(tuple(corner * by for corner in self.corners), self.radius * by)

    def grown(self, by: float) -> Shape:
        """With its surface moved outward. A segment's outside is at ``-1j`` times its direction."""
        if self.is_disc:
            return Shape(self.corners, max(self.radius + by, self.radius / 3))
        normals = [-1j * (b - a) / abs(b - a) for a, b in sides_of(self.corners)]
        if len(normals) == 2:
            return self.moved(normals[0] * by)
        by = max(by, -self.area / sum(abs(b - a) for a, b in sides_of(self.corners)) / 2)
        return Shape(
            tuple(
                corner + by * (one + other) / max(1 + (one / other).real, 0.1)
                for corner, one, other in zip(
                    self.corners, normals, normals[-1:] + normals[:-1], strict=True
                )
            ),
            self.radius,
        )

    @cached_property
    def period(self) -> float:
        """The least turn after which it looks the same."""
        corners = np.array(self.corners)
        for order in (6, 5, 4, 3, 2):
            turned = corners * cmath.rect(1, math.tau / order)
            if np.abs(turned[:, None] - corners).min(axis=1).max() <= 0.12 * self.reach:
                return math.tau / order
        return math.tau

    def nearer_than(self, other: Shape, distance: float) -> bool:
        """Whether the gap between two shapes that are in place is less than ``distance``."""
        (left, top, right, bottom), (x0, y0, x1, y1) = self.bounds, other.bounds
        if max(x0 - right, left - x1, y0 - bottom, top - y1) >= distance:
            return False
        return bool(gap(self, np.array(self.corners), other, np.array(other.corners)) < distance)

    def placed(self, at: Points | complex, angle: Floats | float = 0.0) -> Points:
        """The corners at each pose: (..., corners)."""
        turn = np.exp(1j * np.asarray(angle))[..., None]
        placed: Points = np.asarray(at)[..., None] + turn * np.array(self.corners)
        return placed


def sides_of(corners: tuple[complex, ...]) -> list[tuple[complex, complex]]:
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def signed_area(corners: tuple[complex, ...]) -> float:
    """Positive when the corners go by rising angle."""
    return sum((a.conjugate() * b).imag for a, b in sides_of(corners)) / 2


def centroid(corners: tuple[complex, ...]) -> complex:
    moment = sum((a + b) * (a.conjugate() * b).imag for a, b in sides_of(corners))
    return moment / (6 * signed_area(corners))


def offset_from_segments(points: Points | complex, starts: Points, ends: Points) -> Points:
    """The shortest vector from each segment to each point, broadcast. Segments may be points."""
    side, away = ends - starts, points - starts
    along = (away * side.conj()).real / np.maximum((side * side.conj()).real, 1e-30)
    offset: Points = away - side * along.clip(0, 1)
    return offset


def hull_gap(first: Points, second: Points) -> Floats:
    """The distance between two convex hulls, each (..., corners); negative where they overlap."""
    distances, separations = [], []
    for hull, other in ((first, second), (second, first)):
        if hull.shape[-1] == 1:
            continue
        starts = hull[..., None]  # (..., sides, 1)
        ends = np.roll(starts, -1, axis=-2)
        points = other[..., None, :]  # (..., 1, corners)
        distances.append(np.abs(offset_from_segments(points, starts, ends)).min(axis=(-2, -1)))
        outside = ((points - starts).conj() * (ends - starts)).imag / np.abs(ends - starts)
        separations.append(outside.min(axis=-1).max(axis=-1))
    if not distances:
        return np.asarray(np.abs(first - second)[..., 0])
    separation = np.maximum(separations[0], separations[-1])
    distance = np.minimum(distances[0], distances[-1])
    return np.asarray(np.where(separation < 0, separation, distance))


def gap(first: Shape, corners: Points, second: Shape, others: Points) -> Floats:
    """The distance between two shapes whose corners are placed; negative where they overlap."""
    return hull_gap(corners, others) - (first.radius + second.radius)
