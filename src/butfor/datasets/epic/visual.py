"""What each segment looks like: from a file of features, or from the videos."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.datasets.features import BACKBONE, extractor
from butfor.files.arrays import open_npz
from butfor.files.epic import Segment
from butfor.files.paths import lasting
from butfor.files.video_folders import VideoFolder
from butfor.jobs.executors import Executor


def visual_features(
    segments: Sequence[Segment],
    source: Path,
    backbone: str | None,
    pixels: int | None,
    executor: Executor,
    device: str | None,
    progress: bool,
) -> Floats:
    """(segments, width). From a folder of videos, appearance and motion stand side by side."""
    if not source.is_dir():
        return _from_file(segments, source)
    folder, name = VideoFolder(source), lasting(backbone or BACKBONE)
    videos = {video: list(run) for video, run in groupby(segments, lambda each: each.video)}
    paths = {video: path for video in videos if (path := folder.find(video))}
    if missing := sorted(videos.keys() - paths.keys()):
        raise InputError(f"{source}: lacks {len(missing):,} of the videos, such as {missing[0]}")
    tasks = [
        (paths[video].absolute(), [(s.start, s.end) for s in own]) for video, own in videos.items()
    ]
    with executor.running(partial(_looks, name, pixels, device), tasks, [source]) as done:
        bar = tqdm(done, "videos", len(tasks), disable=None if progress else True)
        found = {path: features for (path, _), features in bar}
    return np.concatenate([found[path] for path, _ in tasks]).astype(np.float32)


def _looks(
    name: str, pixels: int | None, device: str | None, task: tuple[Path, list[tuple[float, float]]]
) -> Floats:
    return np.hstack(extractor(name, name, pixels, device)(*task))


def _from_file(segments: Sequence[Segment], path: Path) -> Floats:
    try:
        with open_npz(path) as held:
            ids, features = held["ids"].astype(str).tolist(), held["features"].astype(np.float32)
        rows = dict(zip(ids, range(len(features)), strict=True))
        if features.ndim != 2 or not np.isfinite(features).all():
            raise ValueError(path)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, OSError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{path}: must be a folder of videos, or an .npz file with ids, the narration ids as "
            "text, and features, a row of finite numbers for each"
        ) from None
    if missing := [each.id for each in segments if each.id not in rows]:
        raise InputError(f"{path}: lacks {len(missing):,} of the segments, such as {missing[0]}")
    return np.asarray(features[[rows[each.id] for each in segments]])
