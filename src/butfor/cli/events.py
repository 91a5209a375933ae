"""``butfor events``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_input

SUMMARY = "list the objects and what happens to them"


def add_arguments(parser: ArgumentParser) -> None:
    add_input(parser)


def run(options: Namespace) -> butfor.Happenings:
    return butfor.events(options.input, zones=options.zone, fps=options.fps)
