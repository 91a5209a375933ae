"""``butfor why``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import RANKER, TARGET, add_input

SUMMARY = "explain why something happened, or why it did not"


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "--target", metavar="T", help=f"{TARGET}; by default the last notable event"
    )
    parser.add_argument("--method", metavar="M", help=f"guess, and replay nothing, with {RANKER}")


def run(options: Namespace) -> butfor.Explanation:
    return butfor.why(
        options.input, options.target, zones=options.zone, fps=options.fps, method=options.method
    )
