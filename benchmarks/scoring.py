"""Scores for yes-or-no answers that come with a probability."""

import math
from itertools import pairwise

import butfor

BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0001)


def share(right, total):
    """A share with its 95% Wilson interval."""
    z, p = 1.96, right / total
    middle = (p + z * z / (2 * total)) / (1 + z * z / total)
    half = z * math.sqrt(p * (1 - p) / total + (z / (2 * total)) ** 2) / (1 + z * z / total)
    return f"{right}/{total} = {p:.1%} ({middle - half:.1%} to {middle + half:.1%})"


def is_right(row):
    """A row has `truth`, `happened`, `without` and `probability`. "Cannot tell" counts as wrong."""
    return row["probability"] is not None and (row["probability"] >= 0.5) == row["truth"]


def is_confidently_wrong(row):
    return row["probability"] is not None and abs(row["probability"] - row["truth"]) > 0.9


def report(rows):
    removals = [row for row in rows if row["without"]]
    for title, part in (("all rows", rows), ("removals only", removals)):
        print(f"{title}: {share(sum(map(is_right, part)), len(part))}")
        print("  baseline, never:", share(sum(not row["truth"] for row in part), len(part)))
        same = sum(row["truth"] == row["happened"] for row in part)
        print("  baseline, as in the clip:", share(same, len(part)))
    flips = [row for row in removals if row["truth"] != row["happened"]]
    print("removals that change the outcome:", share(sum(map(is_right, flips)), len(flips)))
    print("cannot tell:", sum(row["probability"] is None for row in rows))
    print("wrong with a probability beyond 0.9 or below 0.1:", sum(map(is_confidently_wrong, rows)))
    print("\n| probability | removals | mean | came true |\n|---|---|---|---|")
    for low, high in pairwise(BANDS):
        band = [
            r for r in removals if r["probability"] is not None and low <= r["probability"] < high
        ]
        if band:
            mean = sum(row["probability"] for row in band) / len(band)
            true = sum(row["truth"] for row in band) / len(band)
            print(f"| {low:g} to {min(high, 1):g} | {len(band)} | {mean:.2f} | {true:.2f} |")


def ask(clip, target, without):
    """The probability that `target` happens without those objects, and why there is none."""
    try:
        if without:
            answer = butfor.what_if(clip, without, target)
            return answer.probability, answer.reason
        answer = butfor.why(clip, target)
    except butfor.InputError as error:
        return None, str(error)
    return None if answer.target.happened is None else float(answer.target.happened), answer.reason
