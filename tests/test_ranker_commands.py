"""`train`, `evaluate`, `reproduce` and `why --method`, on a small real dataset."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import ResNetConfig, ResNetModel, VideoMAEConfig, VideoMAEModel

import butfor
from butfor.cli.main import main
from butfor.datasets.carve.benchmark import Benchmark
from butfor.datasets.carve.build import episode_of
from butfor.files.video import Video
from butfor.learning.loop import read_weights
from butfor.rankers.choice import Choice
from butfor.rankers.features import LOOKS, PARTY
from butfor.rankers.pixels import PixelFeatures

STORED = Path(__file__).parent / "stored"
NAMES = ["hit_at_1", "pair_top_1", "exact_set", "f1", "average_precision"]


@pytest.fixture(scope="module")
def carve(tmp_path_factory):
    return butfor.build_carve(tmp_path_factory.mktemp("data"), videos=15, workers=1)


@pytest.fixture(scope="module")
def trained(carve, tmp_path_factory):
    return butfor.train(
        "ripple",
        carve,
        tmp_path_factory.mktemp("model"),
        labels="robust",
        epochs=15,
        batch=4,
        width=8,
    )


@pytest.fixture(scope="module", params=["image", "video"])
def backbone(request, tmp_path_factory):
    torch.manual_seed(0)
    if request.param == "image":
        model = ResNetModel(
            ResNetConfig(embedding_size=4, hidden_sizes=[4, 6], depths=[1, 1], image_size=32)
        )
    else:
        sizes = {
            "hidden_size": 12,
            "intermediate_size": 12,
            "num_attention_heads": 1,
            "num_hidden_layers": 1,
        }
        model = VideoMAEModel(VideoMAEConfig(image_size=32, num_frames=4, **sizes))
    folder = tmp_path_factory.mktemp("backbone")
    model.save_pretrained(folder)
    return str(folder)


def answer(capsys, *command):
    assert main([*map(str, command), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_stored_checkpoint_gives_the_scores_that_it_gave():
    for folder in STORED.glob("checkpoint-1/*"):
        (case,) = Benchmark(butfor.load_dataset(STORED / "carve-1"), "paper").cases("train")[:1]
        (scores,) = Choice.of(folder).ranker(False)([case])
        np.testing.assert_allclose(
            scores[-1], json.loads((folder / "expected.json").read_text()), atol=1e-5
        )
    assert folder


def test_features_are_those_of_the_scene(carve):
    case = Benchmark(carve, "paper").cases("train")[0]
    record = episode_of(carve.scene(case.id)).record
    for event, row in zip(case.events, case.features, strict=True):
        body = case.objects.index(event.main)
        before = max(0, int(np.ceil(event.start * 60 - 1e-6)) - 1)
        np.testing.assert_allclose(50 * row[:4], record.states[before, body, 1:5], atol=1e-4)
        for name, marks in (
            (event.main, row[16:PARTY]),
            (event.partner, row[PARTY + 16 : 2 * PARTY]),
        ):
            words = " ".join(np.array(LOOKS)[marks == 1]).replace("ball", "circle")
            assert set(words.split()) == set(name.rstrip("123456789").split())


def test_evaluate(carve, trained, capsys, tmp_path):
    file = tmp_path / "predictions.csv"
    scored = answer(
        capsys, "evaluate", "carve", carve.folder, "--model", trained.folder, "--out", file
    )
    pairs = carve.table("pairs", split="test", labels="robust").to_pylist()
    assert (scored["labels"], scored["n"]) == (
        "robust",
        len({(p["video_id"], p["target"]) for p in pairs}),
    )
    assert list(scored["metrics"]) == list(scored["intervals"]) == NAMES
    assert list(scored["baselines"]) == [
        "random",
        "first-collision",
        "first-meeting",
        "contact-walk",
    ]
    assert scored["metrics"]["f1"] > scored["baselines"]["random"]["f1"] + 0.3
    again = answer(
        capsys, "evaluate", "carve", carve.folder, "--predictions", file, "--labels", "robust"
    )
    assert again["metrics"] == scored["metrics"]


def test_the_labels_score_in_full_and_the_walk_holds_them_all(carve, tmp_path):
    pairs = carve.table("pairs", split="test", labels="paper").to_pandas().assign(score=1)
    pairs.to_csv(tmp_path / "truth.csv")
    scores = butfor.evaluate("carve", carve, predictions=tmp_path / "truth.csv").metrics
    assert scores.pop("pair_top_1") == len(pairs.groupby(["video_id", "target"])) / len(pairs)
    assert set(scores.values()) == {1}
    assert butfor.evaluate("carve", carve).metrics["hit_at_1"] == 1


def test_a_users_own_ranker(carve, tmp_path, capsys):
    (tmp_path / "neighbour.py").write_text("KIND = 'collision'")
    (tmp_path / "mine.py").write_text(
        "from neighbour import KIND\n"
        "def first(question):\n"
        "    assert not question.triggers and len(question.features) == question.target.id\n"
        "    assert all(e.start <= question.target.start for e in question.candidates)\n"
        "    hits = [e for e in question.candidates if e.kind == KIND]\n"
        "    return [e in hits[:1] for e in question.candidates]\n"
    )
    scored = answer(
        capsys, "evaluate", "carve", carve.folder, "--model", f"{tmp_path}/mine.py:first"
    )
    assert scored["metrics"] == scored["baselines"]["first-collision"]
    with pytest.raises(butfor.InputError, match="probability from 0 to 1 for each candidate"):
        butfor.evaluate("carve", carve, lambda question: [2] * len(question.candidates))
    triggers = sum(len(question.triggers) for question in butfor.questions(carve))
    assert triggers == carve.counts["paper"]["pairs"]["train"]


def test_training_videos_are_not_passed_off_as_held_out(trained, tmp_path):
    more = butfor.build_carve(tmp_path, videos=60, labels="paper", video=False, workers=1)
    by_video = butfor.train("node", more, tmp_path / "video", epochs=1)
    by_layout = butfor.train("node", more, tmp_path / "layout", epochs=1, by="layout")
    with pytest.raises(butfor.InputError, match="not held out"):
        butfor.evaluate("carve", more, by_video, by="layout")
    with pytest.raises(butfor.InputError, match=r"trained on \d+ videos of this test split"):
        butfor.evaluate("carve", more, by_layout, by="video")
    assert butfor.evaluate("carve", more, by_layout).setting["by"] == "layout"
    assert "training videos" in butfor.evaluate("carve", more, by_video, split="train").notes[0]
    assert "trained on robust labels" in butfor.evaluate("carve", more, trained).notes[0]


def test_why_guesses_as_evaluate_scores(carve, trained, tmp_path):
    butfor.evaluate("carve", carve, trained, out=tmp_path / "p.csv")
    rows = np.loadtxt(tmp_path / "p.csv", delimiter=",", skiprows=1)
    video, target, trigger, score = rows[rows[:, 3].argmax()]
    guess = butfor.why(carve.scene(int(video)), int(target), method=trained)
    assert (guess.tested, guess.verdict, guess.causes[0].trigger) == (False, "explained", trigger)
    assert guess.causes[0].probability == pytest.approx(min(score, 0.99), abs=0.02)
    assert "This is a guess" in str(guess)
    assert "sure" not in str(guess)


def test_ripple_sees_nothing_after_the_targets_blow(carve, trained):
    scene, events = carve.scene(0), butfor.events(carve.scene(0)).events
    target = next(e for e in events[8:] if e.kind == "collision" and e.end > e.start + 0.4)
    whole, cut = (
        butfor.why(replace(scene, duration=duration), target.id, method=trained).causes
        for duration in (10, target.start + 0.1)
    )
    assert whole
    assert whole == cut


def test_why_by_a_ranker_on_a_video(trained, tmp_path, capsys):
    butfor.demo(tmp_path / "demo.mp4")
    clip = butfor.Clip(tmp_path / "demo.mp4", {"goal": (784, 160, 800, 340)})
    tested, walked = (butfor.why(clip, "red enters goal", method=m) for m in (None, "contact-walk"))
    assert {(c.objects, c.trigger, c.chain) for c in walked.causes} == {
        (c.objects, c.trigger, c.chain) for c in tested.causes
    }
    for target in ("yellow enters goal", 1):
        assert butfor.why(clip, target, method=trained).verdict == "cannot-tell"
    guess = answer(capsys, "why", tmp_path / "demo.mp4", "--method", trained.folder)
    assert (guess["tested"], guess["method"]) == (False, str(trained.folder))


@pytest.mark.parametrize("finetune", [False, True])
def test_pixels(carve, backbone, finetune, tmp_path, monkeypatch):
    settings = {"backbone": backbone, "finetune": finetune, "without": ["timestamps"] * finetune}
    checkpoint = butfor.train("cern", carve, tmp_path / "out", epochs=1, width=4, **settings)
    kept = {
        k.removeprefix("tuned."): v
        for k, v in read_weights(tmp_path / "out/model.safetensors").items()
    }
    changed = [
        not torch.equal(kept[k], v)
        for k, v in PixelFeatures(backbone, None).backbone.named_parameters()
        if k in kept
    ]
    assert any(changed) if finetune else not changed
    if not finetune:  # the validation videos' features are cached, so none is decoded again
        monkeypatch.setattr(PixelFeatures, "features", None)
    scores = butfor.evaluate("carve", carve, checkpoint, split="validation").metrics
    assert scores == pytest.approx({name: checkpoint.best[name] for name in NAMES})
    with pytest.raises(butfor.InputError, match="needs a video"):
        butfor.why(carve.scene(0), 5, method=checkpoint)


def test_each_moment_gets_its_frame(carve):
    path = carve.folder / "videos/000/000000.mp4"
    every = [frame for _, frame in Video(path).frames()]
    frames, shown = Video(path).frames_at(np.array([2.01, 0, 99, 1.0, 2.02]))
    assert np.array_equal(np.array(frames)[shown], [every[index] for index in (61, 0, -1, 30, 61)])


def test_reproduce_resumes_and_adds_up(carve, tmp_path):
    run = {"epochs": 1, "width": 8, "workers": 1, "sample": 2}
    butfor.reproduce("carve", carve, tmp_path, only="node-all", **run)
    stamp = (tmp_path / "node-all/model.safetensors").stat().st_mtime_ns
    tables = butfor.reproduce("carve", carve, tmp_path, seeds=2, **run)
    assert (tmp_path / "node-all/model.safetensors").stat().st_mtime_ns == stamp
    text = (tmp_path / "tables.md").read_text()
    for words in ("30.90, 40.50, 43.86", "no distance penalty", "full, seed 1", "held-out layouts"):
        assert words in text
    assert "15 videos" in text
    with pytest.raises(butfor.InputError, match="other settings: width"):
        butfor.reproduce("carve", carve, tmp_path, only="seed-2", seeds=3, **run | {"width": 16})
    scored = butfor.evaluate("carve", carve, tmp_path / "cern-no-skips")
    assert tables.to_dict()["runs"]["cern-no-skips"]["test"]["metrics"] == scored.metrics


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("train gpt", "not one of: cern"),
        ("train lstm --without penalty", "only cern"),
        ("train cern --without temporal --without semantic", "either"),
        ("train cern --without tea", "'temporal'"),
        ("train cern --epochs 0", "epochs"),
        ("train cern --rate nan", "rate"),
        ("train cern --finetune", "need a backbone"),
        ("train cern --backbone /no/such/folder", "cannot be loaded"),
        ("train cern --device cuda:9", "no device"),
        ("train transformer --width 12", "multiple"),
        ("train node --layers 3", "no layers"),
        ("train ripple --preset paper", "not in the paper"),
        ("evaluate --model cern", "trained first"),
        ("evaluate --model nothing", "contact-walk"),
        ("evaluate --model none.py:f", "no such file"),
        ("evaluate --model .", "not a checkpoint"),
        ("evaluate --model random --predictions p.csv", "not both"),
        ("evaluate --out p.xlsx", "must end in"),
    ],
)
def test_bad_input(command, problem, carve, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, *rest = command.split()
    given = (
        ["--data", str(carve.folder), "--out", "out"]
        if name == "train"
        else ["carve", str(carve.folder)]
    )
    assert main([name, *given, *rest]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert problem in line
    if name == "train":  # a mistake does not tie the folder to itself
        assert main(["train", "node", *given, "--epochs", "1"]) == 0


def test_without_the_extra_rules_are_scored_and_training_says_what_to_install(carve, tmp_path):
    def without_torch(*command):
        code = (
            "import sys; sys.modules['torch'] = None; from butfor.cli.main import main; "
            "exit(main())"
        )
        return subprocess.run(
            [sys.executable, "-c", code, *command], capture_output=True, text=True
        )

    assert "contact-walk" in without_torch("evaluate", "carve", carve.folder).stdout
    refused = without_torch("train", "cern", "--data", carve.folder, "--out", tmp_path)
    assert (refused.returncode, "[learn]" in refused.stderr) == (2, True)
