"""Where the whole picture changes at once."""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from butfor.core.arrays import Image

DIFFERENT = 22  # levels
MOST = 0.25  # the share of a picture that must differ,
SUDDEN = 3.0  # and by this many times what usually does
FLASH = 4  # frames after which the same picture is no new shot


class Cuts:
    """Is shown a glimpse of each frame."""

    def __init__(self) -> None:
        self._glimpses = deque[Image](maxlen=FLASH + 1)
        self._times: list[float] = []
        self._changes: list[float] = []

    def __call__(self, time: float, glimpse: Image) -> None:
        changes = [_change(glimpse, self._glimpses[-1]) if self._glimpses else 0.0]
        for back in range(2, len(self._glimpses) + 1) if changes[0] > MOST else ():
            if _change(glimpse, self._glimpses[-back]) < MOST / 2:
                self._changes[1 - back :], changes = [0.0] * (back - 1), [0.0]
                break
        self._glimpses.append(glimpse)
        self._times.append(time)
        self._changes += changes

    def spans(self) -> list[tuple[float, float, int]]:
        """Each shot's first and last time, and its number of frames."""
        changes = np.array(self._changes)
        cuts = [
            int(at)
            for at in np.flatnonzero(changes > MOST)
            if changes[at] > SUDDEN * np.median(changes[max(at - 6, 0) : at + 7])
        ]
        return [
            (self._times[start], self._times[stop - 1], stop - start)
            for start, stop in zip([0, *cuts], [*cuts, len(changes)], strict=True)
        ]


def _change(one: Image, other: Image) -> float:
    """The share of one picture that is like nothing near the same place in the other, which a
    shaking camera may have moved."""
    near = np.ones((3, 3), np.uint8)
    beyond = cv2.max(
        cv2.subtract(one, cv2.dilate(other, near)), cv2.subtract(cv2.erode(other, near), one)
    )
    same = cv2.inRange(beyond, (0,) * 3, (DIFFERENT,) * 3)
    return 1 - cv2.countNonZero(same) / math.prod(same.shape)
