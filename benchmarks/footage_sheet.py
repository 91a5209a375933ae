"""Draw what butfor finds in six generated clips: python benchmarks/footage_sheet.py FOLDER
OUT.jpg"""

import sys
from pathlib import Path

import billiards
import cv2
import numpy as np

import butfor
from butfor.core.arrays import as_xy
from butfor.files.video import Video, write_video

WIDTH, HEIGHT = 480, 270


def panel(path, title, moment=0.25):
    """A frame with a ring at each object's first place, and its path."""
    clip = butfor.Clip(path)
    (frame,), _ = Video(path).frames_at(np.array([moment]))
    zoom = min(WIDTH / frame.shape[1], HEIGHT / frame.shape[0])
    frame = cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    ink = (255, 0, 200) if frame.mean() > 200 else (255, 255, 0)
    for shot in clip.shots:
        for thing, path in zip(shot.tracks.things, shot.tracks.centres.T, strict=True):
            points = np.int32(as_xy(shot.tracks.view.shown(path[~np.isnan(path)])) * zoom * 16)
            cv2.polylines(frame, [points], False, ink, 1, cv2.LINE_AA, 4)
            cv2.circle(
                frame, points[0], round(16 * (thing.shape.reach * zoom + 3)), ink, 1, cv2.LINE_AA, 4
            )
    sheet = np.full((HEIGHT + 30, WIDTH + 6, 3), 255, np.uint8)
    sheet[26 : 26 + len(frame), 3 : 3 + frame.shape[1]] = frame
    return cv2.putText(
        sheet, title, (4, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    table = {seed: folder / billiards.prepare(folder, seed)["clip"] for seed in (1, 5, 6, 8)}
    side = (
        butfor.build_carve(folder / "carve", videos=2, labels="paper").folder
        / "videos/000/000001.mp4"
    )
    cropped = folder / "cropped.mp4"
    if not cropped.exists():
        write_video(
            cropped, (frame[60:330, 560:1040].copy() for _, frame in Video(table[1]).frames()), 30
        )
    rows = [
        [
            panel(table[1], "Works: a whole table, at a slant"),
            panel(table[5], "Works: from above, with a hand and a cue"),
            panel(side, "Works: a side view, on a plain ground"),
        ],
        [
            panel(table[6], "Fails: the player hides a collision", 1.4),
            panel(table[8], "Fails: balls of the cloth's colour"),
            panel(cropped, "Fails: a slanted table whose edges are cut off"),
        ],
    ]
    cv2.imwrite(
        sys.argv[2],
        np.vstack([np.hstack(row) for row in rows])[..., ::-1],
        [cv2.IMWRITE_JPEG_QUALITY, 82],
    )
