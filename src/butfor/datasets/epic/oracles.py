"""The oracle that a user names: a checkpoint, or a function of their own."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from butfor.core.arrays import Ints
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.datasets.epic.sequences import TOP, Oracle, Pasts, Sequences
from butfor.files.paths import digest_of
from butfor.files.schemas import Entry, validated
from butfor.files.text import read_json
from butfor.learning.checkpoints import WEIGHTS, Checkpoint
from butfor.rankers.choice import own_function, source_digest

KIND = "oracle"  # of its checkpoints
KNOWN = "known.json"
MOST_ACTIONS = 100_000
SCHEDULE = {"epochs": 6, "batch": 256, "rate": 6e-3, "weight_decay": 0.1, "patience": 2}
Named = str | os.PathLike[str] | Callable[[Pasts], Any]


class Known(Entry):
    """What an oracle learned from."""

    videos: list[str]
    actions: list[tuple[int, int]] = Field(min_length=1, max_length=MOST_ACTIONS)

    @field_validator("actions")
    @classmethod
    def _distinct(cls, actions: list[tuple[int, int]]) -> list[tuple[int, int]]:
        if len(set(actions)) < len(actions):
            raise ValueError("one is listed twice")
        return actions


class Seer(NamedTuple):
    identity: str
    oracle: Oracle
    trained_on: frozenset[str]


def seer_of(named: Named, sequences: Sequences, device: str | None) -> Seer:
    if own := own_function(named):
        name, function = own
        if (videos := getattr(function, "trained_on", None)) is None or isinstance(videos, str):
            raise InputError(
                f"{name} must list the videos that it learned from as its attribute trained_on, "
                "so that it labels none of them"
            )
        identity = " ".join(filter(None, [name, source_digest(function)]))
        return Seer(identity, partial(_checked, name, function), frozenset(videos))
    checkpoint = Checkpoint.read(folder := Path(str(os.fspath(named))), KIND)  # type: ignore[arg-type]
    known = validated(Known, read_json(folder / KNOWN), str(folder / KNOWN))
    with optional_imports():
        from butfor.datasets.epic.oracle import load_oracle
    network = load_oracle(checkpoint, known, device)
    width = checkpoint.settings["data"]["visual"]
    if width and (sequences.visual is None or sequences.visual.shape[1] != width):
        raise InputError(f"{folder}: learned from {width} visual features; give the same --visual")
    return Seer(digest_of(folder / WEIGHTS), network.foresee, frozenset(known.videos))


def _checked(name: str, function: Callable[[Pasts], Any], pasts: Pasts) -> Ints:
    given = function(pasts)
    try:
        return np.asarray(given, int).reshape(len(pasts), TOP, 2)
    except (ValueError, TypeError):
        raise InputError(
            f"{name} must return one list of {TOP} pairs of a verb's and a noun's class for "
            "each past, but for "
            f"{len(pasts):,} pasts it gave {given!r:.80}"
        ) from None
