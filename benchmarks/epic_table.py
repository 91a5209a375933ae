"""Rankers on EpicKitchen-AR's test split, each with its paired lead over the first.

python benchmarks/epic_table.py DATASET CHECKPOINT...
"""

import sys

import butfor
from butfor.core.scores import text_table

scored = [butfor.evaluate("epic-ar", sys.argv[1], model) for model in sys.argv[2:]]
tallies = {each.model: each.tally for each in scored} | scored[0].baseline_tallies
rows = [
    [name, t.cell("accuracy"), t.cell("accuracy", scored[0].tally)] for name, t in tallies.items()
]
print(f"{scored[0].n:,} pairs\n" + text_table(["model", "accuracy", "less the first"], rows))
