"""EpicKitchen-AR: its oracle, its build, and rankers on it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from butfor.core.errors import InputError, check_choice
from butfor.core.extras import optional_imports
from butfor.core.scores import Evaluation
from butfor.datasets.epic import oracles
from butfor.datasets.epic.benchmark import Benchmark
from butfor.datasets.epic.build import PRESETS, EpicBuild, draw_of
from butfor.datasets.epic.dataset import NAME, EpicAr
from butfor.datasets.epic.oracles import seer_of
from butfor.datasets.epic.sequences import Sequences
from butfor.datasets.epic.visual import visual_features
from butfor.files.epic import read_segments
from butfor.files.paths import Where, lasting
from butfor.files.video_folders import VideoFolder
from butfor.jobs.executors import Executor
from butfor.jobs.shards import run_job
from butfor.learning.checkpoints import Checkpoint
from butfor.learning.schedule import settled
from butfor.rankers.cases import Case, Ranker
from butfor.rankers.choice import Choice, Named
from butfor.rankers.designs import settle
from butfor.rankers.labels import LABELLER
from butfor.rankers.predictions import read_predictions, write_predictions

FOLDS = 2
MOST_SHOTS = 16
RULE = "previous-event"  # that is scored when no model is named


def _sequences(
    annotations: Where,
    looks: Mapping[str, Any],
    executor: Executor,
    device: str | None,
    progress: bool,
) -> Sequences:
    visual, backbone, pixels = (looks.get(name) for name in ("visual", "backbone", "pixels"))
    if (backbone or pixels) and not (visual and Path(visual).is_dir()):
        raise InputError("backbone and pixels need a folder of videos as --visual")
    segments = read_segments(Path(annotations))
    sequences = Sequences.of(segments)
    if not visual:
        return sequences
    return sequences.seeing(
        visual_features(segments, Path(visual), backbone, pixels, executor, device, progress)
    )


def _trained(
    sequences: Sequences,
    videos: Collection[str],
    out: Path,
    settings: Mapping[str, Any],
    device: str | None,
    progress: bool,
) -> Checkpoint:
    with optional_imports():
        from butfor.datasets.epic import oracle
    design, schedule = settled(oracle.Design, oracles.SCHEDULE, settings)
    return oracle.train_oracle(design, schedule, sequences, videos, out, device, progress)


def train_oracle(
    annotations: Path, out: Path, settings: dict[str, Any], device: str | None, progress: bool
) -> Checkpoint:
    looks = {name: settings.pop(name, None) for name in ("visual", "backbone", "pixels")}
    sequences = _sequences(annotations, looks, Executor(1), device, progress)
    return _trained(sequences, sequences.videos, out, settings, device, progress)


def build_epic_ar(
    annotations: Where,
    out: Where,
    *,
    oracle: oracles.Named | Iterable[oracles.Named] = (),
    preset: str = "default",
    seed: int = 0,
    visual: Where | None = None,
    backbone: str | None = None,
    pixels: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    device: str | None = None,
    progress: bool = False,
) -> EpicAr:
    """Label EPIC-KITCHENS' annotations with triggers in ``out``, or resume.

    Each video goes to the first ``oracle`` that was not trained on it. With none, two are trained
    in ``out``, each on half of the videos.
    """
    check_choice("preset", preset, PRESETS)
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    looks = {"visual": visual, "backbone": backbone, "pixels": pixels}
    executor = Executor(workers, ray, large_model=True, gpu=device != "cpu")
    sequences, folder = _sequences(annotations, looks, executor, device, progress), Path(out)
    named = [oracle] if isinstance(oracle, str | os.PathLike) or callable(oracle) else list(oracle)
    seers = [seer_of(each, sequences, device) for each in named]
    if seers and all(sequences.videos.keys() <= seer.trained_on for seer in seers):
        raise InputError(f"{annotations}: the oracle was trained on every video, so it labels none")
    homes = [folder.absolute() / "oracles" / str(half) for half in range(FOLDS)]

    def train() -> None:
        videos = sorted(sequences.videos, key=lambda video: draw_of(video, f"fold {seed}"))
        for half, home in enumerate(homes):
            _trained(sequences, set(videos[half::FOLDS]), home, {"seed": seed}, device, progress)

    identity = {str(number): seer.identity for number, seer in enumerate(seers)}
    own = None if named else train
    job = EpicBuild(
        sequences, identity or oracles.SCHEDULE, named or homes, own, device, preset, seed, folder
    )
    run_job(job, folder, executor, "videos" if progress else None)
    return EpicAr(folder)


def train_on_epic(
    model: str, data: Path, out: Path, settings: dict[str, Any], device: str | None, progress: bool
) -> Checkpoint:
    inputs, encoder, preset = (settings.pop(name, None) for name in ("inputs", "encoder", "preset"))
    if settings.get("backbone"):
        raise InputError("this dataset gets its visual features when it is built, with --visual")
    design, schedule = settle(model, preset or "default", settings, logs=True)
    benchmark = Benchmark(EpicAr(data), inputs or "label", lasting(encoder or LABELLER), device)
    with optional_imports():
        from butfor.rankers.learned import train_ranker
    known = benchmark.training_data
    return train_ranker(design, schedule, known, benchmark.cases, out, device, progress)


def evaluate_epic(
    data: Where | EpicAr,
    model: Named | None = None,
    *,
    predictions: Where | None = None,
    split: str = "test",
    inputs: str | None = None,
    server: str | None = None,
    shots: int | None = None,
    videos: Where | None = None,
    limit: int | None = None,
    out: Where | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Evaluation:
    """``model`` may also be a language model, which gets the paper's prompt."""
    dataset = data if isinstance(data, EpicAr) else EpicAr(Path(data))
    benchmark, notes, model = (
        Benchmark(dataset, inputs or "label", device=device),
        list[str](),
        model or RULE,
    )
    if limit is not None and limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}")
    is_rule = isinstance(model, str) and model in benchmark.rules and not server
    choice = None if is_rule or server else Choice.unless_language_model(model)
    if (shots is not None or videos or server) and (is_rule or choice or model == RULE):
        raise InputError("shots, videos and server are for a language model, named with --model")
    if choice and choice.checkpoint:
        benchmark, notes = _as_trained(benchmark, choice.checkpoint, inputs, split)
    cases = benchmark.cases(split, features=bool(choice))
    if limit:  # from all over, since neighbours are of one video
        cases = [cases[at] for at in np.unique(np.linspace(0, len(cases) - 1, limit).astype(int))]
    name = choice.name if choice else os.fspath(model)  # type: ignore[arg-type]
    setting: dict[str, Any] = {"dataset": NAME, "split": split}
    if predictions is not None:
        name, (scores, notes) = os.fspath(predictions), read_predictions(Path(predictions), cases)
    elif is_rule or choice:
        ranker: Ranker = choice.ranker(False, device, progress) if choice else benchmark.rules[name]
        scores = ranker(cases)
        setting |= {"inputs": benchmark.inputs} if choice else {}
    else:
        from butfor.rankers.prompted import Prompted

        prompted = Prompted(name, server, _examples(benchmark, shots or 0), device)
        scores = prompted(_with_videos(benchmark, cases, Path(videos)) if videos else cases)
        setting |= {"shots": shots or 0, "unmatched": prompted.unmatched}
        notes.append(f"{prompted.unmatched:,} replies name no one event, and count as wrong")
    if out is not None:
        write_predictions(Path(out), cases, scores)
    baselines = {
        name: benchmark.tally(cases, rule(cases)) for name, rule in benchmark.rules.items()
    }
    tally = benchmark.tally(cases, scores)
    return Evaluation(name, len(cases), setting, tally, baselines, tuple(notes))


