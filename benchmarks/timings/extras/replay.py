"""The parts of the CARVE build against their floors, and how it scales."""

from functools import partial
from pathlib import Path

import numpy as np
from clusters import head_node
from threadpoolctl import threadpool_limits
from timing import afresh, timed, whole

from butfor.causes.graph import EventGraph
from butfor.datasets.carve import build, labels
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.record import Contact, Record, joined
from butfor.physics.scene_file import parse_scene
from timings.baselines import plain, space_of, stepping
from timings.carve import SEED, TABLES, job_of
from timings.cases import Case, Use
from timings.table import show

SHARDS = 4


def step_by_step(scene):
    """A run whose states and contacts are read through pymunk's Python interface at each step."""
    (space, bodies), states, contacts = space_of(plain(scene)), [], []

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
    return timed(partial(work, *arguments), 1)[0]


@afresh()
@threadpool_limits.wrap(1)
def on_one_core():
    job, folder = job_of(SHARDS * build.SHARD), Path.cwd()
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
            add("bare stepping", seconds(stepping([plain(scene)])))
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


def as_commands():
    @afresh()
    def built(**settings):
        return whole(*Use("build carve", out="out", **settings).words())

    one, two = (built(videos=200, seed=SEED, workers=count)[0] for count in (1, 2))
    print(
        f"200 videos with default settings: {one:.1f} s on one worker, {two:.1f} s on two: "
        f"{one / two:.2f} times"
    )
    small, large = (built(videos=count, workers=1, **TABLES) for count in (300, 3000))
    print(
        f"`paper` labels without video: 300 in {small[0]:.1f} s and {small[1]:.0f} MB, 3,000 "
        f"in {large[0]:.1f} s and {large[1]:.0f} MB"
    )


def on_ray():
    with head_node() as (address, second_node), second_node():

        def case(name, sizes, **settings):
            def use(count, **executor):
                return Use("build carve", out="out", videos=count, **settings, **executor)

            ours, local = partial(use, ray=address), partial(use, workers=2)
            return Case(name, sizes, "{:,} videos", ours, local, "two local workers", aim=1.25)

        return show([case("ray", (200,), seed=SEED), case("ray-tables", (300, 3000), **TABLES)], 1)
