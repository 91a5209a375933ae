"""The engine, steered along the tracks: an ensemble Kalman smoother.

Many copies of a scene run side by side. At each frame they are drawn toward what was seen, as far
as their own spread says that they may be wrong. What comes out is a record that obeys both the
pixels and the physics, with velocities, spins and contacts too slight to be seen.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from butfor.causes.observation import Observation
from butfor.core.arrays import Floats, Points, runs
from butfor.core.shapes import Shape, gap
from butfor.physics.copies import Copies
from butfor.physics.record import ANGLE, Contact, Record, centres_of
from butfor.physics.scene import Scene

LAG = 16  # frames by which what is seen later corrects a state
LEAST_NOISE = 0.008  # radii
DRIFT = 0.0006  # radii a frame by which a velocity may be off after any frame,
JOLT = 0.06  # and this share of what a contact changed
BIAS, MEMORY = 2.5, 60  # a sighting also has an error of this many standard ones that lasts frames
SURPRISE = 40.0  # squared standard errors, past which the copies are scattered to catch up
APART = 1.0  # standard errors of a sighting, by which a gap must open
TOUCHES, FIRM, PARTS = 0.4, 0.6, 0.5  # shares of the copies at which a contact begins, and ends
POSE = slice(0, 3)


class Steered(NamedTuple):
    record: Record
    spread: Floats
    """(steps, bodies, 6) standard errors of the states."""
    foreseen: Floats
    """(frames, bodies, 6) each state as it was known before any later frame."""
    misses: Floats
    """(frames, bodies) radii by which each sighting was not foreseen."""


class Sightings(NamedTuple):
    steps: list[int]
    """The record's step at each frame."""
    poses: Floats
    """(frames, bodies, 3) angle, x, y; NaN where unseen."""
    errors: Floats

    @classmethod
    def of(cls, seen: Observation) -> Sightings:
        tracks = seen.steadied
        girths = np.array([thing.shape.girth for thing in tracks.things])
        noise = np.maximum([course.noise for course in seen.stage.courses], LEAST_NOISE * girths)
        noise = np.hypot(np.minimum(noise, 2 * np.median(noise)), 0.06 * tracks.pixel)
        errors = (noise * np.sqrt(tracks.doubt))[..., None] * np.ones(3)
        errors[..., ANGLE] *= 2 / girths
        poses = np.dstack([tracks.angles, tracks.centres.real, tracks.centres.imag])
        poses[np.isnan(tracks.centres)] = np.nan
        poses[:, [thing.shape.is_disc for thing in tracks.things], ANGLE] = np.nan
        steps = ((tracks.times - tracks.times[0]) * seen.rate).round().astype(int)
        steps, rows = np.unique(steps.clip(max=len(seen.clock) - 1), return_index=True)
        return cls(steps.tolist(), poses[rows], errors[rows])


