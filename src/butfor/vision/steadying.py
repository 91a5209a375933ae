"""A handheld camera's frames, as if it had stayed where it was at first."""

from __future__ import annotations

import cv2
import numpy as np

from butfor.core.arrays import Floats, Image
from butfor.core.errors import NoObjectsError

WIDTH = 640  # pixels at which the motion is measured
FEATURES, FEWEST, PLENTY = 120, 6, 25
AGREE = 0.35  # the share of the features that must move as one
FARTHEST = 0.2  # of the picture's width
CAMERA_MOVES = (
    "the camera moves too much to be steadied, so the objects' motion cannot be told from its own; "
    "film from a fixed camera, or pass stabilised tracks as a table"
)


class Steadier:
    def __init__(self, first: Image) -> None:
        self._shrink = max(1, round(first.shape[1] / WIDTH))
        self._first = self._gray(first)
        found = cv2.goodFeaturesToTrack(self._first, FEATURES, 0.005, self._first.shape[1] / 22)
        if found is None or len(found) < FEWEST:
            raise NoObjectsError(CAMERA_MOVES)
        self._features, self._latest = found, np.eye(3)
        self.motions: dict[float, Floats] = {}
        """By time, from the first frame's pixel indices to that frame's."""
        self.behind = first
        """What is shown where a frame has moved away from the first one's edge."""

    def _gray(self, frame: Image) -> Image:
        share = 1 / self._shrink
        return cv2.resize(
            cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY),
            None,
            fx=share,
            fy=share,
            interpolation=cv2.INTER_AREA,
        )

    def steadied(self, time: float, frame: Image) -> Image | None:
        """None if the frame does not show the same scene."""
        if time not in self.motions and (motion := self._motion(frame)) is not None:
            middle = (self._shrink - 1) / 2
            larger = np.array([[self._shrink, 0, middle], [0, self._shrink, middle], [0, 0, 1]])
            self.motions[time] = larger @ motion @ np.linalg.inv(larger)
        if time not in self.motions:
            return None
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            frame,
            self.motions[time],
            frame.shape[1::-1],
            self.behind.copy(),
            flags,
            cv2.BORDER_TRANSPARENT,
        )

    def _motion(self, frame: Image) -> Floats | None:
        guess = cv2.perspectiveTransform(self._features, self._latest)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            self._first,
            self._gray(frame),
            self._features,
            guess,
            winSize=(17, 17),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        starts, ends = self._features[found > 0], ends[found > 0]
        if len(starts) < FEWEST:
            return None
        turned, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.0)
        if turned is None:
            return None
        motion = np.vstack([turned, [0, 0, 1]])
        if agree.sum() >= PLENTY:  # a camera that tilts changes the perspective too
            tilted, more = cv2.findHomography(starts, ends, cv2.RANSAC, 0.5)
            motion, agree = (
                (tilted, more)
                if tilted is not None and more.sum() > 0.8 * agree.sum()
                else (motion, agree)
            )
        if (
            agree.sum() < max(FEWEST, AGREE * len(self._features))
            or np.abs(ends - starts)[agree[:, 0] > 0].max() > FARTHEST * self._first.shape[1]
        ):
            return None
        self._latest = motion
        return motion
