"""Scenes whose answers are plain to see, and ways to hand them to butfor."""

import json
from dataclasses import replace

import numpy as np

from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Thing, Zone
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene import Body, Scene

GOAL = Zone("goal", 560, 130, 620, 230)


def ball(colour, x, y, vx=0, vy=0, radius=14, name=None, **material):
    thing = Thing(name or f"{colour} ball", Shape.disc(radius), PALETTE[colour])
    return Body(thing, complex(x, y), complex(vx, vy), **{"mass": radius**2, **material})


def block(name, left, top, right, bottom, **material):
    corners = Shape.box(right - left, bottom - top).placed(complex(left + right, top + bottom) / 2)
    return Fixed(name, Shape(tuple(corners.tolist())), **{"friction": 0.0, **material})


def table(*bodies, fixed=(), duration=4.0, **settings):
    walls = (block("top wall", 0, 0, 640, 12), block("bottom wall", 0, 348, 640, 360))
    settings = {"rate": 120, "substeps": 16, "zones": (GOAL,), **settings}
    return Scene(bodies, walls + tuple(fixed), (640, 360), duration, **settings)


PLAIN = {
    "dominoes": table(
        ball("blue", 40, 180, 220),
        ball("green", 150, 180),
        ball("red", 300, 180),
        ball("yellow", 90, 60, 30, 10),
    ),
    "graze": table(ball("red", 100, 180, 170), ball("blue", 330, 207.5)),
    # Blue takes red's speed, and green gives it back a second later.
    "delay": table(
        ball("red", 100, 180, 200),
        ball("blue", 200, 180),
        ball("green", -150, 180, 200),
        duration=4.5,
    ),
    "blocker": table(
        ball("red", 100, 180, 170), ball("blue", 330, 195), ball("yellow", 90, 60, 30, 10)
    ),
    # Blue would have knocked red off its way, but green knocks blue off first.
    "guard": table(
        ball("red", 60, 180, 150),
        ball("blue", 360, 40, 0, 70),
        ball("green", 230, 82, 150, 0),
        duration=3.8,
    ),
    # If blue had not sent red off, green would have.
    "backup": table(
        ball("red", 330, 180),
        ball("blue", 330 - 130, 180, 150),
        ball("green", 30, 180, 150),
        duration=4.0,
    ),
}


def random_scene(seed, gravity):
    """Discs, cubes and triangles in a box with a shelf."""
    rng = np.random.default_rng(seed)
    cells = rng.permutation([complex(x, y) for x in range(6, 46, 8) for y in (6, 14, 22, 40)])
    bodies = []
    for index, at in enumerate(cells[: rng.integers(4, 9)]):
        size = rng.uniform(1, 2.2)
        shape = [Shape.disc(size), Shape.box(2 * size, 2 * size), Shape.regular(3, 1.5 * size)][
            rng.integers(3)
        ]
        velocity = complex(*rng.normal(0, 6, 2)) * (rng.random() < 0.7)
        bodies.append(
            Body(
                Thing(f"object {index}", shape),
                at,
                velocity,
                mass=shape.area,
                bounce=0.5,
                friction=0.1,
            )
        )
    sides = [
        (-5, 49, 55, 55),
        (-5, -50, 1, 55),
        (49, -50, 55, 55),
        (-5, -55, 55, -5),
        (15, 30, 31, 31),
    ]
    fixed = tuple(block(f"wall {index}", *side, friction=0.1) for index, side in enumerate(sides))
    return Scene(tuple(bodies), fixed, (50, 50), 5.0, gravity, substeps=1 if gravity else 4)


def as_video(scene, folder, rate=30, edit=lambda record: None):
    record = simulate(scene)
    edit(record)
    write_video(folder / "clip.mp4", draw(scene, record, rate), rate)
    return folder / "clip.mp4"


def as_tracks(scene, every=4, noise=0.1, seed=0):
    tracks = simulate(scene).tracks(scene.things, scene.size, every)
    jitter = np.random.default_rng(seed).normal(0, noise, (*tracks.centres.shape, 2)) @ [1, 1j]
    return replace(tracks, centres=tracks.centres + jitter)


def as_table(scene, folder):
    tracks, rows = as_tracks(scene), ["time,id,x,y,radius"]
    for time, centres in zip(tracks.times, tracks.centres, strict=True):
        for thing, at in zip(tracks.things, centres, strict=True):
            rows.append(
                f"{time:.4f},{thing.name.split()[0]},{at.real:.2f},{at.imag:.2f},{thing.shape.radius}"
            )
    (folder / "tracks.csv").write_text("\n".join(rows) + "\n")
    return folder / "tracks.csv"


def scene_file(folder, **changes):
    content = {
        "butfor_scene": 1,
        "size": [50, 50],
        "duration": 3,
        "objects": [{"colour": "red", "radius": 2, "at": [10, 10]}],
        **changes,
    }
    (folder / "scene.json").write_text(json.dumps(content))
    return folder / "scene.json"
