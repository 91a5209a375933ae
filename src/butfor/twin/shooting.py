"""A scene's values, fitted by letting the engine run on for a few frames from many moments."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from butfor.core.arrays import Floats
from butfor.physics.copies import Copies
from butfor.physics.scene import Scene
from butfor.twin.steering import Sightings, Steered

MOST_STARTS = 48
NUDGE = 0.1  # of a prior's width: the step of a finite difference
MOVING = 0.3  # radii covered in a run


def shoot(
    scene_of: Callable[[Floats], Scene],
    shift: Floats,
    sightings: Sightings,
    run: Steered,
    frame: float,
    seconds: float,
) -> tuple[Floats, Floats]:
    """Gauss-Newton's matrix and gradient at ``shift``, which is in widths of the prior."""
    size, ahead, steps = len(shift), max(2, round(seconds / frame)), np.array(sightings.steps)
    nudges = NUDGE * np.concatenate([np.zeros((1, size)), np.eye(size), -np.eye(size)])
    copies = Copies([scene_of(shift + nudge) for nudge in nudges])
    shapes = [thing.shape for thing in scene_of(shift).things]
    girths, periods = np.array([(shape.girth, shape.period) for shape in shapes]).T
    starts = np.arange(min(3, len(steps) // 4), min(len(run.foreseen), len(steps) - ahead))
    travel = np.abs(sightings.poses[starts + ahead] - sightings.poses[starts])[..., 1:].sum(axis=2)
    busy = np.nansum(np.minimum(travel / girths, 1) * (travel > MOVING * girths), axis=1).cumsum()
    if not len(starts) or not busy[-1]:
        return np.zeros((size, size)), np.zeros(size)
    starts = starts[np.unique(np.searchsorted(busy, np.linspace(0, busy[-1], MOST_STARTS + 1)[1:]))]
    misses, slopes, bends = [], [], []
    for start in starts.tolist():
        later = np.arange(start + 1, start + 1 + ahead)
        rows = steps[later] - steps[start] - 1
        states = copies.run(
            np.repeat(run.foreseen[start, ..., None], len(nudges), 2), rows[-1] + 1
        )[0]
        poses = states[:, rows, :3].swapaxes(0, 1)  # (frames, bodies, 3, copies)
        spread = np.roll(run.spread[steps[start], :, 3:], 1, axis=1)
        errors = np.hypot(
            1.5 * sightings.errors[later], 2 * spread * frame * (later - start)[:, None, None]
        )
        miss = sightings.poses[later] - poses[..., 0]
        miss[..., 0] = (miss[..., 0] + periods / 2) % periods - periods / 2
        moves = (poses[..., 1:] - poses[..., :1]) * (0 * miss + 1 / errors)[..., None]
        up, down = (
            np.nan_to_num(part).swapaxes(0, 1).reshape(len(girths), -1, size)
            for part in np.split(moves, 2, axis=3)
        )
        misses.append(np.nan_to_num(miss / errors).swapaxes(0, 1).reshape(len(girths), -1))
        slopes.append((up - down) / (2 * NUDGE))
        # A nudge that moves a contact to another step makes a leap, which is no slope.
        bends.append(
            np.linalg.norm(up + down, axis=1) > 0.5 * np.linalg.norm(up - down, axis=1) + 0.1
        )
    miss, slope = np.concatenate(misses), np.concatenate(slopes) * ~np.concatenate(bends)[:, None]
    weighted = slope / (1 + (miss**2).mean(axis=1))[:, None, None]
    return np.einsum("wop,woq->pq", weighted, slope), np.einsum("wop,wo->p", weighted, miss)
