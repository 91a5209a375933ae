"""Tracking against trackpy, in time and in pixels."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import trackpy
from timing import afresh, timed

from butfor.files.video import Video
from butfor.vision.background import clear_backdrop
from butfor.vision.footage import Footage
from butfor.vision.survey import survey
from butfor.vision.tracking import track
from timings.videos import closed_table, film


def against_trackpy(name, clip, truth, radius):
    """Both get the same decoded frames and median background. trackpy also gets the balls' size,
    and each frame's difference from the background, at no cost."""
    video = Video(clip)
    frames = list(video.frames())
    seen = survey(Footage(video))

    class Decoded(Footage):
        def stream(self):
            return iter(frames)

    def ours():
        backdrop = clear_backdrop(seen._replace(background=seen.background.copy()))
        return track(Decoded(video), backdrop, seen), backdrop.image

    our_time, (tracks, floor) = timed(ours, 3)

    def peaked(gray):  # on a large flat top, trackpy settles pixels away from the centre
        return cv2.GaussianBlur(gray, (0, 0), radius / 2) if radius > 15 else gray

    grays = [peaked(cv2.absdiff(frame, floor).max(axis=2)) for _, frame in frames]

    def theirs(count=None):
        found = trackpy.batch(
            grays[:count],
            2 * round(radius * (1.7 if radius > 15 else 1)) + 7,
            minmass=100 * radius**2,
            separation=1.5 * radius,
            preprocess=False,
            characterize=False,
            processes=1,
        )
        return trackpy.link(found, radius)

    theirs(2)  # compiles its Numba code
    their_time, linked = timed(theirs, 1)
    their_points = (linked.x + 0.5 + 1j * (linked.y + 0.5)).to_numpy()
    their_errors = np.abs(their_points[:, None] - truth[linked.frame.to_numpy()]).min(axis=1)
    our_errors = np.abs(tracks.centres[:, :, None] - truth[:, None]).min(axis=2).ravel()
    errors = [
        f"{np.nanmedian(e):.3f}, {np.sqrt(np.nanmean(e**2)):.3f}"
        for e in (our_errors, their_errors)
    ]
    print(
        f"| {name} | {our_time:.2f} s | {their_time:.2f} s | {their_time / our_time:.0f} | "
        f"{errors[0]} | {errors[1]} |",
        flush=True,
    )


@afresh()
def main():
    trackpy.quiet()
    print(
        "| clip | butfor | trackpy | ratio | butfor's error (median, RMS) | trackpy's "
        "|\n|---|---|---|---|---|---|"
    )
    big = closed_table((800, 600), 5)
    small = replace(big, balls=[(at, velocity, 10, 1) for at, velocity, *_ in big.balls])
    for number, (name, table, look) in enumerate(
        (
            ("radius 30, plain", big, {}),
            ("radius 10, plain", small, {}),
            (
                "radius 30, shaded, wood, noise",
                big,
                {"style": "shaded", "pattern": "wood", "noise": 4},
            ),
        )
    ):
        truth = film(clip := Path(f"{number}.mp4"), table, **look)
        against_trackpy(name, clip, truth, table.balls[0][2])
