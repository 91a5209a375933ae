"""Whether a video is of objects before a still background, and if not, why not."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np

from butfor.core.arrays import Image
from butfor.core.errors import NoObjectsError
from butfor.vision.blobs import changed, thinned
from butfor.vision.floor import edge_strength
from butfor.vision.rims import LEAST_TOLERANCE

if TYPE_CHECKING:
    from butfor.vision.survey import Survey

MOST_CHANGE = 0.3  # the share of a frame that objects can cover
EDGES_CHANGED = 0.1  # the share of the background's edges that objects usually cover at most
SWEPT = 0.3  # and the share that not even large objects in a bare scene do
STILL = 0.6  # surveyed pixels by which a fixed camera's picture may seem to shift
TWIST = 0.08  # a camera turns or zooms less between views; a fit to a few objects does more
NOISIEST = 140  # levels

NOT_RIGID = (
    "what moves in this video is not a set of rigid objects before a still background; "
    "if you can track the objects another way, pass their tracks as a table"
)


def is_moving(seen: Survey, least: float = EDGES_CHANGED) -> bool:
    """Whether the camera moves, and so changes at ``least`` this share of the edges."""
    thin, views = (
        thinned(seen.background, seen.stride),
        [thinned(f, seen.stride) for f in seen.frames],
    )
    edges = edge_strength(thin) > 2 * LEAST_TOLERANCE
    masks = [changed(view, thin, LEAST_TOLERANCE) > 0 for view in views]
    on_edges = sorted(np.count_nonzero(mask & edges) for mask in masks)[len(masks) * 3 // 4]
    return bool((on_edges >= least * edges.sum() or _is_restless(seen)) and _shifts(views))


def check_calm(seen: Survey) -> None:
    """Raise ``CannotTellError`` if most of the picture keeps changing."""
    if _is_restless(seen):
        raise NoObjectsError(NOT_RIGID)


def _is_restless(seen: Survey) -> bool:
    thin = thinned(seen.background, 2 * seen.stride)
    masks = (changed(thinned(frame, 2 * seen.stride), thin, seen.noise) for frame in seen.frames)
    return bool(
        np.median([mask.mean() for mask in masks]) > MOST_CHANGE * 255 or seen.noise > NOISIEST
    )


def _shifts(views: list[Image]) -> bool:
    """Whether features all over the picture move as one, between several pairs of views."""
    grays = [cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in views]
    height, width = grays[0].shape
    moves = []
    for before, after in pairwise(grays):
        corners = cv2.goodFeaturesToTrack(before, 120, 0.01, width / 25)
        if corners is None or len(corners) < 5:
            continue
        ends, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy())
        starts, ends = corners[found > 0], ends[found > 0]
        if len(starts) < 5:
            continue
        motion, agrees = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.0)
        if motion is None:
            continue
        shifts = np.linalg.norm(ends - starts, axis=1)
        still, together = starts[shifts < STILL / 2], agrees[:, 0] > 0
        sliding = abs(motion[0, 0] - 1) < TWIST and abs(motion[1, 0]) < TWIST
        if len(still) >= 3 and cv2.contourArea(cv2.convexHull(still)) > 0.2 * width * height:
            moves.append(False)
        elif sliding and together.sum() >= max(6, 0.4 * len(starts)):
            spread = cv2.minEnclosingCircle(starts[together])[1] > 0.2 * max(width, height)
            moves.append(bool(spread and np.median(shifts[together]) > STILL))
    return sum(moves) >= max(2, len(moves) / 5)
