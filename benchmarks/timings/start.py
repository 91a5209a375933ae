"""Starting up, and the demo."""

import sys

from timing import BUTFOR

import butfor
from timings.baselines import decoding
from timings.cases import Bare, Case, Process, Use
from timings.inputs import kept


@kept("demo.mp4")
def demo_clip(path):
    butfor.demo(path)


CASES = [
    Case(
        "start-up",
        (1,),
        "`--help`",
        lambda _: Process(BUTFOR, "--help"),
        lambda _: Process(sys.executable, "-c", "import argparse"),
        "Python importing argparse",
    ),
    Case(
        "demo",
        (1,),
        "its own clip, which it also draws",
        lambda _: Use("demo"),
        lambda _: Bare(decoding, demo_clip()),
        "decoding that clip",
    ),
]
