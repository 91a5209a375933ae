"""The text ranker on MECD, cross-validated by video: its lead over position, and its calibration.

python benchmarks/mecd_calibration.py train.json
"""

import sys
from pathlib import Path

import numpy as np

from butfor.datasets import mecd

names, cases = mecd.read_mecd(Path(sys.argv[1]))
scores = {m: mecd.cross_validated(m, names, cases, 5, None) for m in ("position", "words", "text")}
tallies = {model: mecd.tally(cases, values) for model, values in scores.items()}
truth = np.concatenate([case.truth[0, :-1] for case in cases])
for model, tally in tallies.items():
    said = np.concatenate([values[0, :-1] for values in scores[model]])
    lead, brier = tally.cell("accuracy", tallies["position"]), np.square(said - truth).mean()
    print(f"{model}: accuracy {tally.cell('accuracy')}, lead {lead}, Brier score {brier:.3f}")
    for fifth in np.unique(fifths := (5 * said).astype(int)):
        some = fifths == fifth
        print(f"  {some.sum()} say {said[some].mean():.0%}; {truth[some].mean():.0%} are causes")
