"""Score the clips of Gerstenberg et al.: python benchmarks/balls.py FOLDER"""

import csv
import sys
from itertools import groupby
from pathlib import Path

from scoring import ask, is_right, report

import butfor

GATE = {"gate": (0, 200, 20, 400)}


def score(folder):
    with (folder / "truth.csv").open() as file:
        truth = list(csv.DictReader(file))
    rows = []
    for name, group in groupby(truth, lambda row: row["clip"]):
        clip, questions = butfor.Clip(folder / name, GATE), list(group)
        happened = next(row["enters_gate"] == "1" for row in questions if not row["without"])
        for row in questions:
            without = row["without"].split("+") if row["without"] else []
            probability, reason = ask(clip, f"{row['subject']} enters gate", without)
            rows.append(
                {
                    "clip": name,
                    "without": without,
                    "truth": row["enters_gate"] == "1",
                    "happened": happened,
                    "probability": probability,
                    "reason": reason,
                }
            )
    return rows


if __name__ == "__main__":
    results = score(Path(sys.argv[1]))
    for result in results:
        if not is_right(result) or abs(result["probability"] - result["truth"]) > 0.1:
            print(result)
    report(results)
