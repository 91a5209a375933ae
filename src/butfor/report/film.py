"""What happened and what would have happened, side by side, as a video file."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np

from butfor.causes.branches import Branch
from butfor.core.arrays import Floats, Image, Points, as_points
from butfor.files.video import write_video
from butfor.physics.drawing import SHIFT, fixed_point
from butfor.report.stage import RATE, WIDEST, Setting, Stage, placing

GIF_WIDEST, GIF_RATE = 400, 15
LINGER = 0.4  # seconds shown after an outcome that comes past the clip's end
FONT = cv2.FONT_HERSHEY_SIMPLEX
BAR, GAP = 28, 8  # pixels
INK, PAPER, FAINT = (30, 30, 30), (238, 238, 238), (150, 150, 150)
MARK = (200, 75, 10)


def write_film(path: Path, setting: Setting, branch: Branch) -> None:
    is_gif = path.suffix.lower() == ".gif"
    stage = Stage(setting, *((GIF_WIDEST, GIF_RATE) if is_gif else (WIDEST, RATE)))
    times = stage.until((branch.outcome or 0) + LINGER)
    rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 1
    write_video(path, _frames(stage, branch, times), float(rate), quick=True)


def _frames(stage: Stage, branch: Branch, times: Floats) -> Iterator[Image]:
    assert stage.episode
    seen, other = (stage.poses(r, times) for r in (stage.episode.record, branch.typical.record))
    filmed: Iterator[Image] = (_placed(stage, stage.background, poses) for poses in seen)
    if stage.video:
        deque(stage.frames(only_sprites=True), 0)
        filmed = _held(stage.frames())
    ground: Image = stage.background.copy()
    for path in map(as_points, stage.spread(branch, times)):
        _trace(ground, path[np.abs(path) < 2**20], False)
    ground = cv2.addWeighted(ground, 0.35, stage.background, 0.65, 0)
    gone = " and ".join(stage.things[body].name for body in sorted(branch.without))
    width, height = stage.size
    paper = np.full((height + max(BAR, width // 36 * 2), 2 * width + GAP, 3), PAPER, np.uint8)
    for time, left, before, after in zip(times, filmed, seen, other, strict=False):
        right = _placed(stage, ground, after)
        for x, y, angle, outline in ((*before[b], stage.outlines[b]) for b in branch.without):
            if np.isfinite(x):
                _trace(right, complex(x, y) + outline * np.exp(1j * angle), True)
        ended = "(the clip has ended)" if time > stage.times[-1] else f"{time:.1f} s"
        both = paper.copy()
        _show(stage, both[:, :width], left, f"What happened  {ended}")
        _show(stage, both[:, -width:], right, f"Without {gone}")
        yield both


def _held(frames: Iterator[Image]) -> Iterator[Image]:
    """With the last one again and again."""
    for frame in frames:
        yield frame
    yield from repeat(frame)


def _trace(picture: Image, points: Points, closed: bool) -> None:
    cv2.polylines(
        picture, [fixed_point(points)], closed, MARK if closed else FAINT, 1, cv2.LINE_AA, SHIFT
    )


def _placed(stage: Stage, ground: Image, poses: Floats) -> Image:
    picture = ground.copy()
    for sprite, (x, y, angle) in zip(stage.sprites, poses.tolist(), strict=True):
        half = len(sprite) // 2
        if not (-half < x < stage.size[0] + half and -half < y < stage.size[1] + half):
            continue
        left, top = max(int(x) - half, 0), max(int(y) - half, 0)
        patch = picture[top : int(y) + half + 1, left : int(x) + half + 1]
        turn = placing(sprite, x - left, y - top, angle)
        if patch.size:
            colours = cv2.warpAffine(
                sprite[..., :3], turn, patch.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
            )
            cover = cv2.warpAffine(sprite[..., 3], turn, patch.shape[1::-1])[..., None] / 255
            patch[:] = patch * (1 - cover) + colours * cover
    return picture


def _show(stage: Stage, whole: Image, picture: Image, title: str) -> None:
    bar = len(whole) - len(picture)
    whole[bar:] = picture
    for zone in stage.zones:
        left, top, right, bottom = map(round, stage.box(zone))
        (across, _), _ = cv2.getTextSize(zone.name, FONT, bar / 60, 1)
        place = (
            max(bar // 2, min(left, picture.shape[1] - across - bar // 2)),
            max(top - 5, 14) + bar,
        )
        cv2.putText(whole, zone.name, place, FONT, bar / 60, MARK, 1, cv2.LINE_AA)
        cv2.rectangle(whole, (left, top + bar), (right - 1, bottom - 1 + bar), MARK, 1)
    cv2.putText(whole, title, (8, bar * 2 // 3), FONT, bar / 52, INK, 1, cv2.LINE_AA)
