"""Reading the benchmarks of questions, and scoring predictions."""

import json

import numpy as np
import pytest

import butfor
from butfor.cli.main import main
from butfor.datasets.quizzes.causal_vidqa import PARTS, read_causal_vidqa
from butfor.datasets.quizzes.nextqa import read_nextqa
from butfor.videoqa import choice

HEADER = "video,frame_count,question,answer,qid,type,a0,a1,a2\n"
TABLE = HEADER + (
    "11,9,why does he run,0,0,CW,to catch the bus,none,NA\n"
    "11,9,how does he run,1,1,CH,slowly,fast,on his hands\n"
    "12,9,what comes next,2,0,TP,a,b,c\n"
    "12,9,where is it,-1,1,DL,here,there,caf\u00e9\n"
)


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    """The baselines that need one are tested with the answerers."""
    monkeypatch.setattr("butfor.api.quizzes.RULES", choice.RULES[:2])


def saved(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def test_the_official_figures(data):
    folder = data / "nextqa"
    scored = butfor.evaluate(
        "nextqa", folder / "val.csv", predictions=folder / "hga_val_predictions.json"
    )
    official = {"causal": 46.26, "temporal": 50.74, "descriptive": 59.33, "all": 49.74}
    assert {name: round(100 * scored.metrics[name], 2) for name in official} == official
    assert (scored.metrics["why"], scored.metrics["how"]) == (904 / 1924, 302 / 683)
    assert scored.n == 4996


def test_columns_baselines_and_a_withheld_answer(tmp_path):
    table = saved(tmp_path / "q.csv", TABLE)
    guesses = saved(tmp_path / "p.json", {"11_0": 0, "11_1": -1, "12_0": 2, "12_1": 0})
    scored = butfor.evaluate("nextqa", table, predictions=guesses)
    expected = {"causal": 0.5, "why": 1, "how": 0, "temporal": 1, "all": 2 / 3, "diff": -1 / 6}
    assert (scored.n, scored.metrics) == (3, pytest.approx(expected))
    assert scored.baselines["chance"]["all"] == pytest.approx(1 / 3)
    assert scored.baselines["longest-option"]["all"] == pytest.approx((1 + 0 + 1 / 3) / 3)
    assert scored.to_dict()["baseline_intervals"]["chance"]["temporal"] == pytest.approx(
        [1 / 3] * 2
    )
    assert "mean little with only 2" in scored.notes[-1]
    assert "1 answers are withheld" in scored.notes[0]


def test_predictions_come_back_as_written(tmp_path, capsys):
    table, out = saved(tmp_path / "q.csv", TABLE), tmp_path / "out.json"
    command = ["evaluate", "nextqa", str(table), "--limit", "2", "--json"]
    assert main([*command, "--model", "longest-option", "--out", str(out)]) == 0
    first = json.loads(capsys.readouterr().out)
    assert json.loads(out.read_text()) == {
        "11_0": {"prediction": 0, "answer": 0},
        "11_1": {"prediction": 2, "answer": 1},
    }
    again = butfor.evaluate("nextqa", table, predictions=out)
    assert again.metrics == first["metrics"]
    assert "2 questions have no prediction" in again.notes[0]
    assert main([*command, "--model", "chance", "--out", str(out)]) == 2


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").encode("cp1252"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: ("My questions\n\n" + text.replace(HEADER, HEADER.upper())).encode(
            "utf-8-sig"
        ),
        lambda text: text.replace("\n", "\r\n,,,\r\n").replace("CW", " cw").encode(),
        lambda text: text.replace("11,9", "11.0,9").replace("run,1,1", "run,1.00,1.0").encode(),
        lambda text: text.replace("run,1,1", "run,fast,1").replace("it,-1", "it,").encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, resave):
    (tmp_path / "other.csv").write_bytes(resave(TABLE))
    assert read_nextqa(tmp_path / "other.csv") == read_nextqa(saved(tmp_path / "q.csv", TABLE))


