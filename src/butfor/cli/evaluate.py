"""``butfor evaluate``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import (
    ANSWERER,
    FEATURES,
    RANKER,
    add_answering,
    add_device,
    add_inputs,
    add_view,
    add_workers,
    given,
)

SUMMARY = "score a model on a benchmark, beside rules that learn nothing"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", choices=["carve", "epic-ar", "mecd", "nextqa", "causal-vidqa"])
    add("data", metavar="DATA", help="the dataset's folder, or MECD's or NExT-QA's file")
    add(
        "--model",
        metavar="DIR|NAME",
        help=(
            f"for carve, twin (from the pixels), {RANKER} (the default); for epic-ar, also "
            "previous-event, best-position "
            "or a language model; for mecd, text (the default), words, position, never, always "
            f"or last-two; for questions, {ANSWERER}"
        ),
    )
    add("--predictions", metavar="FILE", help="another model's, to score in its place")
    add(
        "--out",
        metavar="FILE",
        help="write the predictions: .csv or .parquet for events, the official .json for questions",
    )
    add_device(parser)
    carve = parser.add_argument_group("carve, which also takes --limit, in videos")
    carve.add_argument("--split", choices=["train", "validation", "test"], help="default: test")
    add_view(carve, "as the checkpoint was trained, or ")
    add_workers(carve)
    epic = parser.add_argument_group(
        "epic-ar, which also takes --split, --limit, --server and --videos"
    )
    add_inputs(epic)
    epic.add_argument("--shots", metavar="N", type=int, help="examples for a language model")
    parser.add_argument_group("mecd").add_argument(
        "--folds", metavar="N", type=int, help="refit the weights, and cross-validate by video"
    )
    questions = parser.add_argument_group("nextqa and causal-vidqa")
    add = questions.add_argument
    add_answering(questions)
    add("--videos", metavar="DIR", help="the videos themselves, named by their ids")
    add("--features", metavar="DIR|FILE", help=FEATURES)
    add("--blind", action="store_true", default=None, help="show the model no video")
    add("--ids", metavar="FILE", help="only these videos, one id a line")
    add("--limit", metavar="N", type=int, help="only the first questions")


def run(options: Namespace) -> butfor.Evaluation:
    return butfor.evaluate(**given(options), progress=True)
