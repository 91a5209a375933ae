"""Plain-coloured objects of known shape, followed from frame to frame through heaps and contacts.

Across each point of an outline, the share of the pixels that has the object's colour says how far
off the outline is there. Neighbours are painted in first, so a thin gap to one does not mislead.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from butfor.core.arrays import Flags, Floats, Image, Ints, Points
from butfor.core.shapes import Shape
from butfor.vision.outlines import Poses
from butfor.vision.plain import box_at
from butfor.vision.rims import Rims, sample

POINTS = 36  # on an outline
ACROSS = np.linspace(-2.4, 2.4, 7, dtype=np.float32)  # pixels, outward
RAMP = 1.5  # pixels over which an edge goes from one colour to the other
FAINT = 12.0  # levels; an edge this weak says little
SHARED = 0.1  # the weight of an edge that lies against a neighbour, which may be drawn over it
THIRD = 0.06  # of the contrast, squared, by which another colour lies off the two expected
SETTLED = 0.03  # pixels
MOST_ROUNDS = 9
FITS = 0.4  # pixels by which a true outline's points usually miss
IRREGULAR = 1.3  # the lead that a shape needs over a disc, a cube or a regular triangle
LOST = 0.75
MOST_PLACES = 8  # sightings at which a lost object is looked for
SAME_COLOUR = 70.0  # RGB levels between an object and a sighting that may be of it
# Brightness, and two colour differences, which codecs blur and so count for less.
_CHANNELS = np.array([[0.3, -0.07, 0.2], [0.59, -0.13, -0.17], [0.11, 0.2, -0.03]], np.float32)


class Candidate(NamedTuple):
    """What a trail of sightings seems to be."""

    shape: Shape
    colour: Image
    places: dict[int, complex]
    """Where it is in its first few frames."""


class _Fit(NamedTuple):
    centres: Points
    angles: Floats
    miss: Floats
    """Pixels; infinite where too little is in view."""
    doubt: Floats
    larger: Floats
    """Pixels by which the object's edge lies outside the outline, all round."""


def follow(
    frames: Iterable[Image], backdrop: Image, candidates: Sequence[Candidate], seen: list[Rims]
) -> list[tuple[Shape, Image, Poses]]:
    """The candidates that are objects of their own, each with its pose in every frame. ``seen``
    holds each frame's sightings, from which a lost object is picked up again."""
    cast = _Cast(candidates, backdrop)
    shape = len(seen), len(candidates)
    centres, angles, doubt = np.full(shape, np.nan, complex), np.zeros(shape), np.ones(shape)
    born = np.zeros(len(candidates), bool)
    step = np.zeros(len(candidates), complex)
    for now, (frame, rims) in enumerate(zip(frames, seen, strict=False)):
        if now:
            before = max(now - 2, 0)
            step = np.nan_to_num(centres[now - 1] - centres[before])
            turn = np.where(step == 0, 0, angles[now - 1] - angles[before])
            cast.centres, cast.angles = centres[now - 1] + step, angles[now - 1] + turn
        miss, doubt[now] = cast.settle(frame, np.abs(step) > 0.2)
        for body in np.flatnonzero(born & (miss > FITS)).tolist():
            near = np.linalg.norm(rims.colours - cast.rgb[body], axis=1) < SAME_COLOUR
            latest = centres[max(now - 2, 0) : now, body]
            miss[body], doubt[now, body] = cast.search(
                frame, body, latest, rims.seeds[near], miss[body]
            )
        cast.centres[miss > LOST] = np.nan
        waiting = {b: c.places[now] for b, c in enumerate(candidates) if now in c.places}
        born[cast.admit_all(frame, {b: at for b, at in waiting.items() if not born[b]})] = True
        centres[now], angles[now] = cast.centres, cast.angles
    return [
        (
            cast.shape(body),
            cast.rgb[body],
            Poses(
                centres[:, body],
                np.unwrap(angles[:, body], period=cast.shape(body).period),
                doubt[:, body],
                ~np.isnan(centres[:, body]) * 1.0,
            ),
        )
        for body in np.flatnonzero(born).tolist()
    ]


def _outline(shape: Shape) -> tuple[Points, Points]:
    """Points spread along an outline, clear of its corners, and the outward normals there."""
    if shape.is_disc:
        normals = np.exp(2j * np.pi * np.arange(POINTS) / POINTS)
        return np.asarray(shape.radius * normals), normals
    corners = np.array(shape.corners)
    side, along = np.divmod((np.arange(POINTS) + 0.5) * len(corners) / POINTS, 1)
    starts, sides = corners[side.astype(int)], (np.roll(corners, -1) - corners)[side.astype(int)]
    clear = np.minimum((1.3 + 1.3 * (len(corners) == 3)) / np.abs(sides), 0.3)
    return starts + sides * (clear + (1 - 2 * clear) * along), -1j * sides / np.abs(sides)