@pytest.mark.parametrize(
    ("table", "guesses", "words"),
    [
        (TABLE.replace("run,1,1", "run,3,1"), {}, "line 3: the answer '3' is not from 0 to 2"),
        (TABLE.replace("run,1,1", "run,1,0"), {}, "line 3: question 11_0 comes twice"),
        (TABLE.replace("a,b,c", "a,,").replace("next,2", "next,0"), {}, "line 4: .* 2 to 10"),
        (TABLE.replace("question", "text"), {}, "needs the columns video, question"),
        (TABLE, {"13_0": 1}, "has none of the questions"),
        (TABLE, [1], "has none of the questions"),
        (TABLE, {"11_0": {"prediction": "A"}}, "prediction for 11_0 is not from -1 to 2"),
        (TABLE, {"11_0": {"prediction": 1, "answer": 1}}, "another version"),
    ],
)
def test_bad_tables_and_predictions(tmp_path, table, guesses, words):
    table, guesses = saved(tmp_path / "q.csv", table), saved(tmp_path / "p.json", guesses)
    with pytest.raises(butfor.InputError, match=words):
        butfor.evaluate("nextqa", table, predictions=guesses)


def test_an_option_of_another_benchmark(tmp_path):
    with pytest.raises(butfor.InputError, match="nextqa has no option split"):
        butfor.evaluate("nextqa", saved(tmp_path / "q.csv", TABLE), split="test")


def causal_vidqa(folder, answers):
    for number, row in enumerate(answers.tolist()):
        texts, indices = {}, {}
        for (topic, part), answer in zip(PARTS.values(), row, strict=True):
            texts.setdefault(topic, {"question": "Why is [person_1] here?"})[part] = list("abcde")
            indices.setdefault(topic, {})[part] = answer
        (video := folder / f"clip_{number:03}").mkdir(parents=True)
        saved(video / "text.json", texts), saved(video / "answer.json", indices)
    return folder


def test_table_3(tmp_path):
    chance = np.random.default_rng(0)
    answers, guesses = chance.integers(2, size=(2, 40, 6))
    answers[30:] = -1
    folder = causal_vidqa(tmp_path / "qa", answers)
    entries = {f"clip_{v:03}_{k}": {"prediction": int(g)} for (v, k), g in np.ndenumerate(guesses)}
    scored = butfor.evaluate(
        "causal-vidqa", folder, predictions=saved(tmp_path / "p.json", entries)
    )
    right = (answers == guesses)[:30]
    d, e, p, c = *right[:, :2].mean(0), right[:, 2:4].all(1).mean(), right[:, 4:].all(1).mean()
    more = {"predictive": p, "counterfactual": c, "causal": (e + p + c) / 3}
    expected = dict(zip(PARTS, right.mean(0), strict=True)) | more | {"all": (d + e + p + c) / 4}
    assert scored.metrics == pytest.approx(expected)
    random = scored.baselines["chance"]
    assert [round(100 * random[name], 2) for name in ("predictive", "causal", "all")] == [
        4,
        9.33,
        12,
    ]
    assert read_causal_vidqa(folder)[0].question == "Why is person 1 here?"
    ids = saved(tmp_path / "ids.txt", "clip_001\nclip_002\n")
    assert butfor.evaluate("causal-vidqa", folder, "chance", ids=ids).n == 12
    assert butfor.evaluate("causal-vidqa", folder, "chance", limit=7).n == 12


def test_a_split_with_no_answers_gives_predictions_alone(tmp_path):
    folder, out = causal_vidqa(tmp_path / "qa", np.full((2, 6), -1)), tmp_path / "out.json"
    with pytest.raises(butfor.InputError, match="withheld; --out"):
        butfor.evaluate("causal-vidqa", folder, "chance")
    scored = butfor.evaluate("causal-vidqa", folder, "longest-option", out=out)
    assert (scored.to_dict()["n"], scored.metrics) == (0, {})
    assert "no answers" in str(scored)
    assert list(json.loads(out.read_text())) == [
        f"clip_00{v}_{k}" for v in (0, 1) for k in range(6)
    ]
    saved(folder / "clip_001" / "answer.json", {"descriptive": {"answer": 5}})
    with pytest.raises(butfor.InputError, match="answer of descriptive must be from -1 to 4"):
        read_causal_vidqa(folder)
