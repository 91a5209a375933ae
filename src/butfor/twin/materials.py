"""Masses, bounce, friction and true outlines, from measured collisions.

What no collision shows stays as uncertain as its prior, and so spreads the ensemble.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from butfor.causes.observation import Observation
from butfor.core.arrays import Floats
from butfor.twin.belief import Belief, Measured, Prior
from butfor.twin.impacts import Impact

SAME = 0.003  # the spread, as a share, of a value that several things have in common
USUAL_BOUNCE = 0.85
DEADEST = 0.03  # the lowest restitution told apart from none
FRICTIONS = np.array([0, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 0.9])


class Slots:
    """The columns of a belief: one for each object, then one for each wall."""

    def __init__(self, objects: int, walls: Sequence[object]) -> None:
        distinct = list(dict.fromkeys(walls))
        self.objects, self.count = objects, objects + len(distinct)
        self._walls = [objects + distinct.index(wall) for wall in walls]
        self.is_object = (np.arange(self.count) < objects) * 1.0

    def of(self, index: int) -> int:
        return index if index >= 0 else self._walls[~index]

    def pair(self, impact: Impact) -> Floats:
        row = np.zeros(self.count)
        row[[self.of(impact.touch.body), self.of(impact.touch.other)]] = 1
        return row


def masses(seen: Observation, impacts: Sequence[Impact]) -> Belief:
    """Of each object's log mass: the changes of velocity are in the inverse ratio of the masses."""
    radii = np.array([thing.shape.radius for thing in seen.stage.things])
    sizes, same = np.log(radii / radii.mean()), np.eye(len(radii))
    size_error = 0.01 + 0.1 * sizes.std() + seen.size_error
    priors = [
        Prior(0.3, 0 * sizes, SAME**2 * same),
        Prior(0.4, 2 * sizes, (2 * size_error) ** 2 * same),  # discs of one density
        Prior(0.1, 3 * sizes, (3 * size_error) ** 2 * same),  # balls of one density
        Prior(0.2, 1.5 * sizes, 0.5**2 * same),
    ]
    data = []
    for impact in impacts:
        if impact.touch.other >= 0:
            ours, theirs = (
                max(abs(change), error, 1e-3 * impact.closing.real)
                for change, error in zip(impact.changes, impact.errors, strict=True)
            )
            error = math.hypot(impact.errors[0] / ours, impact.errors[1] / theirs)
            data.append(
                Measured(
                    same[impact.touch.body] - same[impact.touch.other],
                    math.log(theirs / ours),
                    error,
                )
            )
    return Belief(
        [prior._replace(covariance=prior.covariance + 1) for prior in priors],
        [(0.8, SAME), (0.17, 0.04), (0.03, 0.3)],
        data,
    )


def bounces(slots: Slots, impacts: Sequence[Impact]) -> Belief:
    """Of each side's log bounce; a contact's is the mean of its two sides'."""
    objects, walls = slots.is_object, 1 - slots.is_object
    priors = []
    # A wall's contacts are like the objects', or as if the wall were perfectly elastic, or its own.
    for (weight, ratio, own), (share, apart) in product(
        ((0.45, 1, SAME), (0.2, 0, SAME), (0.35, 1, 0.35)), ((0.8, SAME), (0.2, 0.15))
    ):
        common = objects + ratio * walls
        covariance = (
            0.2**2 * np.outer(common, common)
            + own**2 * np.outer(walls, walls)
            + apart**2 * np.eye(slots.count)
        )
        priors.append(Prior(weight * share, math.log(USUAL_BOUNCE) * common, covariance))
    priors.append(
        Prior(
            0.05,
            math.log(0.4) * np.ones(slots.count),
            0.8**2 * (1 + np.outer(walls, walls)) + 0.05**2 * np.eye(slots.count),
        )
    )
    priors.append(
        Prior(0.3, np.zeros(slots.count), SAME**2 * np.eye(slots.count))
    )  # an ideal animation
    data = []
    for impact in impacts:
        bounce = max(-impact.parting.real / impact.closing.real, DEADEST)
        data.append(
            Measured(
                slots.pair(impact) / 2,
                math.log(bounce),
                impact.error / impact.closing.real / bounce,
            )
        )
    return Belief(priors, [(0.7, SAME), (0.24, 0.03), (0.06, 0.15)], data)


