"""One shot's frames as a tracker needs them: steady, and square on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image
from butfor.core.errors import NoObjectsError
from butfor.core.views import SQUARE_ON, View
from butfor.files.video import Video
from butfor.vision.steadying import CAMERA_MOVES, Steadier

LOST = 0.25  # the share of a shaky shot's frames that may fail to be steadied
_TO_INDICES = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Footage:
    video: Video
    steadier: Steadier | None = None
    flattened: View = SQUARE_ON
    """The plane into which frames are warped, and its size."""
    size: tuple[int, int] = (0, 0)

    def frames(self, wanted: Callable[[int], bool]) -> Iterator[tuple[float, Image]]:
        return self._ready(self.video.frames(wanted))

    def stream(self) -> Iterator[tuple[float, Image]]:
        return self._ready(self.video.stream())

    def _ready(self, frames: Iterator[tuple[float, Image]]) -> Iterator[tuple[float, Image]]:
        count = lost = 0
        for count, (time, frame) in enumerate(frames, 1):  # noqa: B007
            steady = self.steadier.steadied(time, frame) if self.steadier else frame
            if steady is None:
                lost += 1
            else:
                yield time, self.flat(steady)
        if lost > LOST * count:
            raise NoObjectsError(CAMERA_MOVES)

    def flat(self, frame: Image) -> Image:
        if not self.flattened:
            return frame
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(frame, self._warp, self.size, None, flags, cv2.BORDER_REPLICATE)

    def painted(self, flat: Image, picture: Image) -> Image:
        """``picture`` with a flattened image back in its place."""
        if not self.flattened:
            return flat
        return cv2.warpPerspective(
            flat,
            self._warp,
            picture.shape[1::-1],
            picture.copy(),
            cv2.INTER_LINEAR,
            cv2.BORDER_TRANSPARENT,
        )

    @property
    def _warp(self) -> Floats:
        return np.asarray(_TO_INDICES @ self.flattened.matrix @ np.linalg.inv(_TO_INDICES))
