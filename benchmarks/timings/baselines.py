"""Peers and floors. Each function loads what it needs, and returns the work to time.

This file is also the whole process that a command is set against, so it imports nothing more
until a function needs it.
"""

import json
import math
import os
import time
from pathlib import Path

REPEATED = 1.5  # seconds, under which work is timed again: a first call pays for setting up
BATCH = 32  # texts


def decoding(*clips):
    import av

    def work():
        for clip in clips:
            with av.open(clip) as container:
                for frame in container.decode(video=0):
                    frame.to_ndarray(format="rgb24")

    return work


def reading_csv(path):
    import csv

    def work():
        with Path(path).open(newline="") as file:
            return list(csv.DictReader(file))

    return work


def reading_arrow(*paths):
    """Each is a CSV file, or a folder of Parquet files."""
    from pyarrow import csv, parquet

    def read(path):
        if path.is_dir():
            return [parquet.ParquetFile(part).read() for part in path.rglob("*.parquet")]
        return csv.read_csv(path)

    return lambda: [read(Path(path)) for path in paths]


def plain(scene):
    """One of butfor's scenes as JSON's types, which `space_of` reads without butfor."""

    def part(each, outline):
        return {
            "points": outline.pairs,
            "radius": outline.radius,
            "bounce": each.bounce,
            "friction": each.friction,
        }

    def body(each):
        return part(each, each.thing.shape) | {
            "mass": (each.mass, each.mass * each.thing.shape.inertia),
            "at": (each.at.real, each.at.imag),
            "velocity": (each.velocity.real, each.velocity.imag),
        }

    return {
        "bodies": list(map(body, scene.bodies)),
        "fixed": [part(each, each.shape) for each in scene.fixed],
        "gravity": scene.gravity,
        "rate": scene.rate,
        "duration": scene.duration,
    }


def space_of(scene, without=None):
    """A `plain` scene in pymunk, and its bodies."""
    import pymunk

    space, bodies = pymunk.Space(), []
    space.gravity, space.collision_slop = (0, scene["gravity"]), 0.01
    fixed = [(~index, part) for index, part in enumerate(scene["fixed"])]
    for index, part in [*enumerate(scene["bodies"]), *fixed]:
        if index == without:
            continue
        body, points = space.static_body, part["points"]
        if index >= 0:
            body = pymunk.Body(*part["mass"])
            body.position, body.velocity = part["at"], part["velocity"]
            space.add(body)
            bodies.append(body)
        if len(points) == 1:
            shape = pymunk.Circle(body, part["radius"], points[0])
        elif len(points) == 2:
            shape = pymunk.Segment(body, *points, part["radius"])
        else:
            shape = pymunk.Poly(body, points)
        shape.elasticity, shape.friction = math.sqrt(part["bounce"]), math.sqrt(part["friction"])
        shape.index = index
        space.add(shape)
    return space, bodies


def stepping(scenes):
    """Only the stepping of each scene's 1 + n full runs: no set-up, and nothing recorded."""
    runs = [
        (space_of(scene, without)[0], scene["rate"], scene["duration"])
        for scene in scenes
        for without in (None, *range(len(scene["bodies"])))
    ]

    def work():
        for space, rate, duration in runs:
            for _ in range(round(rate * duration)):
                space.step(1 / rate)

    return work


def stepping_and_encoding(scenes, clip, quality):
    """The frames of one ready-made clip stand for each scene's."""
    import av

    step = stepping(scenes)
    with av.open(clip) as container:
        rate = container.streams.video[0].average_rate
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]

    def work():
        step()
        for _ in scenes:
            with av.open("encoded.mp4", "w") as out:
                stream = out.add_stream(
                    "libx264", rate, {"crf": str(quality), "preset": "veryfast"}
                )
                stream.height, stream.width = frames[0].shape[:2]
                stream.codec_context.thread_count = 1
                for frame in frames:
                    out.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
                out.mux(stream.encode())

    return work


