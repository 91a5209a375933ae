"""Questions from captions, and the student that learns to write them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from butfor.cake.settings import STUDENT, STUDENT_BASE, STUDENT_SURE, Recipe
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.datasets.cake.dataset import Cake
from butfor.files.paths import Where
from butfor.files.schemas import validated
from butfor.files.tables import read_table
from butfor.jobs.executors import Executor
from butfor.jobs.shards import run_job
from butfor.learning.checkpoints import Checkpoint
from butfor.learning.schedule import Schedule

STUDYING = {"epochs": 2, "batch": 32, "rate": 5e-4, "patience": 2}


def build_cake(
    captions: Where,
    out: Where,
    *,
    skip: int = 0,
    limit: int | None = None,
    examples: Where | Iterable[tuple[str, str]] = (),
    concurrency: int = 8,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Cake:
    """Turn a file of captions into questions in ``out``, or resume.

    ``settings`` are named as the command's options: ``model``, ``server``, ``kinds``, ``shots``,
    ``replies``, ``filters``, ``videos`` and so on.
    """
    if not isinstance(captions, str | os.PathLike):
        raise InputError("captions must be the path of a file")
    if skip < 0 or (limit is not None and limit < 1):
        raise InputError("skip must be 0 or more, and limit 1 or more")
    given = {
        k: os.fspath(v) if isinstance(v, os.PathLike) else v
        for k, v in settings.items()
        if v is not None
    }
    if isinstance(given.get("kinds"), str):
        given["kinds"] = [given["kinds"]]
    if (
        pairs := _examples(Path(examples))
        if isinstance(examples, str | os.PathLike)
        else list(examples)
    ):
        given["examples"] = pairs
    recipe = _for_its_model(given)
    executor = Executor(workers, ray, large_model=True, gpu=device != "cpu")
    with optional_imports("language"):
        from butfor.files.captions import read_captions

        chosen = read_captions(Path(captions))
        if skip >= len(chosen):
            raise InputError(f"{captions}: has only {len(chosen):,} captions, so skip leaves none")
        from butfor.datasets.cake.build import CakeBuild
    job = CakeBuild(chosen[skip:][:limit], skip, recipe, device, concurrency, Path(out))
    run_job(job, Path(out), executor, "captions" if progress else None)
    return Cake(Path(out))


def _for_its_model(given: dict[str, Any]) -> Recipe:
    recipe = validated(Recipe, given)
    if recipe.server and "model" not in given:
        raise InputError("name the server's model with --model")
    folder = Path(recipe.model)
    if not recipe.server and Checkpoint.is_in(folder):
        Checkpoint.read(folder, STUDENT)
        if (
            recipe.kinds != ["intention"]
            or given.get("shots")
            or recipe.examples
            or recipe.describer
        ):
            raise InputError(
                f"{folder}: is a student, which writes intentions from the caption alone, "
                "with no examples"
            )
        # A student's best guess is far more often right than its samples.
        best = (
            {}
            if given.keys() & {"replies", "temperature"}
            else {"replies": 1, "temperature": 0, "min_probability": STUDENT_SURE}
        )
        recipe = validated(Recipe, best | given | {"shots": 0})
    return recipe


def _examples(path: Path) -> list[tuple[str, str]]:
    roles = {"event": ("caption", "input", "event"), "answer": ("intention", "output", "answer")}
    table = read_table(
        path, roles, lambda found: len(found) == 2, "the columns caption and intention"
    )
    pairs = [
        (event.strip(), answer.strip())
        for event, answer in zip(table.columns["event"], table.columns["answer"], strict=True)
    ]
    for row, pair in enumerate(pairs):
        if not all(pair):
            raise table.error(row, "an example needs both a caption and an intention")
    return pairs


def train_intention(
    teachers: Iterable[Cake],
    out: Path,
    settings: Mapping[str, Any],
    device: str | None,
    progress: bool,
) -> Checkpoint:
    given = STUDYING | {name: value for name, value in settings.items() if value is not None}
    base = str(given.pop("base", STUDENT_BASE))
    schedule = validated(Schedule, given)
    pairs: dict[str, list[tuple[str, str]]] = {"train": [], "validation": []}
    data = []
    for teacher in teachers:
        data.append(teacher.settings)
        for row in teacher.table("replies").to_pylist():
            if row["kind"] == "intention" and row["dropped"] in (None, "no-distractors"):
                pairs[row["split"]].append((row["event"], row["reply"]))
    training, held_out = pairs.values()
    if not 0 < len(held_out) < len(training):  # a few videos may all fall on one side
        every = training + held_out
        training, held_out = every[: len(every) * 9 // 10], every[len(every) * 9 // 10 :]
    if not training:
        raise InputError("the teachers' sets hold too few intentions to learn from")
    with optional_imports("language"):
        from butfor.cake.student import train_student
    return train_student(base, training, held_out, data, schedule, out, device, progress)
