"""The claims of the paper's Appendix C: python benchmarks/carve_errors.py DATASET TABLES OUT.png

TABLES is the folder of `butfor reproduce carve`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import butfor
from butfor.core.scores import Tally, text_table
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.build import episode_of
from butfor.physics.drawing import draw
from butfor.rankers.choice import Choice

PAPERS = ("lstm", "transformer", "cern")
LATE = 2.0  # seconds, from which a trigger is not at the video's beginning
CROWD = 5  # other events that start during a trigger
SIDE = 250  # pixels
MEASURES = (
    "wrong picks that are too early",
    "hit_at_1, an early trigger",
    "hit_at_1, only late ones",
    "found, 0 or 1 at once",
    f"found, {CROWD} or more",
)


def crowds(case):
    """(targets, events) how many other candidates start while each one lasts."""
    starts, ends = case.times.T
    during = (
        (starts >= starts[:, None]) & (starts < ends[:, None]) & ~np.eye(len(starts), dtype=bool)
    )
    return case.candidates.astype(int) @ during.T


def sums(case, scores):
    truth, top = case.truth, scores.argmax(1)
    right, first = truth[np.arange(len(top)), top], truth.argmax(1)
    late, crowd = case.times[first, 0] >= LATE, crowds(case)
    # A trigger is found if it is among as many top picks as the target has triggers.
    found = (-scores).argsort(1).argsort(1) < truth.sum(1, keepdims=True)
    shares = [(top < first, ~right), (right, ~late), (right, late)]
    shares += [(found, truth & (crowd <= 1)), (found, truth & (crowd >= CROWD))]
    return [((part & whole).sum(), whole.sum()) for part, whole in shares]


def panel(frames, record, case, place, title):
    event = case.events[place]
    frame = frames[min(round(30 * event.start), len(frames) - 1)].copy()
    for name in {event.main, event.partner} & {*case.objects}:
        at = record.centres[record.step_near(event.start), case.objects.index(name)] * SIDE / 50
        cv2.circle(frame, (round(at.real), round(at.imag)), 22, (213, 94, 0), 2, cv2.LINE_AA)
    caption = np.full((62, SIDE, 3), 255, np.uint8)
    verb = event.text.removeprefix(event.main).strip()
    for line, words in enumerate((f"{title}: {event.start:.2f} s", event.main, verb)):
        cv2.putText(
            caption,
            words,
            (4, 16 + 17 * line),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.42,
            (0, 0, 0),
            1,
            cv2.LINE_AA,
        )
    return np.pad(np.vstack([caption, frame]), ((0, 6), (3, 3), (0, 0)), constant_values=255)


def picture(carve, case, row, picks):
    scene = carve.scene(case.id)
    record = episode_of(scene).record
    frames = list(draw(scene, record, 30, SIDE))
    places = {"target": case.targets[row], "true trigger": case.truth[row].argmax()} | picks
    return np.hstack([panel(frames, record, case, place, title) for title, place in places.items()])


if __name__ == "__main__":
    carve, tables = butfor.load_dataset(sys.argv[1]), Path(sys.argv[2])
    cases = Benchmark(carve, "paper").cases("test")
    named = {"random": "random"} | {model: tables / f"{model}-all" for model in (*PAPERS, "ripple")}
    scores = {model: Choice.of(name).ranker(False)(cases) for model, name in named.items()}
    tallies = {
        model: Tally(MEASURES, np.array(list(map(sums, cases, each))))
        for model, each in scores.items()
    }
    print(
        text_table(["model", *MEASURES], [[m, *map(t.cell, MEASURES)] for m, t in tallies.items()])
    )

    kinds = {"only CERN is right": [], "only CERN is wrong": [], "all are wrong in a crowd": []}
    for index, case in enumerate(cases):
        crowd = crowds(case)
        for row, truth in enumerate(case.truth):
            picks = {model: scores[model][index][row].argmax() for model in PAPERS}
            right = truth[list(picks.values())].tolist()
            crowded = not any(right) and crowd[row, truth.argmax()] >= CROWD
            for kind, holds in zip(
                kinds, (right == [0, 0, 1], right == [1, 1, 0], crowded), strict=True
            ):
                kinds[kind] += [(case, row, picks)] * bool(holds)
    rows = []
    for kind, found in kinds.items():
        first = next(each for each in found if each[0].truth[each[1]].sum() == 1)
        print(
            f"{kind}: {len(found):,} targets; the first with one trigger is in video {first[0].id}"
        )
        rows.append(picture(carve, *first))
    cv2.imwrite(sys.argv[3], np.vstack(rows)[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9])
