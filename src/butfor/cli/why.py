"""``butfor why``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

import butfor
from butfor.cli.options import RANKER, TARGET, add_input, add_log, add_report, add_workers, given
from butfor.core.errors import InputError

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
    folder = parser.add_argument_group("where INPUT is a folder of videos")
    folder.add_argument("--out", metavar="DIR", help="a new folder for the table, or one to resume")
    add_workers(folder)


def run(options: Namespace) -> butfor.Explanation | butfor.Answers:
    chosen = given(options)
    source = chosen.pop("source")
    if Path(source).is_dir():
        if "report" in chosen or "out" not in chosen:
            raise InputError(f"{source}: is a folder, so it needs --out DIR, and takes no --report")
        return butfor.why_folder(source, **chosen, progress=True)
    if stray := sorted(chosen.keys() & {"out", "workers", "ray"}):
        raise InputError(
            f"{source}: is not a folder, and --{stray[0]} is for a folder of videos; --report "
            "writes a page"
        )
    return butfor.why(source, **chosen)
