"""Eq. 2: an event described by its two parties."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.colours import colour_name
from butfor.core.events import Timeline
from butfor.core.things import Thing
from butfor.physics.record import CENTRE, VELOCITY, Record

SIZES = ("small", "large")
SHAPES = ("cube", "triangle", "ball")
COLOURS = ("gray", "red", "blue", "green", "purple", "brown", "cyan", "yellow")
ELEMENTS = ("ramp", "platform", "button", "basket", "left wall", "right wall", "ground")
KINDS = ("collision", "slide", "rest", "enter")
LOOKS = (*SIZES, *SHAPES, *COLOURS, *ELEMENTS)
MOMENTS = ("before", "after", "mean", "end")
PARTY = 4 * len(MOMENTS) + len(LOOKS)
"""The columns of one party: x, y, vx and vy at each of ``MOMENTS``, then its ``LOOKS``."""
WIDTH = 2 * PARTY + len(KINDS)
LARGE = 0.004  # the share of a square view that lies between CARVE's small and large objects
IMPACT = 0.04  # seconds from an event's start by which its blow has been struck


def object_features(
    events: Timeline, things: Sequence[Thing], record: Record, side: float
) -> Floats:
    """(events, ``WIDTH``): the main object, its partner, and the kind of event.

    Lengths are in ``side``s of the view, so that pixels and a scene's units compare.
    """
    bodies: dict[str | None, int] = {thing.name: body for body, thing in enumerate(things)}
    looks: dict[str | None, Floats] = {thing.name: _looks(thing, side) for thing in things}
    parties = [(event.main, event.partner) for event in events]
    body = np.array([[bodies.get(name, -1) for name in pair] for pair in parties])  # (events, 2)

    times = np.array([(e.start - 1e-9, e.start + IMPACT, e.end - 1e-9) for e in events])
    before, after, end = (np.searchsorted(record.times, times) - 1).clip(0).T[..., None]
    end = np.maximum(end, after)
    motion = record.states[..., CENTRE.start : VELOCITY.stop] / side  # (steps, bodies, 4)
    seen = ~np.isnan(motion[..., :1])
    motion = np.where(seen, motion, 0)
    sums, counts = motion.cumsum(0, float), seen.cumsum(0)
    mean = (sums[end, body] - sums[after, body] + motion[after, body]) / np.maximum(
        counts[end, body] - counts[after, body] + seen[after, body], 1
    )
    moments = np.stack([motion[before, body], motion[after, body], mean, motion[end, body]], 2)
    moments[body < 0] = 0
    # A fixed element stands where it is met.
    at = np.array([event.at for event in events]) / side
    moments[body[:, 1] < 0, 1, :, :2] = at[body[:, 1] < 0, None]

    appearance = [
        [looks[name] if name in looks else _element(name) for name in pair] for pair in parties
    ]
    both = np.concatenate([moments.reshape(len(events), 2, -1), np.array(appearance)], axis=2)
    kinds = np.array([event.kind for event in events])[:, None] == KINDS
    return np.concatenate([both.reshape(len(events), -1), kinds], axis=1, dtype=np.float32)


def _looks(thing: Thing, side: float) -> Floats:
    size = SIZES[thing.shape.area > LARGE * side**2]
    return _marked(size, thing.shape.noun, thing.colour and colour_name(thing.colour))


def _element(name: str | None) -> Floats:
    return _marked((name or "").rstrip("0123456789 "))


@cache
def _marked(*words: str | None) -> Floats:
    return np.array([look in words for look in LOOKS], np.float32)
