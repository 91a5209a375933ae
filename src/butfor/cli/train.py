"""``butfor train``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import butfor
from butfor.cli.options import FEATURES, add_inputs, add_training, add_view, add_visual, given

SUMMARY = "train a network, or resume training it"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help=(
            "ripple (the strongest on carve), echo (on epic-ar), cern, node, lstm, bilstm or "
            "transformer, which guess "
            "triggers; text, the ranker for logs; oracle, for `build epic-ar`; hga, comem or "
            "bert, which answer "
            "questions; or intention, a student for "
            "`build cake`"
        ),
    )
    add(
        "--data",
        metavar="DIR",
        required=True,
        nargs="+",
        action="extend",
        help=(
            "a dataset from `butfor build`; for oracle, annotations; for questions, one or "
            "more, and also NExT-QA's CSV "
            "or Causal-VidQA's folder"
        ),
    )
    add_training(parser)
    add_view(parser)
    add("--layers", metavar="N", type=int, help="of cern, the LSTMs or the transformer")
    add(
        "--without",
        metavar="PART",
        action="append",
        help=(
            "timestamps; one of cern's: temporal, semantic, penalty, message-skip, layer-skip; or "
            "likeness, for hga and comem"
        ),
    )
    add("--finetune", action="store_true", default=None, help="train the backbone too")
    add("--base", metavar="NAME", help="the T5 that intention starts from (default: flan-t5-base)")
    epic = parser.add_argument_group("epic-ar and oracle")
    add_inputs(epic)
    add_visual(epic)
    epic.add_argument(
        "--masking", metavar="X", type=float, help="of the events that an oracle sees"
    )
    add = parser.add_argument_group("hga, comem and bert").add_argument
    add("--captions", metavar="FILE", help="the videos in words; a generated set has its own")
    add("--features", metavar="DIR|FILE", help=FEATURES)
    add("--fraction", metavar="X", type=float, help="the share of the questions to use")
    add("--encoder", metavar="NAME|DIR", help="a BERT, or a bert checkpoint (default: MiniLM)")
    add("--blanking", metavar="X", type=float, help="the share of questions hidden in training")
    add("--joint", action="store_true", default=None, help="encode question and option together")


def run(options: Namespace) -> butfor.Checkpoint | butfor.TextWeights:
    return butfor.train(**given(options), progress=True)
