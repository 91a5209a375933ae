"""``butfor demo``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_report

SUMMARY = "a complete example, with no files or downloads needed"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE.mp4", help="keep the video that is drawn")
    add_report(parser)


def run(options: Namespace) -> butfor.Explanation:
    return butfor.demo(options.out, options.report)
