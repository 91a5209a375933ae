"""`events`, `why` and `what-if` on video, with their pages and films, and on a folder."""

import json
from dataclasses import replace

import billiard_looks
import billiard_worlds
import numpy as np
import table_looks
from billiards import pointer
from table_worlds import Table, box

from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene_file import parse_scene
from timings.baselines import decoding
from timings.cases import Bare, Case, InTurn, Use
from timings.inputs import kept

DECODING = 3  # times as long as decoding: the aim, which the README states for `why`
GOAL = (600, 50, 720, 250)  # on a table that is 600 high
BILLIARD_SEED = 1


def closed_table(size, seconds):
    width, height = size
    unit = height / 600
    walls = [box(-99, -99, width + 99, 20), box(-99, height - 20, width + 99, height + 99)]
    walls += [box(-99, 0, 20, height), box(width - 20, 0, width + 99, height)]
    starts = [(400 + 300j, 0), (150 + 330j, 190 - 10j), (700 + 80j, -60 + 15j)]
    balls = [(at * unit, velocity * unit, 30 * unit, 1) for at, velocity in starts]
    return Table(size, seconds, 240, (0, 0, 1, 1), walls, balls=balls)


def film(path, table, seed=1, **look):
    """Writes the clip, and returns the balls' true centres."""
    rng = np.random.default_rng(seed)
    plain = {"floor": (250, 250, 250), "pattern": "plain", "wall": (0, 0, 0), "marking": None}
    plain |= {"colours": list(table_looks.COLOURS.values())[: len(table.balls)], "style": "flat"}
    plain |= {"shadow": False, "blur": False, "fps": 30, "noise": 0, "quality": 23}
    plain |= {"codec": ("libx264", "mp4")}
    return table_looks.film(rng, table, table_looks.random_look(rng, table) | plain | look, path)


@kept("discs-{1}x{2}-{0}.mp4")
def discs_clip(path, seconds, width, height):
    film(path, closed_table((width, height), seconds))


def discs(seconds, width=800, height=600):
    """Like each view, it gives a clip, what every command needs with it, a target and a cause."""
    zone = "goal=" + ",".join(str(edge * height / 600) for edge in GOAL)
    return discs_clip(seconds, width, height), {"zones": [zone]}, "red enters goal", "green"


def room(seconds):
    """A scene file's content: a ball and a cube knock another ball off a shelf, and all bounce."""
    sides = {
        "ground": ([320, 475], [640, 30]),
        "left wall": ([4, 0], [8, 960]),
        "right wall": ([636, 0], [8, 960]),
        "platform": ([200, 250], [240, 10]),
    }
    return {
        "butfor_scene": 1,
        "size": [640, 480],
        "duration": seconds,
        "gravity": 300,
        "bounce": 0.8,
        "friction": 0.05,
        "rate": 240,
        "objects": [
            {"colour": "blue", "radius": 16, "at": [100, 229], "velocity": [160, 0]},
            {"colour": "red", "radius": 16, "at": [260, 229]},
            {"colour": "green", "shape": "cube", "radius": 15, "at": [60, 330]},
        ],
        "fixed": [
            {"name": name, "shape": "box", "at": at, "size": size}
            for name, (at, size) in sides.items()
        ],
    }


@kept("side-{}.mp4")
def side_clip(path, seconds):
    scene = parse_scene(json.dumps(room(seconds)))
    write_video(path, draw(scene, simulate(scene), 30), 30)


def side(seconds):
    return side_clip(seconds), {}, "red hits right wall", "blue"


@kept("billiards-{}")
def billiard_folder(folder, seconds):
    """One stroke, after which the camera runs on."""
    folder.mkdir()
    rng = np.random.default_rng(BILLIARD_SEED)
    table, subject, _ = billiard_worlds.posed_table(rng)
    look = billiard_looks.random_look(rng, table) | {"size": (960, 540), "fps": 25}
    shown = billiard_looks.film(rng, replace(table, duration=seconds), look, folder / "clip.mp4")
    before = [frame for frame in shown if frame["time"] < table.strike]
    (folder / "balls.json").write_text(json.dumps([pointer(before, b) for b in (subject, 0)]))


def billiards(seconds):
    folder = billiard_folder(seconds)
    subject, white = json.loads((folder / "balls.json").read_text())
    return folder / "clip.mp4", {}, f"{subject} enters pocket", white


@kept("clips-{}")
def clips(folder, count):
    """Short, and each with a speed of its own."""
    folder.mkdir()
    for number in range(count):
        table = closed_table((640, 480), 4)
        balls = [(at, speed * (1 + number / 50), *rest) for at, speed, *rest in table.balls]
        film(folder / f"{number}.mp4", replace(table, balls=balls), number)


def asked(command, view, **more):
    """From a size to the use of `command` on that view."""

    def use(size):
        clip, shared, target, cause = view(size)
        own = {"why": {"target": target}, "what-if": {"target": target, "without": cause}}
        return Use(command, clip, **shared, **own.get(command, {}), **more)

    return use


def against_decoding(command, name, view, sizes, input):
    return Case(
        f"{command}-{name}",
        sizes,
        input,
        asked(command, view),
        lambda size: Bare(decoding, view(size)[0]),
        "decoding to RGB",
        DECODING,
    )


DISCS = (8, 80), "{} s, 800 x 600, 3 discs"
VIEWS = [
    ("discs", discs, *DISCS),
    ("side", side, (3, 30), "{} s, 640 x 480, falling"),
    ("billiards", billiards, (3, 30), "{} s, 960 x 540, one stroke"),
]
REPORT = Case(
    "why-report",
    (4, 40),
    DISCS[1],
    asked("why", discs, report="page.html"),
    asked("why", discs),
    "`why` with no report",
    aim=2,
)
CASES = [
    *(against_decoding(each, *view) for view in VIEWS for each in ("events", "why", "what-if")),
    REPORT,
    Case(
        "what-if-out",
        (4, 40),
        DISCS[1],
        asked("what-if", discs, out="film.mp4"),
        asked("what-if", discs),
        "`what-if` with no film",
        aim=2,
    ),
    Case(
        "why-folder",
        (2, 20),
        "{} videos of 4 s",
        lambda count: Use("why", clips(count), out="answers", function="why_folder"),
        lambda count: InTurn(*(Use("why", clip) for clip in sorted(clips(count).iterdir()))),
        "one `why` a video, in turn",
    ),
]
