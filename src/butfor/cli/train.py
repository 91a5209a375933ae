"""``butfor train``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import add_training, add_view, given

SUMMARY = "train a network, or resume training it"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help=(
            "ripple (the strongest), cern, node, lstm, bilstm or transformer, which guess "
            "triggers; or intention, a student for `build cake`"
        ),
    )
    add(
        "--data",
        metavar="DIR",
        required=True,
        nargs="+",
        action="extend",
        help="a dataset from `butfor build`; for intention, one or more teachers' questions",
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
    add("--finetune", action="store_true", default=None, help="train the backbone too")
    add("--base", metavar="NAME", help="the T5 that intention starts from (default: flan-t5-base)")


def run(options: Namespace) -> butfor.Checkpoint:
    return butfor.train(**given(options), progress=True)
