"""Time butfor against its baselines, in one run: python benchmarks/speed.py [BALLS_CLIP...]

Commands are timed as whole processes, in turn with their baseline; each figure is a median.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import table_looks
import trackpy
from table_worlds import Table, box
from timing import BUTFOR, DECODE, in_turn, timed

import butfor
from butfor.files.video import Video
from butfor.vision.background import clear_backdrop
from butfor.vision.footage import Footage
from butfor.vision.survey import survey
from butfor.vision.tracking import track


def time_why(name, clip, zone, target):
    """Returns the command's peak memory."""
    command = [BUTFOR, "why", clip, "--zone", zone, "--target", target]
    (ours, memory), (decode, _), (usage, _) = in_turn(
        command, [sys.executable, "-c", DECODE, clip], [BUTFOR, "--help"]
    )
    api, answer = timed(lambda: butfor.why(clip, target, zones=[zone]))
    bare, _ = timed(lambda: sum(1 for _ in Video(Path(clip)).frames()))
    print(
        f"| {name} | {ours:.2f} s | {ours / decode:.1f} | {api:.2f} s | {api / bare:.1f} "
        f"| {usage / decode:.2f} | {memory:.0f} MB | {answer.verdict} |",
        flush=True,
    )
    return memory


def film(path, table, **look):
    rng = np.random.default_rng(1)
    plain = {"floor": (250, 250, 250), "pattern": "plain", "wall": (0, 0, 0), "marking": None}
    plain |= {"colours": list(table_looks.COLOURS.values())[: len(table.balls)], "style": "flat"}
    plain |= {"shadow": False, "blur": False, "fps": 30, "noise": 0, "quality": 23}
    return table_looks.film(
        rng,
        table,
        table_looks.random_look(rng, table) | plain | {"codec": ("libx264", "mp4")} | look,
        path,
    )


def closed_table(size, seconds):
    width, height = size
    unit = height / 600
    walls = [box(-99, -99, width + 99, 20), box(-99, height - 20, width + 99, height + 99)]
    walls += [box(-99, 0, 20, height), box(width - 20, 0, width + 99, height)]
    starts = [(400 + 300j, 0), (150 + 330j, 190 - 10j), (700 + 80j, -60 + 15j)]
    balls = [(at * unit, velocity * unit, 30 * unit, 1) for at, velocity in starts]
    return Table(size, seconds, 240, (0, 0, 1, 1), walls, balls=balls)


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


def main(folder):
    print(f"{os.cpu_count()} cores\n")
    print(
        "| clip | command | over decoding | API | over decoding | `--help` over decoding | "
        "peak memory | verdict |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for clip in sys.argv[1:]:
        subject = "black" if "three" in Path(clip).name else "red"
        time_why(Path(clip).name, clip, "gate=0,200,20,400", f"{subject} enters gate")
    memory = []
    for size, seconds in (((800, 600), 8), ((800, 600), 80), ((1920, 1080), 8)):
        clip, unit = folder / f"{size[0]}_{seconds}.mp4", size[1] / 600
        film(clip, closed_table(size, seconds))
        zone = "goal=" + ",".join(str(edge * unit) for edge in (600, 50, 720, 250))
        memory.append(
            time_why(f"{size[0]} x {size[1]}, {seconds} s", clip, zone, "red enters goal")
        )
    print(f"\nTen times as long takes {memory[1] / memory[0]:.2f} times the peak memory.\n")

    trackpy.quiet()
    print(
        "| clip | butfor | trackpy | ratio | butfor's error (median, RMS) | trackpy's "
        "|\n|---|---|---|---|---|---|"
    )
    big = closed_table((800, 600), 5)
    small = replace(big, balls=[(at, velocity, 10, 1) for at, velocity, *_ in big.balls])
    for name, table, look in (
        ("radius 30, plain", big, {}),
        ("radius 10, plain", small, {}),
        ("radius 30, shaded, wood, noise", big, {"style": "shaded", "pattern": "wood", "noise": 4}),
    ):
        truth = film(folder / "tracked.mp4", table, **look)
        against_trackpy(name, folder / "tracked.mp4", truth, table.balls[0][2])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
