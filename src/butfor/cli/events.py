"""``butfor events``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_input, add_log, add_report, given

SUMMARY = "list the objects and what happens to them"


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser)
    add_log(parser)
    add_report(parser)
    parser.add_argument(
        "--out", metavar="FILE", help="write the events as a log: .csv, .json or .vtt"
    )
    parser.add_argument(
        "--tracks",
        metavar="FILE.csv",
        help="write positions and velocities, to correct and read back",
    )


def run(options: Namespace) -> butfor.Happenings:
    return butfor.events(**given(options))
