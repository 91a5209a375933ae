"""``butfor what-if``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import TARGET, add_input, given

SUMMARY = "replay without some objects"


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "--without",
        metavar="OBJ",
        nargs="+",
        action="extend",
        required=True,
        help=(
            "an object to take away, in words (green, 'small red cube') or as X,Y@TIME; repeatable"
        ),
    )
    parser.add_argument(
        "--video", metavar="FILE", help="for corrected tracks, the video that they are of"
    )
    parser.add_argument("--target", metavar="T", help=TARGET)
    parser.add_argument(
        "--out", metavar="FILE", help="write the replay beside the clip: .mp4 or .gif"
    )


def run(options: Namespace) -> butfor.WhatIf:
    return butfor.what_if(**given(options))
