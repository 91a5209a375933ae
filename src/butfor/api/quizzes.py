"""Training and scoring models that answer questions about videos."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.core.scores import Evaluation
from butfor.datasets.features import read_features
from butfor.datasets.quizzes import causal_vidqa, nextqa
from butfor.datasets.quizzes.footage import from_captions, from_pixels, with_footage
from butfor.datasets.quizzes.lessons import digest, divided, read_lessons
from butfor.datasets.quizzes.scoring import answer_all, read_predictions, write_predictions
from butfor.files.paths import Where, lasting
from butfor.files.text import read_text
from butfor.files.video_folders import VideoFolder
from butfor.learning.checkpoints import Checkpoint
from butfor.videoqa.choice import RULES, Choice
from butfor.videoqa.designs import settle
from butfor.videoqa.quizzes import Footage, Quiz

COLUMNS = {"nextqa": nextqa.COLUMNS, "causal-vidqa": causal_vidqa.COLUMNS}


def evaluate_answers(
    benchmark: str,
    data: Where,
    model: Where | None = None,
    *,
    captions: Where | None = None,
    videos: Where | None = None,
    features: Where | None = None,
    blind: bool = False,
    predictions: Where | None = None,
    ids: Where | None = None,
    limit: int | None = None,
    server: str | None = None,
    knowledge: Where | None = None,
    describer: str | None = None,
    frames: int | None = None,
    out: Where | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Evaluation:
    if sum(map(bool, (captions, videos, features, blind))) > 1:
        raise InputError("give only one of captions, videos, features and blind")
    if (describer or frames is not None) and not videos:
        raise InputError("describer and frames apply only to videos")
    quizzes = _questions(benchmark, Path(data), ids, limit)
    if not out and all(quiz.answer is None for quiz in quizzes):
        raise InputError(f"{data}: its answers are withheld; --out FILE.json writes predictions")
    choice = Choice.of("chance" if predictions else model, server, knowledge, device)
    names, notes, footage = {quiz.video for quiz in quizzes}, list[str](), Footage()
    needs = None if predictions or blind else choice.answerer.needs
    if captions and needs != "features":
        footage = from_captions(Path(captions), names)
    elif features and needs == "features":
        footage = read_features(Path(features), names)
        if footage.source != choice.source:
            raise InputError(f"{features}: is {footage.source}; the model needs {choice.source}")
    elif videos and needs:
        folder = VideoFolder(Path(videos))
        paths = {name: path for name in sorted(names) if (path := folder.find(name))}
        footage = from_pixels(paths, choice.source, describer, frames, device, progress)
    elif needs:
        raise InputError(
            f"{choice.answerer.name} reads {needs}, so it needs --{needs}, --videos or --blind"
        )
    if needs:
        quizzes, notes = with_footage(quizzes, footage, captions or features or videos)
    if predictions:
        found = read_predictions(Path(predictions), quizzes)
        if absent := len(quizzes) - len(found):
            notes.append(f"{absent:,} questions have no prediction, and are not scored")
        quizzes = [quiz for quiz in quizzes if quiz.key in found]
        name, scores = os.fspath(predictions), list(found.values())
    else:
        name, scores = choice.answerer.name, answer_all(choice.answerer, quizzes, footage, progress)
    if out:
        write_predictions(Path(out), quizzes, scores)
    known = [quiz for quiz in quizzes if quiz.answer is not None]
    if withheld := len(quizzes) - len(known):
        notes.append(f"{withheld:,} answers are withheld, and their questions are not scored")
    if seen := choice.videos_seen & {quiz.video for quiz in known}:
        notes.append(f"the model was trained on {len(seen):,} of these videos, which flatters it")
    columns, baselines = COLUMNS[benchmark], {}
    for rule in RULES if known else ():
        try:
            answerer = choice.rule(rule)
        except InputError as error:  # a file of predictions can be scored with no extra
            notes.append(f"{rule} is left out of the baselines: {error}")
            break
        if footage.captions or not answerer.needs:
            baselines[rule] = columns.tally(known, answer_all(answerer, known, footage, progress))
    shown = "predictions" if predictions else needs and ("videos" if videos else needs)
    setting = {"benchmark": benchmark, "from": shown or "questions alone"}
    tally = columns.tally(quizzes, scores)
    return Evaluation(name, len(known), setting, tally, baselines, tuple(notes))


def _questions(benchmark: str, data: Path, ids: Where | None, limit: int | None) -> list[Quiz]:
    if limit is not None and limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}")
    only: Collection[str] | None = set(read_text(Path(ids)).split()) if ids else None
    if benchmark == "nextqa":
        quizzes = [q for q in nextqa.read_nextqa(data) if only is None or q.video in only]
    else:
        quizzes = causal_vidqa.read_causal_vidqa(data, only)
        limit = limit and -(-limit // len(causal_vidqa.PARTS)) * len(causal_vidqa.PARTS)
    if not quizzes:
        raise InputError(f"{ids}: names none of the videos in {data}; it needs one id a line")
    return quizzes[:limit]


def train_answerer(
    model: str,
    sources: Sequence[Path],
    out: Path,
    settings: Mapping[str, Any],
    device: str | None,
    progress: bool,
) -> Checkpoint:
    given = {name: value for name, value in settings.items() if value is not None}
    captions, features = given.pop("captions", None), given.pop("features", None)
    fraction, preset = given.pop("fraction", 1.0), given.pop("preset", "default")
    if not 0 < fraction <= 1:
        raise InputError(f"fraction must be above 0 and at most 1, not {fraction}")
    if features and (captions or model == "bert"):
        raise InputError("features are for hga and comem, in place of captions")
    if "encoder" in given:
        given["encoder"] = lasting(given["encoder"])
    quizzes, told = read_lessons(sources)
    generated = not any(quiz.key for quiz in quizzes)
    design, schedule = settle(
        model, preset, given, generated and math.ceil(fraction * len(quizzes))
    )
    if not quizzes:
        raise InputError(f"{sources[0]}: has no question with a known answer")
    names = {quiz.video for quiz in quizzes}
    if features:
        footage = read_features(Path(features), names)
    elif captions or told:
        footage = Footage(
            told | dict(from_captions(Path(captions), names).captions if captions else {})
        )
    else:
        raise InputError("people's questions need their videos' --captions or --features")
    quizzes, notes = with_footage(quizzes, footage, features or captions)
    training, held_out = divided(quizzes, fraction, schedule.seed)
    data = {"questions": len(training), "sha256": digest(training + held_out, footage.captions)}
    with optional_imports("language"):
        from butfor.videoqa import learned
    checkpoint = learned.train_answerer(
        design, schedule, training, held_out, footage, {"data": data}, out, device, progress
    )
    return replace(checkpoint, notes=tuple(notes))