def steer(
    seen: Observation, sightings: Sightings, scenes: Sequence[Scene], frames: int | None = None
) -> Steered:
    """Each of the ``scenes`` is one copy, and the first is the likeliest. Only the first ``frames``
    are followed, if given."""
    likeliest = scenes[0]
    rough, copies, random = seen.record.states, Copies(scenes), np.random.default_rng(0)
    count, (steps, bodies, _), frame = len(scenes), rough.shape, seen.stage.frame
    sides = bodies + len(scenes[0].fixed)
    girths = np.array([thing.shape.girth for thing in seen.stage.things])
    lengths = np.c_[np.ones(bodies), girths, girths]  # of a pose's three parts
    shapes = [thing.shape for thing in seen.stage.things]
    periods = np.array([shape.period for shape in shapes])
    falling = np.array([scenes[0].sideways, scenes[0].gravity, 0.0])
    speeds = np.roll(lengths, -1, axis=1) / frame  # and of a velocity's: vx, vy, spin

    def noise() -> Floats:
        """(bodies, 3, copies)"""
        drawn = random.standard_normal((bodies, 3, count))
        return np.asarray(drawn - drawn.mean(axis=2, keepdims=True))

    means, spread = np.full((steps, bodies, 6 + sides), np.nan), np.zeros((steps, bodies, 6))
    foreseen = np.full((len(sightings.steps[:frames]), bodies, 6), np.nan)
    misses = np.full(foreseen.shape[:2], np.nan)
    recent = np.zeros((bodies, 1, 6 + sides, count))  # the last few steps of every copy
    bias = np.zeros((bodies, 3, count))
    present, before, done = np.zeros(bodies, bool), 0, 0
    for index, (step, pose, error) in enumerate(
        zip(sightings.steps[:frames], sightings.poses, sightings.errors, strict=False)
    ):
        if step:
            start = recent[:, -1, :6].copy()
            start[:, 3:] += DRIFT * speeds[..., None] * noise()
            start[~present] = np.nan
            later = np.concatenate(copies.run(start, step - before), axis=2)
            jolt = later[:, -1, 3:6].mean(axis=2) - start[:, 3:].mean(axis=2)
            jolt = np.linalg.norm((jolt - falling * (step - before) / seen.rate) / speeds, axis=1)
            jolt -= np.hypot(*falling[:2]) * (step - before) / seen.rate / speeds[:, 0]
            later[:, -1, 3:6] += (JOLT * jolt.clip(0)[:, None] * speeds)[..., None] * noise()
            recent = np.concatenate([recent, np.nan_to_num(later)], axis=1)
        bias = (1 - 1 / MEMORY) * bias + BIAS * error[..., None] * noise() * np.sqrt(
            2 / MEMORY if step else 1
        )
        there = ~np.isnan(rough[step, :, 1]) & (present | ~np.isnan(pose[:, 1]))
        if (new := there & ~present).any():
            fresh = rough[step, ..., None] + np.concatenate(
                [
                    3 * error[..., None] * noise(),
                    (np.roll(error, -1, 1) * 2 / frame + 0.03 * speeds)[..., None] * noise(),
                ],
                axis=1,
            )
            recent[new, -1, :6] = fresh[new]
        present, before = there, step

        now = recent[:, -1]
        miss = pose - (now[:, POSE] + bias).mean(axis=2)
        miss[:, ANGLE] = (miss[:, ANGLE] + periods / 2) % periods - periods / 2
        used = ~np.isnan(miss) & present[:, None]
        miss = np.where(used, miss, 0) / error
        misses[index] = np.where(used[:, 1], np.linalg.norm(miss * error / lengths, axis=1), np.nan)
        apart, inverse = _spread(now[:, POSE] + bias, error, used)
        surprise = np.einsum("bi,bij,bj->b", miss, inverse, miss)
        if (lost := surprise > SURPRISE).any():
            width = np.abs(miss * error) * (lost * (1 - SURPRISE / surprise.clip(1)))[:, None]
            width += 0.2 * (width / lengths).max(axis=1, keepdims=True) * lengths
            kick = width[..., None] * noise()
            now[:, POSE] += kick + 0.4 * width[..., None] * noise()
            now[:, 3:6] += np.roll(kick + 0.5 * width[..., None] * noise(), -1, axis=1) / frame
            apart, inverse = _spread(now[:, POSE] + bias, error, used)
        # Half the gain narrows the copies as noisy sightings would (Sakov and Oke's filter).
        gain = apart.transpose(0, 2, 1) / (count - 1)
        flat = recent.reshape(bodies, -1, count)
        for values in (flat, bias):
            values += (values @ gain) @ (inverse @ (miss[..., None] - apart / 2))
        foreseen[index, present] = now[present, :6].mean(axis=2)

        keep = (
            step - sightings.steps[max(index - LAG, 0)] + 1
            if index + 1 < len(sightings.steps[:frames])
            else 0
        )
        if ripe := recent.shape[1] - keep:
            means[done : done + ripe] = recent[:, :ripe].mean(axis=3).swapaxes(0, 1)
            spread[done : done + ripe] = recent[:, :ripe, :6].std(axis=3).swapaxes(0, 1)
            recent, done = recent[:, ripe:].copy(), done + ripe
    means[done:], spread[done:] = means[done - 1], spread[done - 1]
    unsteered = (spread[..., 1] == 0) | np.isnan(rough[..., 1])
    states = np.where(unsteered[..., None], rough, means[..., :6])
    knocked = {(t.body, t.other) for t in seen.touches if len(t.kinks) == 2}
    knocks = [contact for contact in seen.record.contacts if contact[2:4] in knocked]
    least_gap = APART * float(np.median(sightings.errors[..., 1]))
    contacts = _contacts(
        means[..., 6:], states, likeliest, least_gap, knocks, max(2, round(2 * frame * seen.rate))
    )
    record = replace(seen.record, states=states, contacts=contacts)
    return Steered(record, spread, foreseen, misses)


