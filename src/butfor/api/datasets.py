"""Building and loading datasets."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from butfor.core.errors import InputError, check_choice
from butfor.core.limits import MAX_VIDEOS
from butfor.datasets import answers, features
from butfor.datasets.cake import dataset as cake
from butfor.datasets.cake.dataset import Cake
from butfor.datasets.carve import tables
from butfor.datasets.carve.build import CarveBuild
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.layouts import choose_layouts
from butfor.datasets.epic import dataset as epic
from butfor.datasets.features import Features
from butfor.datasets.manifest import read_manifest
from butfor.files.paths import lasting
from butfor.files.video_folders import VideoFolder
from butfor.jobs.executors import Executor
from butfor.jobs.shards import run_job

Built = Carve | Cake | Features | epic.EpicAr | answers.Answers
KINDS: dict[str, tuple[int, type[Built]]] = {
    "carve": (tables.FORMAT, Carve),
    "cake": (cake.FORMAT, Cake),
    "features": (features.FORMAT, Features),
    epic.NAME: (epic.FORMAT, epic.EpicAr),
    answers.NAME: (answers.FORMAT, answers.Answers),
}
LABEL_SETS = {"paper": ("paper",), "robust": ("robust",), "both": ("paper", "robust")}


def build_carve(
    out: str | os.PathLike[str],
    *,
    videos: int = 10_000,
    seed: int = 0,
    labels: str = "both",
    layouts: str | Path | Iterable[str | Path] = (),
    video: bool = True,
    full_rerun: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Carve:
    """Build the CARVE dataset in ``out``, or resume building it.

    ``layouts`` holds ``"all"``, names of built-in layouts, or TOML files of your own.
    """
    if not 1 <= videos <= MAX_VIDEOS:
        raise InputError(f"videos must be from 1 to {MAX_VIDEOS:,}, not {videos:,}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    check_choice("labels", labels, LABEL_SETS)
    if full_rerun and labels == "robust":
        raise InputError("a full rerun applies only to the paper labels")
    chosen = choose_layouts([layouts] if isinstance(layouts, str | Path) else layouts)
    job = CarveBuild(videos, seed, chosen, LABEL_SETS[labels], video, full_rerun)
    job = job.sharded_for(Path(out))
    for id in range(min(videos, len(chosen))):
        job.scene_row(id)  # a layout with no room fails before the folder is tied to it
    run_job(job, Path(out), Executor(workers, ray), "videos" if progress else None)
    return Carve(Path(out))


def build_features(
    videos: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    appearance: str | os.PathLike[str] = features.BACKBONE,
    motion: str | os.PathLike[str] | None = None,
    pixels: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Features:
    """Write the appearance and motion features of a folder's videos in ``out``, or resume."""
    folder = VideoFolder(Path(videos))
    files = [path.absolute() for path in folder.some()]
    if pixels is not None and not 16 <= pixels <= 1024:
        raise InputError(f"pixels must be from 16 to 1024, not {pixels}")
    for path in files:
        folder.find(path.stem)  # two with one name could not be told apart
    names = lasting(appearance), lasting(motion or appearance)
    job = features.FeaturesBuild(files, *names, pixels, device)
    gpu = device != "cpu" if ray else job.extractor.device.type == "cuda"
    executor = Executor(workers, ray, gpu=gpu, worth=features.WORTH)
    run_job(job, Path(out), executor, "videos" if progress else None, [Path(videos)])
    return Features(Path(out))


def load_dataset(folder: str | os.PathLike[str]) -> Built:
    """Open a dataset that butfor built."""
    settings, _ = read_manifest(Path(folder), {name: number for name, (number, _) in KINDS.items()})
    return KINDS[settings["dataset"]][1](Path(folder))