def _turns(shape: Shape, apart: float) -> Floats:
    """Angles to try, which move its corners about ``apart`` pixels each."""
    count = 1 if shape.is_disc else int(np.clip(shape.period * shape.reach / apart, 4, 36))
    return np.linspace(0, shape.period, count, endpoint=False)


def _is_regular(shape: Shape) -> bool:
    reaches = np.abs(shape.corners)
    return len(reaches) <= 4 and bool(np.ptp(reaches) < 1e-6) and shape.noun != "block"


class _Cast:
    """The objects' looks, and their poses in the frame at hand. An absent one is at NaN."""

    def __init__(self, candidates: Sequence[Candidate], backdrop: Image) -> None:
        self._backdrop, self._shapes = backdrop, [each.shape for each in candidates]
        self.rgb = np.array([each.colour for each in candidates], np.float32)
        self._colours = self.rgb @ _CHANNELS
        count, sides = len(candidates), max(4, *(len(shape.corners) for shape in self._shapes))
        self._points, self._normals = np.zeros((2, count, POINTS), np.complex64)
        self._facing, self._offsets = np.zeros((count, sides), "c8"), np.zeros((count, sides), "f4")
        self._reach, self._grown = np.zeros((2, count))
        self._round, self._evidence = np.zeros(count, bool), np.ones(count)
        for body, shape in enumerate(self._shapes):
            self._reshape(body, shape)
        self.centres = np.full(len(candidates), np.nan, complex)
        self.angles = np.zeros(len(candidates))

    def covers(self, point: complex) -> bool:
        everyone = np.arange(len(self.centres))
        return bool((self._outside(everyone, np.full((len(everyone), 1), point)) < 0).any())

    def settle(self, frame: Image, travelling: Flags) -> tuple[Floats, Floats]:
        """Move everything that is present onto its edges, and learn its size; each one's miss and
        doubt."""
        larger = np.zeros(len(self.centres))
        miss, doubt = np.full(len(self.centres), np.inf), np.ones(len(self.centres))
        moving = np.flatnonzero(~np.isnan(self.centres))
        for _ in range(MOST_ROUNDS):
            if not len(moving):
                break
            fit = self._step(frame, moving, self.centres[moving], self.angles[moving])
            moved = np.abs(fit.centres - self.centres[moving])
            moved += np.abs(fit.angles - self.angles[moving]) * self._reach[moving]
            (
                self.centres[moving],
                self.angles[moving],
                miss[moving],
                doubt[moving],
                larger[moving],
            ) = fit
            moving = moving[moved > 2 * SETTLED]
        # An object at rest shows the same error again and again, so it counts for little.
        weights = (miss < FITS) * (doubt < 1.6) * np.where(travelling, 1, 0.02)
        self._evidence += weights
        self._grow(np.arange(len(miss)), larger * weights / self._evidence)
        return miss, doubt

    def admit_all(self, frame: Image, places: dict[int, complex]) -> list[int]:
        """Those of some candidates that are objects. Two that lie side by side spoil each other's
        fit, so each is tried again with the other in its place."""
        fit = [b for b, at in places.items() if not self.covers(at) and self._admit(frame, b, at)]
        left = {b: at for b, at in places.items() if b not in fit and not self.covers(at)}
        if len(left) > 1:
            self.centres[list(left)] = list(left.values())
            fit += [body for body, at in left.items() if self._admit(frame, body, at)]
        return fit

    def _admit(self, frame: Image, body: int, at: complex) -> bool:
        """Put a candidate in the frame, as its rough shape or as a plain one that fits better."""
        rough, fits, angle = self._shapes[body], [], 0.0
        if box := box_at(frame, at, self.rgb[body]):  # rays give a long block's ends poorly
            rough, at, angle = box
        plain = [Shape.disc(1), Shape.regular(4, 1), Shape.regular(3, 1)]
        sized = [shape.scaled(rough.girth / shape.girth) for shape in plain]
        for shape in sized if _is_regular(rough) else [*sized, rough]:
            self._reshape(body, shape)
            turns = _turns(shape, 5) + angle
            fit = _Fit(np.full(len(turns), at), turns, *np.zeros((3, 1)))
            for _ in range(2):
                fit = self.refined(frame, np.full(len(turns), body), fit.centres, fit.angles)
                best = int(fit.miss.argmin())
                self._grow(np.array([body]), fit.larger[[best]].clip(-1, 1))
            self.centres[body], self.angles[body] = fit.centres[best], fit.angles[best]
            cost = self._unlike(frame, body, at, 1.5 * rough.reach) * (
                1 if _is_regular(shape) else IRREGULAR
            )
            fits.append(
                (cost, fit.miss[best], self.shape(body), fit.centres[best], fit.angles[best])
            )
        _, miss, shape, centre, angle = min(fits, key=lambda fit: fit[0])
        self.centres[body] = np.nan
        is_new = bool(miss < FITS) and not self.covers(centre)  # a fit may slip onto a known object
        self._reshape(body, shape if is_new else rough)
        self.centres[body], self.angles[body] = centre if is_new else np.nan, angle
        return is_new

    def _unlike(self, frame: Image, body: int, at: complex, reach: float) -> float:
        """How far the pixels around a place are from showing the body, corners and all. What is
        unlike both it and the background is a neighbour, and is passed over."""
        grid = np.linspace(-reach, reach, 41)
        places = (at + grid + 1j * grid[:, None]).reshape(1, -1)
        seen, under = (sample(image, places)[0] @ _CHANNELS for image in (frame, self._backdrop))
        cover = np.clip(0.5 - self._outside(np.array([body]), places)[0] / RAMP, 0, 1)
        contrast = self._colours[body] - under
        strength = (contrast**2).sum(axis=1) + FAINT**2
        shown = ((seen - under) * contrast).sum(axis=1) / strength
        own = ((seen - under - shown[:, None] * contrast) ** 2).sum(axis=1) < 0.1 * strength
        return float(((shown.clip(0, 1) - cover)[own] ** 2).sum())

    def shape(self, body: int) -> Shape:
        return self._shapes[body].grown(float(self._grown[body]))

    def _reshape(self, body: int, shape: Shape) -> None:
        self._shapes[body], self._grown[body] = shape, 0
        self._points[body], self._normals[body] = points, normals = _outline(shape)
        self._reach[body], self._round[body] = shape.reach, shape.is_disc
        sides = np.arange(self._facing.shape[1]) % len(shape.corners)
        middles = ((sides + 0.5) * POINTS / len(shape.corners)).astype(int)
        self._facing[body] = normals[middles].conj()
        self._offsets[body] = (points / normals)[middles].real

    def _grow(self, bodies: Ints, by: Floats) -> None:
        self._grown[bodies] += by
        self._offsets[bodies] += by[:, None]
        self._points[bodies] += self._normals[bodies] * by[:, None]

    def refined(self, frame: Image, bodies: Ints, centres: Points, angles: Floats) -> _Fit:
        for _ in range(MOST_ROUNDS):
            fit = self._step(frame, bodies, centres, angles)
            if np.abs(fit.centres - centres).max() < SETTLED:
                break
            centres, angles = fit.centres, fit.angles
        return fit

    def search(
        self, frame: Image, body: int, latest: Points, seeds: Points, miss: float
    ) -> tuple[float, float]:
        """Look for an object that fits badly, around where it was and at sightings of its
        colour."""
        shape, latest = self._shapes[body], latest[~np.isnan(latest)]
        grid = np.linspace(-1, 1, 7) * shape.girth
        around = (grid[:, None] + 1j * grid).ravel()
        kept, self.centres[body] = self.centres[body], np.nan
        free = np.array([seed for seed in seeds if not self.covers(seed)], complex)
        self.centres[body] = kept
        if len(latest):  # a leap across the picture is more likely a lookalike
            leaps = np.abs(free - latest[-1])
            near = np.count_nonzero(leaps < 6 * shape.reach + 2 * np.abs(np.diff(latest)).sum())
            free = free[np.argsort(leaps, kind="stable")[:near]]
        free = free[:MOST_PLACES]
        places = np.concatenate(
            [(latest[-1:, None] + around).ravel(), (free[:, None] + around / 3).ravel()]
        )
        if not len(places):
            return miss, 1.0
        turns = _turns(shape, 2.5)
        places, turns = (part.ravel() for part in np.meshgrid(places, turns + self.angles[body]))
        points, normals = self._points[body, 1::3], self._normals[body, 1::3]
        probes = np.concatenate([points - 1.3 * normals, points / 2, points + 1.8 * normals])
        pixels = sample(frame, places[:, None] + np.exp(1j * turns)[:, None] * probes)
        alike = np.exp(-((pixels - self.rgb[body]) ** 2).sum(axis=2) / (2 * SAME_COLOUR**2))
        inside, middle, beyond = alike.reshape(len(places), 3, -1).mean(axis=2).T
        best = np.argsort(beyond - inside - middle)[:4]
        fit = self.refined(frame, np.full(len(best), body), places[best], turns[best])
        pick = int(fit.miss.argmin())
        if fit.miss[pick] >= miss:
            return miss, 2.0
        self.centres[body], self.angles[body] = fit.centres[pick], fit.angles[pick]
        return float(fit.miss[pick]), float(fit.doubt[pick])

    def _outside(self, bodies: Ints, places: Points) -> Floats:
        """(bodies, n) how far each row of ``places`` is outside its body."""
        back = np.exp(-1j * self.angles[bodies, None]).astype(np.complex64)
        local = (places - self.centres[bodies, None].astype(np.complex64)) * back
        cornered = (local[:, None] * self._facing[bodies, :, None]).real
        cornered = (cornered - self._offsets[bodies, :, None]).max(axis=1)
        return np.asarray(
            np.where(self._round[bodies, None], np.abs(local) - self._offsets[bodies, :1], cornered)
        )

    def _step(self, frame: Image, bodies: Ints, centres: Points, angles: Floats) -> _Fit:
        """One Gauss-Newton step for each of some poses."""
        turn = np.exp(1j * angles)[:, None].astype(np.complex64)
        arms, normals = self._points[bodies] * turn, self._normals[bodies] * turn
        rim = centres[:, None].astype(np.complex64) + arms
        places = (rim[..., None] + normals[..., None] * ACROSS).reshape(len(bodies), -1)
        seen, under = (sample(image, places) @ _CHANNELS for image in (frame, self._backdrop))
        height, width = frame.shape[:2]
        visible: Flags = (np.abs(rim.real - width / 2) < width / 2 - 1) & (rim.imag > 1.5)
        visible &= rim.imag < height - 1.5
        weights = visible.astype(np.float32)
        apart = np.abs(centres[:, None] - self.centres) - self._reach[bodies, None] - self._reach
        rows, others = np.nonzero(
            (apart < ACROSS[-1] + 1) & (bodies[:, None] != np.arange(len(self.centres)))
        )
        if len(rows):
            outside = self._outside(others, places[rows])
            covers = np.clip(0.5 - outside / RAMP, 0, 1)[..., None]
            shared = outside.reshape(len(rows), POINTS, -1)[..., len(ACROSS) // 2] < 0.3
            for row, other, cover, against in zip(rows, others, covers, shared, strict=True):
                under[row] += cover * (self._colours[other] - under[row])
                weights[row, against] *= SHARED
        contrast = self._colours[bodies, None] - under
        strength = np.einsum("bpc,bpc->bp", contrast, contrast).reshape(len(bodies), POINTS, -1)
        shown = np.einsum("bpc,bpc->bp", seen - under, contrast).reshape(strength.shape)
        excess = (shown - strength * np.clip(0.5 - ACROSS / RAMP, 0, 1)) / (strength + FAINT**2)
        # A pixel that is neither the object's colour nor what lies behind must not outweigh others.
        strays = excess.clip(-1.2, 1.2).sum(axis=2) * (ACROSS[1] - ACROSS[0])
        edge = strength[..., len(ACROSS) // 2]
        weights *= edge / (edge + 9 * FAINT**2)
        if np.isnan(self.centres).any():  # a third colour is a neighbour that is not yet known
            left_over = ((seen - under) ** 2).sum(axis=2).reshape(strength.shape) - shown**2 / (
                strength + 1
            )
            weights *= np.where(
                (left_over > THIRD * (strength + FAINT**2))[..., -2:].all(axis=2), SHARED, 1
            )
        miss = (weights * np.abs(strays)).sum(axis=1) / (weights.sum(axis=1) + 1e-6)
        weights /= 1 + (strays / (0.25 + 1.5 * miss[:, None])) ** 2
        levers = (arms.conj() * normals).imag / self._reach[bodies, None]
        slopes = np.stack([normals.real, normals.imag, levers], axis=1)
        weighted = slopes * weights[:, None]
        inverse = np.linalg.inv(weighted @ slopes.transpose(0, 2, 1) + 0.03 * np.eye(3))
        move = (inverse @ (weighted @ strays[..., None]))[..., 0].clip(-3, 3)
        doubt = np.sqrt(np.maximum(inverse[:, 0, 0], inverse[:, 1, 1]) * POINTS / 2)
        left = strays - (move[:, None] @ slopes)[:, 0]
        larger = (weights * left).sum(axis=1) / (weights.sum(axis=1) + 1e-6)
        miss[visible.mean(axis=1) < 0.45] = np.inf
        angles = angles + move[:, 2] / self._reach[bodies] * ~self._round[bodies]
        return _Fit(centres + move[:, 0] + 1j * move[:, 1], angles, miss, doubt, larger)
