"""``butfor reproduce``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_training, add_workers, given

SUMMARY = "train and score all that a paper's tables need, or resume"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["carve"], help="Tables 1 and 2 of 'Finding the Trigger'")
    add("--data", metavar="DIR", required=True, help="a dataset from `butfor build carve`")
    add_training(parser)
    add("--pixel-subset", choices=["1k", "5k", "all"], help="the videos for a backbone's rows")
    add("--seeds", metavar="N", type=int, help="runs of the full CERN, to show chance (default: 1)")
    add("--only", metavar="TEXT", action="append", help="just the runs with this in their names")
    add_workers(parser, "one a core, or one a GPU")


def run(options: Namespace) -> butfor.Reproduction:
    return butfor.reproduce(**given(options), progress=True)
