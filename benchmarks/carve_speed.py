"""Time the CARVE build against its baselines, in one run: python benchmarks/carve_speed.py"""

import math
import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pymunk
from timing import BUTFOR, in_turn

from butfor.causes.graph import EventGraph
from butfor.datasets.carve import build, labels
from butfor.datasets.carve.layouts import choose_layouts
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.record import Contact, Record, joined
from butfor.physics.scene_file import parse_scene

SEED = 7
SHARDS = 4


def space_of(scene):
    """The scene in plain pymunk, and its bodies."""
    space, bodies = pymunk.Space(), []
    space.gravity, space.collision_slop = (0, scene.gravity), 0.01
    for index, part in [
        *enumerate(scene.bodies),
        *((~i, part) for i, part in enumerate(scene.fixed)),
    ]:
        outline, body = part.thing.shape if index >= 0 else part.shape, space.static_body
        if index >= 0:
            body = pymunk.Body(part.mass, part.mass * outline.inertia)
            body.position, body.velocity = (
                (part.at.real, part.at.imag),
                (part.velocity.real, part.velocity.imag),
            )
            space.add(body)
            bodies.append(body)
        if outline.is_disc:
            shape = pymunk.Circle(body, outline.radius, outline.pairs[0])
        elif len(outline.pairs) == 2:
            shape = pymunk.Segment(body, *outline.pairs, outline.radius)
        else:
            shape = pymunk.Poly(body, outline.pairs)
        shape.elasticity, shape.friction, shape.index = (
            math.sqrt(part.bounce),
            math.sqrt(part.friction),
            index,
        )
        space.add(shape)
    return space, bodies


def bare_seconds(scene):
    """Only the stepping of the 1 + n full runs: no set-up, and nothing recorded."""
    total = 0
    for gone in range(len(scene.bodies) + 1):
        space, _ = space_of(replace(scene, bodies=scene.bodies[:gone] + scene.bodies[gone + 1 :]))
        start = time.perf_counter()
        for _ in range(600):
            space.step(1 / 60)
        total += time.perf_counter() - start
    return total


def step_by_step(scene):
    """A run whose states and contacts are read through pymunk's Python interface at each step."""
    (space, bodies), states, contacts = space_of(scene), [], []

    def note(arbiter, *_):
        low, high = sorted(shape.index for shape in arbiter.shapes)
        contacts.append(
            Contact(
                len(states), len(states), *((low, high) if low >= 0 else (high, low)), len(states)
            )
        )

    space.on_collision(post_solve=note)
    for _ in range(601):
        states.append(
            [(body.angle, *body.position, *body.velocity, body.angular_velocity) for body in bodies]
        )
        space.step(1 / 60)
    return Record(
        np.arange(601) / 60, np.array(states), joined([c for c in contacts if c.hit <= 600])
    )


def label(scene, counterfactual):
    episode = build.episode_of(scene)
    graph = EventGraph(episode.timeline, [thing.name for thing in scene.things])
    return list(labels.paper_labels(scene, episode, graph, counterfactual))


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def on_one_core(folder):
    job = build.CarveBuild(SHARDS * build.SHARD, SEED, choose_layouts(), ("paper",), False, False)
    times = {}

    def add(name, value):
        times[name] = times.get(name, 0) + 1000 * value / job.videos

    job.run(0, folder / "warm")
    for shard in range(SHARDS):
        add(
            "a whole shard of `paper` labels: scenes, labels and all tables",
            seconds(job.run, shard, folder),
        )
        for id in range(shard * build.SHARD, (shard + 1) * build.SHARD):
            scene = parse_scene(job.scene_row(id)["scene"])
            add("bare stepping", bare_seconds(scene))
            add("`paper` labels by replay", seconds(label, scene, labels.by_replay))
            add("`--full-rerun`", seconds(label, scene, labels.by_full_rerun))
            add(
                "full rerun, recorded step by step",
                seconds(label, scene, partial(labels.by_full_rerun, run=step_by_step)),
            )
            record = build.episode_of(scene).record
            frames = list(draw(scene, record, build.FRAME_RATE, build.PIXELS))
            add("drawing and encoding", seconds(build.film, scene, record, folder / f"{id}.mp4"))
            add(
                "encoding ready-made frames",
                seconds(write_video, folder / f"{id}.mov", frames, build.FRAME_RATE, build.QUALITY),
            )
    print("| work | ms a video | over bare stepping |\n|---|---|---|")
    for name, value in times.items():
        print(f"| {name} | {value:.1f} | {value / times['bare stepping']:.2f} |", flush=True)


def as_commands(folder):
    def command(options):
        line = (
            f"rm -rf {folder}/out && exec {BUTFOR} build carve --seed {SEED} --out {folder}/out "
            f"{options}"
        )
        return ["/bin/sh", "-c", line]

    one, two = in_turn(
        *(command(f"--videos 200 --workers {count}") for count in (1, 2)), runs=1, warm=0
    )[:, 0]
    print(
        f"\n200 videos with default settings: {one:.1f} s on one worker, {two:.1f} s on two: "
        f"{one / two:.2f} times"
    )
    small, large = in_turn(
        *(
            command(f"--videos {count} --workers 1 --labels paper --no-video")
            for count in (300, 3000)
        ),
        runs=1,
        warm=0,
    )
    print(
        f"`paper` labels without video: 300 in {small[0]:.1f} s and {small[1]:.0f} MB, 3,000 "
        f"in {large[0]:.1f} s and {large[1]:.0f} MB"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        on_one_core(Path(scratch))
        as_commands(Path(scratch))
