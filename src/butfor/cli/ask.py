"""``butfor ask``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import ANSWERER, add_answering, add_device, add_report, given

SUMMARY = "answer a question in words about any video, from captions of its frames"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO")
    add("question", metavar="QUESTION", help='in English, such as "why does the dog jump?"')
    add(
        "--option",
        dest="options",
        metavar="TEXT",
        action="append",
        help="a possible answer; give two or more, or none for an answer in the model's own words",
    )
    add("--model", metavar="NAME|DIR", help=ANSWERER)
    add_answering(parser)
    add_device(parser)
    add_report(parser)


def run(options: Namespace) -> butfor.Answer:
    return butfor.ask(**given(options))
