"""Time `why` on filmed and side views, and on a long video:
python benchmarks/footage_speed.py FOLDER CLIP...

The long videos are kept in FOLDER and reused. Each figure is set against decoding, in the same run.
"""

import sys
from pathlib import Path

from timing import BUTFOR, DECODE, in_turn, timed

import butfor
from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Thing
from butfor.files.video import Video, encode_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene import Body, Scene


def long_video(folder, minutes):
    """Five balls that never stop, at 1920 x 1080."""
    path = folder / f"{minutes}-minutes.mp4"
    if not path.exists():
        sides = [
            (960, 0, 1920, 60),
            (960, 1080, 1920, 60),
            (0, 540, 60, 1080),
            (1920, 540, 60, 1080),
        ]
        walls = [
            Fixed("wall", Shape.box(*size).moved(complex(x, y)), friction=0)
            for x, y, *size in sides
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
    return path


def row(clip, runs):
    commands = [BUTFOR, "why", clip], [sys.executable, "-c", DECODE, clip]
    (ours, memory), (decode, _) = in_turn(*commands, runs=runs, warm=runs > 1)
    api, answer = timed(lambda: butfor.why(clip), runs)
    bare, _ = timed(lambda: sum(1 for _ in Video(clip).frames()), runs)
    print(
        f"| {clip.stem} | {Video(clip).seconds:.1f} s | {ours:.2f} s | {ours / decode:.1f} | "
        f"{api:.2f} s "
        f"| {api / bare:.1f} | {memory:.0f} MB | {answer.verdict} |",
        flush=True,
    )


if __name__ == "__main__":
    where = Path(sys.argv[1])
    where.mkdir(parents=True, exist_ok=True)
    print(
        "| clip | lasts | command | over decoding | API | over decoding | peak memory | verdict |"
    )
    print("|---|---|---|---|---|---|---|---|")
    for given in sys.argv[2:]:
        row(Path(given), 3)
    for length in (1, 10):
        row(long_video(where, length), 1)
