"""Finer comparisons, which the default run leaves out. Each is loaded only when it is named."""

import inspect
from importlib import import_module
from typing import NamedTuple

from timings.cases import LANGUAGE, LEARN, missing


class Extra(NamedTuple):
    function: str
    usage: str
    about: str
    needs: tuple = ()


EXTRAS = {
    "clips": Extra(
        "footage.clips", "FILE... [--zone Z] [--target T]", "`why` on your clips, against decoding"
    ),
    "large-frames": Extra("footage.large_frames", "", "`why` on 8 seconds of 1080p"),
    "long-video": Extra("footage.long_video", "", "`why` on one minute of 1080p, and on ten"),
    "long-log": Extra("logs.long_log", "", "`why` on logs of 100 events and of 10,000"),
    "trackpy": Extra(
        "tracking.main", "", "tracking's time and errors, against trackpy's", ("trackpy", "numba")
    ),
    "report-page": Extra(
        "report.main",
        "CLIP",
        "what a report adds, its size, and scrubbing in Chromium",
        ("playwright",),
    ),
    "carve-replay": Extra(
        "replay.on_one_core", "", "replays against full reruns, and drawing", ("threadpoolctl",)
    ),
    "carve-workers": Extra("replay.as_commands", "", "two workers against one, and 3,000 videos"),
    "carve-ray": Extra(
        "replay.on_ray", "", "two Ray nodes on loopback, against two local workers", ("ray",)
    ),
    "ranker-forms": Extra(
        "rankers.forms",
        "DATASET [WIDTH...]",
        "a CERN epoch, against PyTorch Geometric and the literal form",
        (*LEARN, "torch_geometric"),
    ),
    "ranker-commands": Extra(
        "rankers.commands",
        "DATASET",
        "training and scoring on your dataset, and ranking long timelines",
        (*LEARN, "torch_geometric"),
    ),
    "frame-sampling": Extra(
        "asking.sampling", "CLIP", "sampling 2 and 20 minutes, against decoding all", LANGUAGE
    ),
    "ask-clips": Extra(
        "asking.main", "CLIP...", "a first and a second `ask`, with the default models", LANGUAGE
    ),
    "cake-models": Extra(
        "cake.models",
        "CAPTIONS STUDENT [TEACHER]",
        "the teacher against the pipeline, and the student against both",
        LANGUAGE,
    ),
    "distractors": Extra(
        "cake.distractors", "QUESTIONS", "dealing for 140,000 of a built set's answers", LANGUAGE
    ),
}


def run(name, *words):
    """Returns the exit status, or a message."""
    extra = EXTRAS[name]
    if reason := missing(extra.needs):
        return f"{name} is skipped: it {reason}"
    module, _, function = extra.function.partition(".")
    work = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        inspect.signature(work).bind(*words)
    except TypeError:
        return f"usage: speed.py {name} {extra.usage}"
    return work(*words)
