"""``evaluate carve --model twin``: many videos, each watched and explained on its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from tqdm import tqdm

from butfor.causes.observation import observe
from butfor.core.arrays import Floats
from butfor.core.errors import CannotTellError, InputError
from butfor.core.scores import Tally
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.from_pixels import METRICS, Judged, judge
from butfor.jobs.executors import Executor
from butfor.physics.scene_file import parse_scene
from butfor.rankers.cases import Case
from butfor.twin.shots import shot_of
from butfor.vision.watch import open_video, watch


def twin_scores(
    carve: Carve, cases: Sequence[Case], executor: Executor, progress: bool
) -> tuple[list[Floats], Tally]:
    """Each case's scores, as a ranker's; and what only a twin is scored on."""
    if not carve.settings["video"]:
        raise InputError(f"{carve.folder}: was built without videos, which the twin needs")
    table = carve.table("scenes")
    scenes = dict(zip(table["video_id"].to_pylist(), table["scene"].to_pylist(), strict=True))
    tasks = [(case, str(scenes[case.id])) for case in cases]
    with executor.running(_judged, tasks, [carve.folder]) as results:
        done = {
            case.id: judged
            for (case, _), judged in tqdm(
                results, total=len(tasks), unit=" videos", disable=not progress
            )
        }
    judged = [done[case.id] for case in cases]
    return [each.scores for each in judged], Tally(
        METRICS, np.array([each.sums for each in judged], float)
    )


def _judged(task: tuple[Case, str]) -> Judged:
    case, scene = task
    assert case.video
    found, shot = next(watch(open_video(case.video))), None
    with suppress(CannotTellError):  # then every event and trigger of the video is missed
        shot = (
            None if isinstance(found, CannotTellError) else shot_of(observe(*found, ()), found[1])
        )
    return judge(case, parse_scene(scene), shot)
