"""``butfor why``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import RANKER, TARGET, add_input, add_log, add_report, given

SUMMARY = "explain why something happened, or why it did not"


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser)
    add_log(parser)
    add_report(parser)
    parser.add_argument(
        "--target", metavar="T", help=f"{TARGET}; by default the last notable event"
    )
    parser.add_argument(
        "--method",
        metavar="M",
        help=(
            f"guess, and replay nothing, with {RANKER}; for a log, text (the default), words, "
            "position or previous-event"
        ),
    )


def run(options: Namespace) -> butfor.Explanation:
    return butfor.why(**given(options))