def outlines(seen: Observation, slots: Slots, impacts: Sequence[Impact]) -> Belief:
    """Of how far beyond its visible edge each side makes contact."""
    girth = float(np.mean([thing.shape.radius for thing in seen.stage.things]))
    noise = max(course.noise for course in seen.stage.courses)
    objects, walls = slots.is_object, 1 - slots.is_object
    shared = (0.025 * girth + noise) ** 2 * (np.outer(objects, objects) + np.outer(walls, walls))
    own = objects * ((0.005 + seen.size_error) * girth + noise) + walls * (0.015 * girth + noise)
    for index, part in enumerate(seen.fixed):
        own[slots.of(~index)] = max(own[slots.of(~index)], part.error)
    data = [Measured(slots.pair(impact), impact.gap, impact.gap_error) for impact in impacts]
    # An animation's own engine finds contacts late, by up to a step's travel.
    travel = seen.stage.frame * float(
        np.mean([impact.closing.real for impact in impacts] or [girth])
    )
    scatters = [(0.5, 0.01 * travel), (0.3, 0.05 * travel), (0.2, 0.2 * travel)]
    true_to_size = Prior(0.85, np.zeros(slots.count), shared + np.diag(own**2))
    # A rim of the floor's colour makes a disc look smaller than it is.
    hidden = (0.04 * girth) ** 2 * (np.outer(objects, objects) + np.diag(objects))
    rimmed = Prior(0.15, 0.04 * girth * objects, true_to_size.covariance + hidden)
    return Belief([true_to_size, rimmed], scatters, data)


class Friction:
    """A posterior over pairs of frictions, between objects and at walls. Friction spins a disc,
    and the spin, which cannot be seen, bends its next bounce; so each pair has its own spins."""

    def __init__(
        self, seen: Observation, impacts: Sequence[Impact], mass: Floats, drag: float
    ) -> None:
        self.between, self.at_walls = (grid.ravel() for grid in np.meshgrid(FRICTIONS, FRICTIONS))
        self._drag = drag
        self._spins: list[list[tuple[float, Floats]]] = [[] for _ in mass]
        radii = [thing.shape.radius for thing in seen.stage.things]
        misses, errors = [], []
        for impact in impacts:
            touch = impact.touch
            bodies = [body for body in (touch.body, touch.other) if body >= 0]
            spins = [self.spin(body, touch.time) for body in bodies]
            slip = impact.closing.imag + sum(
                spin * radii[body] for spin, body in zip(spins, bodies, strict=True)
            )
            change = impact.parting - impact.closing
            grip = (self.between if touch.other >= 0 else self.at_walls) * abs(change.real)
            sideways = -np.clip(slip / 3, -grip, grip)  # a third of the slip stops it, for a disc
            impulse = sideways / sum(1 / mass[body] for body in bodies)
            for spin, body in zip(spins, bodies, strict=True):
                self._spins[body].append(
                    (touch.time, spin + 2 * impulse / (mass[body] * radii[body]))
                )
            misses.append((change.imag - sideways) / abs(change))
            errors.append(math.hypot(math.hypot(*impact.errors) / abs(change), impact.normal_error))
        none, alike = (self.between == 0) & (self.at_walls == 0), self.between == self.at_walls
        prior = 0.55 * none + 0.25 * alike / alike.sum() + 0.2 / len(none)
        likelihood = np.zeros((3, len(none)))
        for row, scatter in zip(likelihood, (0.003, 0.02, 0.08), strict=True):
            for miss, error in zip(misses, errors, strict=True):
                variance = error**2 + scatter**2
                row -= 3 * np.log1p(miss**2 / variance / 5) + math.log(variance) / 2  # Student's t
        self.chances = prior * np.exp(likelihood - likelihood.max()).sum(axis=0)
        self.chances /= self.chances.sum()

    def spin(self, body: int, time: float) -> Floats:
        """(pairs,) radians a second."""
        for since, spins in reversed(self._spins[body]):
            if since < time:
                return spins * math.exp(-self._drag * (time - since))
        return np.zeros(len(self.between))

    def draw(self, random: np.random.Generator | None) -> int:
        if random is None:
            return int(self.chances.argmax())
        return min(
            int(np.searchsorted(self.chances.cumsum(), random.random())), len(self.chances) - 1
        )
