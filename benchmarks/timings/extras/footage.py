"""`why` on your own clips, on large frames and on a long video, each against decoding."""

import argparse
from functools import partial
from pathlib import Path

from timing import RUNS

from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Thing
from butfor.files.video import encode_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene import Body, Scene
from timings import videos
from timings.inputs import kept
from timings.table import show


@kept("{}-minutes.mp4")
def long_clip(path, minutes):
    """Five balls that never stop, at 1920 x 1080."""
    sides = [
        (960, 0, 1920, 60),
        (960, 1080, 1920, 60),
        (0, 540, 60, 1080),
        (1920, 540, 60, 1080),
    ]
    walls = [
        Fixed("wall", Shape.box(*size).moved(complex(x, y)), friction=0) for x, y, *size in sides
    ]
    balls = [
        Body(
            Thing(colour, Shape.disc(36), PALETTE[colour]),
            complex(300 + 320 * n, 200 + 150 * n),
            260 * 1j ** (1.3 * n + 0.4),
        )
        for n, colour in enumerate(("red", "blue", "green", "purple", "orange"))
    ]
    scene = Scene(tuple(balls), tuple(walls), (1920, 1080), 60 * minutes, rate=120, substeps=8)
    encode_video(str(path), "mp4", draw(scene, simulate(scene)), 30, {"preset": "ultrafast"})


def long_video():
    def view(minutes):
        return long_clip(minutes), {}, None, None

    return show([videos.against_decoding("why", "long", view, (1, 10), "{} min, 1920 x 1080")], 1)


def large_frames():
    view = partial(videos.discs, width=1920, height=1080)
    return show([videos.against_decoding("why", "discs", view, (8,), "{} s, 1920 x 1080")], RUNS)


def clips(*words):
    parser = argparse.ArgumentParser("speed.py clips")
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("--zone", action="append", default=[])
    parser.add_argument("--target")
    parser.add_argument("--runs", metavar="N", type=int, default=RUNS)
    given = parser.parse_args(words)

    def case(path):
        view = path.resolve(), {"zones": given.zone}, given.target, None
        return videos.against_decoding("why", "clip", lambda _: view, (path.name,), "{}")

    return show(list(map(case, given.files)), given.runs)
