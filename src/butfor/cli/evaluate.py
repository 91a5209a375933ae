"""``butfor evaluate``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import RANKER, add_device, add_view, given

SUMMARY = "score a model on a benchmark, beside rules that learn nothing"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("benchmark", choices=["carve"])
    add("data", metavar="DATA", help="the dataset's folder")
    add("--model", metavar="DIR|NAME", help=f"{RANKER}; default: contact-walk")
    add("--predictions", metavar="FILE", help="another model's: video_id, target, candidate, score")
    add("--split", choices=["train", "validation", "test"], help="default: test")
    add_view(parser, "as the checkpoint was trained, or ")
    add("--out", metavar="FILE", help="write the model's predictions, as .csv or .parquet")
    add_device(parser)


def run(options: Namespace) -> butfor.Evaluation:
    return butfor.evaluate(**given(options), progress=True)
