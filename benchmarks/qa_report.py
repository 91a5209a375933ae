"""Answerers on NExT-QA's 470 report videos, each with its paired lead over the first.

    python benchmarks/qa_report.py NEXTQA_FOLDER [--causal] [--tuning] MODEL...

A model is as for `butfor evaluate`, or `default`. `blind:MODEL` is shown no video, and
`knowing:MODEL` is the default answerer with that model's knowledge.
"""

import argparse

from qa_split import causal, split

from butfor.core.scores import text_table
from butfor.datasets.quizzes.nextqa import COLUMNS
from butfor.datasets.quizzes.scoring import answer_all
from butfor.videoqa.choice import Choice
from butfor.videoqa.quizzes import Footage

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("models", nargs="+")
parser.add_argument("--causal", action="store_true", help="leave the other questions out")
parser.add_argument("--tuning", action="store_true", help="the other 100 videos")
options = parser.parse_args()
quizzes, footage = split(options.folder, options.tuning)
quizzes = causal(quizzes) if options.causal else quizzes
names = ["causal", "why", "how", *([] if options.causal else ["all", "diff"])]
rows, first = [], None
for given in options.models:
    how, _, model = given.rpartition(":")
    if how == "knowing":
        choice = Choice.of(knowledge=model)
    else:
        choice = Choice.of(None if model == "default" else model)
    scores = answer_all(choice.answerer, quizzes, Footage() if how == "blind" else footage)
    tally = COLUMNS.tally(quizzes, scores)
    first = first or tally
    figures = (f"{100 * tally.metrics[name]:.1f}" for name in names[1:])
    rows.append([given, tally.cell("causal"), *figures, tally.cell("causal", first)])
print(f"{len(quizzes):,} questions")
print(text_table(["model", *names, "causal, less the first"], rows))
