"""``butfor train``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_training, add_view, given

SUMMARY = "train a network that guesses triggers, or resume training it"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="ripple (the strongest), cern, node, lstm, bilstm or transformer",
    )
    add_training(parser)
    add_view(parser)
    add("--layers", metavar="N", type=int, help="of cern, the LSTMs or the transformer")
    add(
        "--without",
        metavar="PART",
        action="append",
        help="timestamps, or one of cern's: temporal, semantic, penalty, message-skip, layer-skip",
    )
    add("--finetune", action="store_true", help="train the backbone too")


def run(options: Namespace) -> butfor.Checkpoint:
    return butfor.train(**given(options), progress=True)
