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
    add_view,
    given,
)

SUMMARY = "score a model on a benchmark, beside rules that learn nothing"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", choices=["carve", "nextqa", "causal-vidqa"])
    add("data", metavar="DATA", help="the dataset's folder, or NExT-QA's CSV file")
    add(
        "--model",
        metavar="DIR|NAME",
        help=f"for carve, {RANKER} (the default); for questions, {ANSWERER}",
    )
    add("--predictions", metavar="FILE", help="another model's, to score in its place")
    add(
        "--out",
        metavar="FILE",
        help="write the predictions: .csv or .parquet for carve, the official .json for questions",
    )
    add_device(parser)
    carve = parser.add_argument_group("carve")
    carve.add_argument("--split", choices=["train", "validation", "test"], help="default: test")
    add_view(carve, "as the checkpoint was trained, or ")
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
