"""Two oracles on videos that neither saw: their accuracy beside baselines, their agreement on the
trigger, and the speed of labelling.

    python benchmarks/epic_oracle.py TRAINING.csv VALIDATION.csv ORACLE OTHER_ORACLE
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from timing import timed

from butfor.core.scores import Tally, text_table
from butfor.datasets.epic.labels import NONE, UNFORESEEN, triggers_of
from butfor.datasets.epic.oracles import seer_of
from butfor.datasets.epic.sequences import PAST, TOP, Sequences, foresees
from butfor.files.epic import read_segments

training, sequences = (Sequences.of(read_segments(Path(name))) for name in sys.argv[1:3])
oracles = [seer_of(name, sequences, None).oracle for name in sys.argv[3:5]]
actions = [event[4:6] for event in training.events]
following = defaultdict(Counter)
for at in np.flatnonzero(training.places):
    following[actions[at - 1]][actions[at]] += 1
common = [action for action, _ in Counter(actions).most_common(TOP)]


def bigram(pasts):
    seen = (following[sequences.events[row][4:6]].most_common(TOP) for row in pasts.rows[:, -1])
    return np.array([list(dict.fromkeys([*dict(each), *common]))[:TOP] for each in seen])


def cell(targets, hits, counted):
    _, videos = np.unique([sequences.events[at].video for at in targets], return_inverse=True)
    sums = np.stack([np.bincount(videos, each) for each in (hits & counted, counted)], 1)
    return Tally(("share",), sums[:, None]).cell("share")


def one_call_a_mask(oracle, targets):
    """It too stops at the first flip."""
    for target in targets[:, None]:
        pasts = sequences.pasts(target)
        found = NONE if foresees(oracle, pasts, target)[0] else UNFORESEEN
        for place in range(PAST if found == NONE else 0):
            pasts.masked[0] = np.arange(PAST) == place
            if not foresees(oracle, pasts, target)[0]:
                found = place
                break
        yield found


targets, rows = np.flatnonzero(sequences.places), []
_, classes = np.unique([sequences.events[at][4:6] for at in targets], axis=0, return_inverse=True)
models = {"frequency": lambda pasts: np.array([common] * len(pasts)), "bigram": bigram}
for name, model in (models | dict(zip(sys.argv[3:5], oracles, strict=True))).items():
    hits = foresees(model, sequences.pasts(targets), targets)
    recall = (np.bincount(classes, hits) / np.bincount(classes)).mean()
    rows.append([name, cell(targets, hits, np.ones_like(hits)), f"{100 * recall:.1f}"])
print(f"{len(targets):,} actions\n" + text_table(["", "top-5 accuracy", "mean top-5 recall"], rows))

targets = np.flatnonzero(sequences.places >= PAST)
(seconds, one), (_, other) = (
    timed(lambda o=o: triggers_of(o, sequences, targets), 1) for o in oracles
)
both = (one >= 0) & (other >= 0)
shares = [np.bincount(each[both], minlength=PAST) / both.sum() for each in (one, other)]
print(f"{(one >= 0).sum():,} and {(other >= 0).sum():,} of {len(targets):,} targets get a trigger;")
print(f"on the {both.sum():,} in both, they agree for {cell(targets, one == other, both)},")
print(f"and by chance would for {100 * shares[0] @ shares[1]:.1f}")
some = np.arange(0, len(targets), 8)
slow, found = timed(lambda: list(one_call_a_mask(oracles[0], targets[some])), 1)
ratio = slow / len(some) / (seconds / len(targets))
print(f"labelling takes {seconds:.1f} s, {ratio:.1f} times as fast as one call a mask,")
print(f"and gives the same for {(found == one[some]).mean():.1%}")