def _spread(poses: Floats, error: Floats, used: np.ndarray) -> tuple[Floats, Floats]:
    """The copies' poses about their mean, in standard errors of a sighting; and the inverse
    covariance of a miss."""
    apart = (poses - poses.mean(axis=2, keepdims=True)) * (used / error)[..., None]
    return apart, np.linalg.inv(
        apart @ apart.transpose(0, 2, 1) / (poses.shape[-1] - 1) + np.eye(3)
    )


def _contacts(
    shares: Floats,
    states: Floats,
    scene: Scene,
    least_gap: float,
    knocks: list[Contact],
    slack: int,
) -> tuple[Contact, ...]:
    """From (steps, bodies, sides) shares of the copies in which two things touch. Two that lie side
    by side press on nothing, so they part only if a gap opens."""
    bodies, found = shares.shape[1], list[Contact]()
    shares, centres = shares.copy(), centres_of(states)
    shares[..., :bodies] = np.triu(shares[..., :bodies] + shares[..., :bodies].swapaxes(1, 2)) / 2

    def placed(index: int, steps: slice) -> tuple[Shape, Points]:
        if index < 0:
            return scene.fixed[~index].shape, scene.fixed[~index].shape.placed(0j)
        shape = scene.things[index].shape
        return shape, shape.placed(centres[steps, index], states[steps, index, ANGLE])

    for body, side in np.argwhere(shares.max(axis=0) > PARTS).tolist():
        other, earlier = side if side < bodies else side - shares.shape[2], len(found)
        for start, stop in runs(shares[:, body, side] > PARTS):
            share = shares[start:stop, body, side]
            # A short contact falls on one step in some copies, and on the next in others.
            if np.convolve(share, [1, 0.5]).max() < TOUCHES:
                continue
            hit, last = (
                (start + np.flatnonzero(share >= min(FIRM, share.max()))[[0, -1]]).clip(1).tolist()
            )
            between = slice(found[-1].last, hit + 1) if len(found) > earlier else None
            if between and gap(*placed(body, between), *placed(other, between)).max() < least_gap:
                found[-1] = found[-1]._replace(last=last)
            else:
                found.append(Contact(hit, last, body, other, max(1, start - 1)))
    # A graze that every copy missed still shows in the tracks, as a knock to both.
    for knock in knocks:
        near = slice(max(knock.hit - slack, 0), knock.hit + slack)
        known = any(
            c[2:4] == knock[2:4]
            and c.hit < near.stop + 4 * slack
            and c.last > near.start - 4 * slack
            for c in found
        )
        if (
            not known
            and np.nanmin(
                gap(*placed(knock.body, near), *placed(knock.other, near)), initial=np.inf
            )
            < 4 * least_gap
        ):
            found.append(knock._replace(last=knock.hit))
    return tuple(sorted(found))
