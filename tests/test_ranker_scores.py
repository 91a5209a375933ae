"""The rules, the metrics and the predictions file."""

import numpy as np
import pandas as pd
import pytest
from timelines import case_of, random_case

from butfor import InputError
from butfor.core.scores import Tally
from butfor.rankers.metrics import tally
from butfor.rankers.predictions import read_predictions, write_predictions
from butfor.rankers.rules import rules

# d only ever meets the wall, and so has no path to the target, c's entry into the goal.
CHAIN = case_of([("d", "wall"), ("a", "wall"), ("a", "b"), ("b", "c"), ("c", "goal")], {5: {3, 4}})


@pytest.mark.parametrize(
    ("rule", "spare_main", "picks"),
    [
        ("first-collision", False, [1]),
        ("first-meeting", False, [3]),
        ("contact-walk", False, [4, 3]),
        ("contact-walk", True, [3]),
    ],
)
def test_rules(rule, spare_main, picks):
    (scores,) = rules(spare_main)[rule]([CHAIN])[0]
    assert [place + 1 for place in np.argsort(-scores) if scores[place]] == picks


@pytest.mark.parametrize(
    ("scores", "expected"),
    [  # hit, pair, exact, F1, average precision
        ([0, 0, 0.9, 0.6], [1, 1 / 2, 1, 1, 1]),
        ([0, 0, 0.4, 0.3], [1, 1 / 2, 0, 2 / 3, 1]),
        ([0.9, 0, 0.8, 0.1], [0, 0, 0, 2 / 4, (1 / 2 + 2 / 3) / 2]),
        ([1, 1, 1, 1], [1 / 2, 1 / 4, 0, 4 / 6, 1 / 2]),
        ([0.2, 0, 0.2, 0], [1 / 2, 1 / 4, 0, 0, 1 / 4]),
        ([0, 0, 0, 0], [0, 0, 0, 0, 0]),
    ],
)
def test_metrics(scores, expected):
    assert list(tally([CHAIN], [np.array([[*scores, 0]])]).metrics.values()) == pytest.approx(
        expected
    )


def test_intervals_are_over_videos():
    right = np.arange(400) % 2
    one, many = (Tally(("m",), np.c_[right * n, np.full(400, n)][:, None]) for n in (1, 50))
    assert one.intervals()["m"] == pytest.approx([0.5 - 1.96 / 40, 0.5 + 1.96 / 40], abs=0.006)
    assert many.intervals() == one.intervals()  # fifty like answers a video tell no more than one
    assert many.intervals(less=one)["m"] == [0, 0]


@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_predictions_round_trip(name, tmp_path):
    cases = [random_case(seed) for seed in range(9)]
    scores = rules(False)["random"](cases)
    write_predictions(tmp_path / name, cases, scores)
    found, notes = read_predictions(tmp_path / name, cases)
    assert not notes
    assert all(map(np.array_equal, found, scores))


@pytest.mark.parametrize(
    "text",
    [
        "video_id,target,candidate,score\n0,5,3,0.75\n0,5,1,0.25\n",
        "My model\n\nScore;Video ID;Trigger;Target\n0,25;0;1;5\n\n0,75;0;3;5\n",
        ",video,target,candidate,probability\n0,0.0,5,3,75%\n1,0,5,1,25%\n2,0,5,1,25%\n",
    ],
)
def test_predictions_as_people_save_them(text, tmp_path):
    (tmp_path / "p.csv").write_text(text, "utf-16")
    assert read_predictions(tmp_path / "p.csv", [CHAIN])[0][0].tolist() == [[0.25, 0, 0.75, 0, 0]]


def test_what_does_not_match_is_counted(tmp_path):
    rows = {"video_id": [0, 0, 7], "target": [5, 4, 5], "candidate": 3, "score": 1}
    pd.DataFrame(rows).to_parquet(tmp_path / "p.parquet")
    cases = [CHAIN, case_of([("a", "b"), ("b", "c")], {2: {1}}, id=1)]
    scores, notes = read_predictions(tmp_path / "p.parquet", cases)
    assert notes[0].startswith("2 rows")
    assert notes[1].startswith("1 of 2 targets")
    assert tally(cases, scores).metrics["hit_at_1"] == 0.5


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("0,5,3,2.5", "from 0 to 1"),
        ("0,5,5,1", "before its target"),
        ("0,4,0,1", "count from 1"),
        ("0,5,1.5,1", "whole numbers"),
        ("0,5,,1", "blank"),
        ("0,5,3,high", "not a number"),
        ("0,5,3,1\n0,5,3,0", "another score"),
        ("3,5,3,1", "no row"),
    ],
)
def test_bad_predictions(rows, problem, tmp_path):
    (tmp_path / "p.csv").write_text(f"video_id,target,candidate,score\n{rows}\n")
    with pytest.raises(InputError, match=problem):
        read_predictions(tmp_path / "p.csv", [CHAIN])
