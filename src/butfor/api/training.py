"""``train``, for every kind of model."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from butfor.api.cake import train_intention
from butfor.api.datasets import load_dataset
from butfor.api.epic import train_on_epic, train_oracle
from butfor.api.mecd import TextWeights, train_text
from butfor.api.quizzes import train_answerer
from butfor.cake.settings import STUDENT
from butfor.core.errors import InputError, check_choice
from butfor.datasets.cake.dataset import Cake
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.epic.dataset import EpicAr
from butfor.datasets.epic.oracles import KIND as ORACLE
from butfor.datasets.manifest import Dataset
from butfor.learning.checkpoints import Checkpoint
from butfor.rankers.designs import MODELS, settle
from butfor.videoqa import designs as answerers

Data = str | os.PathLike[str] | Dataset


def train(
    model: str,
    data: Data | Sequence[Data],
    out: str | os.PathLike[str],
    *,
    device: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Checkpoint | TextWeights:
    """Train a ranker, an ``oracle``, an answerer or the ``intention`` student, into ``out``; or
    resume.

    The last two may have several sets as their ``data``. ``settings`` are named as the command's
    options: ``epochs``, ``seed``, ``labels``, ``preset``, ``without`` and so on.
    """
    given = [data] if isinstance(data, str | os.PathLike | Dataset) else data
    folders = [each.folder if isinstance(each, Dataset) else Path(each) for each in given]
    if not folders:
        raise InputError("there is no data to train on")
    if model == STUDENT:
        return train_intention(map(Cake, folders), Path(out), settings, device, progress)
    if model in answerers.MODELS:
        return train_answerer(model, folders, Path(out), settings, device, progress)
    check_choice("model", model, (*MODELS, "text", ORACLE, *answerers.MODELS, STUDENT))
    if len(folders) != 1:
        raise InputError(f"{model} trains on one dataset")
    if model == "text":
        return train_text(folders[0], Path(out), settings, device)
    if model == ORACLE:
        return train_oracle(folders[0], Path(out), settings, device, progress)
    if isinstance(load_dataset(folders[0]), EpicAr):
        return train_on_epic(model, folders[0], Path(out), settings, device, progress)
    labels, by, subset, preset = (
        settings.pop(name, None) for name in ("labels", "by", "subset", "preset")
    )
    design, schedule = settle(model, preset or "default", settings)
    benchmark = Benchmark.like(Carve(folders[0]), None, labels, by, subset or "all")
    checkpoint = benchmark.train(design, schedule, Path(out), device, progress)
    sampled = (
        f"these scores are of at most {design.sample} targets a video; `butfor evaluate` takes all"
    )
    return replace(checkpoint, notes=(sampled,)) if design.sample else checkpoint