def _as_trained(
    benchmark: Benchmark, checkpoint: Checkpoint, inputs: str | None, split: str
) -> tuple[Benchmark, list[str]]:
    trained, ours = checkpoint.settings.get("data", {}), benchmark.dataset.settings
    if trained.get("dataset") != NAME or inputs not in (None, trained["inputs"]):
        known = trained.get("inputs", trained.get("dataset"))
        raise InputError(f"{checkpoint.folder}: was trained on {known}, and reads nothing else")
    if trained["build"]["seed"] != ours["seed"]:
        raise InputError(
            f"{checkpoint.folder}: was trained on a build with another seed, whose training videos "
            "may be in any split of this one"
        )
    seen = ["these are training videos, so the scores say nothing about new ones"]
    benchmark = replace(benchmark, inputs=trained["inputs"], encoder=trained["encoder"])
    return benchmark, seen if split == "train" else []


def _examples(benchmark: Benchmark, shots: int) -> list[Case]:
    if not 0 <= shots <= MOST_SHOTS:
        raise InputError(f"shots must be from 0 to {MOST_SHOTS}, not {shots}")
    cases = benchmark.cases("train", features=False) if shots else []
    return [cases[at] for at in np.random.default_rng(0).permutation(len(cases))[:shots]]


def _with_videos(benchmark: Benchmark, cases: Sequence[Case], videos: Path) -> list[Case]:
    folder, names = VideoFolder(videos), benchmark.videos_of(cases)
    if missing := [name for name in names if not folder.find(name)]:
        raise InputError(f"{videos}: lacks the video {missing[0]}")
    return [replace(case, video=folder.find(n)) for case, n in zip(cases, names, strict=True)]
