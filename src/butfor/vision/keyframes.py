"""The few frames that stand for a whole video."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image
from butfor.files.video import Video

FEWEST, MOST = 3, 64  # stretches, unless the user asks for a number
GROWTH = 1.3  # stretches for each square root of a second
LOOKS = 4  # frames that are compared for each stretch
LOOK_EVERY = 0.5  # seconds, at the closest
THUMBNAIL = (24, 18)
SAME = 12  # levels of 255, by which no cell of two near-identical thumbnails differs


class Stretch(NamedTuple):
    """A part of a video that looks alike, in seconds, with its most typical frame."""

    start: float
    end: float
    frame: Image


def stretches_of(video: Video, most: int | None = None) -> list[Stretch]:
    """In order. Stretches that look the same share one frame, even with others in between."""
    times, cheap = video.timing()
    seconds = float(times[-1] + (np.median(np.diff(times)) if len(times) > 1 else 0))
    most = most or int(np.clip(round(GROWTH * math.sqrt(seconds)), FEWEST, MOST))
    count = min(LOOKS * most, max(most, math.ceil(seconds / LOOK_EVERY)))
    even = (np.arange(count) + 0.5) * seconds / count
    keys = _nearest(cheap, even)
    # A key frame nearby spares decoding all that lies between.
    worth = abs(keys - even) <= (seconds / most / 2 if len(cheap) >= most else 0)
    moments = np.unique(np.where(worth, keys, _nearest(times, even)))
    frames, shown = video.frames_at(moments)
    looks = np.array(
        [cv2.resize(frames[at], THUMBNAIL, interpolation=cv2.INTER_AREA).ravel() for at in shown],
        np.float32,
    )
    edges = np.r_[0, (moments[1:] + moments[:-1]) / 2, seconds].round(2).tolist()
    found, chosen = [], list[int]()
    for group in _groups(looks, most):
        own = looks[group]
        typical = group[int(np.square(own - own.mean(0)).sum(1).argmin())]
        chosen.append(next((at for at in chosen if _same(looks[[at, typical]])), typical))
        found.append(Stretch(edges[group[0]], edges[group[-1] + 1], frames[shown[chosen[-1]]]))
    return found


def _nearest(rising: Floats, moments: Floats) -> Floats:
    return rising[np.searchsorted((rising[1:] + rising[:-1]) / 2, moments)]


def _same(looks: Floats) -> bool:
    return bool(np.ptp(looks, axis=0).max() <= SAME)


def _groups(looks: Floats, most: int) -> list[list[int]]:
    """Neighbours are joined by Ward's rule: all that look the same, and more until few are left."""

    def cost(first: list[int], second: list[int]) -> float:
        if _same(looks[first + second]):
            return 0.0
        gap = np.square(looks[first].mean(0) - looks[second].mean(0)).sum()
        return float(gap) / (1 / len(first) + 1 / len(second))

    groups = [[at] for at in range(len(looks))]
    costs = list(map(cost, groups, groups[1:]))
    while costs and (len(groups) > most or min(costs) == 0):
        at = int(np.argmin(costs))
        groups[at] += groups.pop(at + 1)
        del costs[at]
        for pair in range(max(at - 1, 0), min(at + 1, len(costs))):
            costs[pair] = cost(groups[pair], groups[pair + 1])
    return groups