def pretrained(kind, name):
    """In the precision that butfor would choose."""
    import torch
    import transformers

    from butfor.learning.devices import choose_device, fastest_type

    torch.set_grad_enabled(False)
    device = choose_device(None)
    model = getattr(transformers, kind).from_pretrained(name, dtype=fastest_type(device))
    return model.to(device).eval()


def with_tokens(kind, name):
    """A model, and what turns texts into one batch for it."""
    from transformers import AutoTokenizer

    model, tokenizer = pretrained(kind, name), AutoTokenizer.from_pretrained(name)
    return model, lambda texts: tokenizer(texts, padding=True, return_tensors="pt").to(model.device)


def batches(texts):
    texts = sorted(set(texts), key=len)
    return [texts[first : first + BATCH] for first in range(0, len(texts), BATCH)]


def encoding(name, texts):
    model, tokens = with_tokens("AutoModel", name)
    return lambda: [model(**tokens(some)).last_hidden_state.mean(1) for some in batches(texts)]


def generating(name, prompts, most):
    model, tokens = with_tokens("AutoModelForSeq2SeqLM", name)
    return lambda: [model.generate(**tokens(p), max_new_tokens=most) for p in batches(prompts)]


def choosing(name, questions):
    """Each is a prompt and its options."""
    model, tokens = with_tokens("AutoModelForSeq2SeqLM", name)

    def work():
        for prompt, options in questions:
            model(**tokens([prompt] * len(options)), labels=tokens(options).input_ids)

    return work


def one_at_a_time(name, chats):
    from transformers import AutoTokenizer, pipeline

    model, tokenizer = pretrained("AutoModelForCausalLM", name), AutoTokenizer.from_pretrained(name)
    one = pipeline("text-generation", model, tokenizer=tokenizer, device=model.device)
    sampling = {"do_sample": True, "temperature": 0.7, "top_k": 5, "max_new_tokens": 20}
    return lambda: [one(chat, **sampling) for chat in chats]


def decoding_and_looking(name, clips, pictures):
    import torch

    model, decode = pretrained("AutoModel", name), decoding(*clips)
    pixels = torch.rand(pictures, 3, 224, 224).to(model.device, model.dtype)
    return lambda: (decode(), [model(pixels).pooler_output for _ in clips])


def a_caption_a_second(name, clip):
    import numpy as np

    from butfor.files.video import Video
    from butfor.language.sight import PIXELS
    from butfor.vision.narration import REQUEST, Narrator

    describer = Narrator(name).describer
    _ = describer.model, describer.processor

    def work():
        video = Video(Path(clip), PIXELS)
        return describer.describe(video.frames_at(np.arange(0.5, video.seconds))[0], REQUEST)

    return work


def training_on_pyg(data):
    import functools
    import tempfile

    import pyg_cern

    import butfor
    from butfor.rankers.cern import Cern

    on_pyg = functools.cache(pyg_cern.on_pyg)
    Cern.refine = lambda cern, *given: on_pyg(cern, False)(*given)
    train = butfor.train
    return lambda: train("cern", data, tempfile.mkdtemp(dir="."), epochs=1)


def ranking(checkpoint, data):
    """The network's forward passes over cases that are already read."""
    import butfor
    from butfor.datasets.carve.benchmark import Benchmark
    from butfor.rankers.designs import KIND
    from butfor.rankers.learned import load_ranker

    network = load_ranker(butfor.Checkpoint.read(Path(checkpoint), KIND))
    cases = Benchmark(butfor.load_dataset(data), "paper").cases("test")
    return lambda: network.logits(cases)


def seconds_of(name, arguments):
    work = globals()[name](*arguments)
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    task = json.loads(Path("task.json").read_text())
    seconds, ended = seconds_of(*task), time.perf_counter()
    if seconds < REPEATED:
        os.environ["BUTFOR_CACHE"] += "-again"
        seconds = min(seconds, seconds_of(*task))
    Path("seconds.json").write_text(json.dumps([seconds, time.perf_counter() - ended]))
