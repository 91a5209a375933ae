"""From raw video or captions, through training, to scores."""

import csv
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from transformers import VideoMAEConfig, VideoMAEModel

import butfor
from butfor.cake.settings import ENCODER
from butfor.cli.main import main
from butfor.datasets.quizzes.lessons import divided, read_lessons
from butfor.files.captions import Caption, timed
from butfor.files.video import write_video
from butfor.videoqa.choice import Choice
from butfor.videoqa.designs import Design, settle
from butfor.videoqa.inputs import _shares
from butfor.videoqa.learned import NETWORKS
from butfor.videoqa.networks import Batch, Widths
from butfor.videoqa.quizzes import Footage, Quiz

STORED = Path(__file__).parent / "stored"
COLOURS = {"red": (220, 30, 30), "blue": (30, 60, 220)}
WAYS = {"growing": 1, "shrinking": -1}
SPORTS = ["tennis", "chess", "golf", "guitar", "football", "cards", "piano", "darts"]
QUICK = {"batch": 4, "rate": 3e-3, "width": 16, "patience": 25, "epochs": 14}


def write_table(path, rows):
    with path.open("w", newline="") as file:
        header = ["video", "question", "type", "answer", "a0", "a1"]
        csv.writer(file).writerows([header, *rows])
    return path


def frames(colour, way, chance):
    """A square that grows or shrinks over and over: no single frame tells which."""
    (x, y), phase = chance.integers(26, 38, 2), chance.integers(80)
    for step in range(32):
        half, picture = 4 + (phase + way * step // 4) % 20, np.full((64, 64, 3), 200, np.uint8)
        picture[y - half : y + half, x - half : x + half] = colour
        yield picture


@pytest.fixture(scope="module")
def clips(tmp_path_factory, hub):
    folder, chance, rows = tmp_path_factory.mktemp("clips"), np.random.default_rng(0), []
    for number in range(64):
        colour, way = number % 2, number // 2 % 2
        pictures = frames([*COLOURS.values()][colour], [*WAYS.values()][way], chance)
        write_video(folder / "videos" / f"v{number}.mp4", pictures, 16)
        rows.append([f"v{number}", "what colour is the square", "DO", colour, *COLOURS])
        rows.append([f"v{number}", "how does the square change", "CH", way, *WAYS])
    (folder / "videos" / "broken.mp4").write_bytes(b"not a video")
    lost = [[name, "why", "CW", 0, "a", "b"] for name in ("broken", "absent")]
    write_table(folder / "train.csv", rows[:88])
    write_table(folder / "test.csv", rows[88:] + lost)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BUTFOR_CACHE", str(folder / "cache"))
        options = ["--appearance", hub("microsoft/resnet-18"), "--pixels", "64", "--workers", "1"]
        paths = [str(folder / "videos"), "--out", str(folder / "features")]
        assert main(["build", "features", *paths, *options]) == 0
    hub(ENCODER)
    return folder


@pytest.mark.parametrize("model", NETWORKS)
def test_from_raw_video_a_model_needs_the_video(clips, model, tmp_path):
    features, test = clips / "features", clips / "test.csv"
    trained = butfor.train(model, clips / "train.csv", tmp_path, features=features, **QUICK)
    seeing = butfor.evaluate("nextqa", test, trained, features=features)
    blind = butfor.evaluate("nextqa", test, trained, blind=True)
    assert min(seeing.metrics["how"], seeing.metrics["descriptive"]) >= 0.8
    assert blind.metrics["how"] == blind.metrics["descriptive"] == 0.5
    assert seeing.baselines["question-only"]["all"] == 0.5
    assert "2 videos are missing or broken: absent, broken" in seeing.notes[0]
    if model == "hga":
        raw = butfor.evaluate("nextqa", test, trained, videos=clips / "videos")
        assert (raw.metrics, raw.notes) == (seeing.metrics, seeing.notes)
        asked = butfor.ask(
            clips / "videos/v63.mp4", "what colour is the square", COLOURS, model=trained
        )
        assert (asked.answer, asked.probabilities) == ("blue", None)
        own = butfor.evaluate("nextqa", clips / "train.csv", trained, features=features)
        assert "trained on 44 of these videos" in own.notes[0]
        with pytest.raises(butfor.InputError, match="needs --features"):
            butfor.evaluate("nextqa", test, trained)


def test_features_count_broken_videos_and_resume(clips, tmp_path):
    out = shutil.copytree(clips / "features", tmp_path / "features")
    (lost := out / "features" / "00004.parquet").unlink()
    with pytest.raises(butfor.InputError, match="missing or damaged"):
        butfor.load_dataset(out).table()
    kept = (out / "features" / "00000.parquet").stat().st_mtime_ns
    built = butfor.build_features(
        clips / "videos", out, appearance="microsoft/resnet-18", pixels=64
    )
    assert lost.read_bytes() == (clips / "features/features/00004.parquet").read_bytes()
    assert (out / "features" / "00000.parquet").stat().st_mtime_ns == kept
    assert (built.counts["videos"], built.counts["broken"]) == (64, 1)
    assert "broken: cannot be read as a video" in built.notes[0]
    assert [each.shape for each in built.footage(["v3"]).features["v3"]] == [(8, 512)] * 2


def test_a_video_model_sees_the_motion(clips, tmp_path):
    sizes = {"hidden_size": 12, "intermediate_size": 8, "num_attention_heads": 2}
    config = VideoMAEConfig(image_size=32, num_frames=16, num_hidden_layers=1, **sizes)
    VideoMAEModel(config).save_pretrained(tmp_path / "mae")
    write_video(tmp_path / "in" / "short.mp4", np.zeros((3, 32, 48, 3), np.uint8), 10)
    backbones = {"appearance": "microsoft/resnet-18", "motion": tmp_path / "mae", "pixels": 32}
    built = butfor.build_features(tmp_path / "in", tmp_path / "out", **backbones)
    assert [each.shape for each in built.footage(["short"]).features["short"]] == [
        (8, 512),
        (8, 12),
    ]
    shutil.copy(tmp_path / "in" / "short.mp4", tmp_path / "in" / "short.mov")
    with pytest.raises(butfor.InputError, match="could be the video 'short'"):
        butfor.build_features(tmp_path / "in", tmp_path / "other", **backbones)


def test_published_features(clips, tmp_path):
    """The answer lies in the second half, which is motion."""
    answers = np.arange(60) % 2
    features = np.random.default_rng(0).normal(size=(60, 16, 8))
    features[:, :, 5] += 8 * answers[:, None] - 4
    with h5py.File(published := tmp_path / "app_mot_val.h5", "w") as file:
        file["ids"], file["feat"] = 4_000_000_000 + np.arange(60), features
    rows = [[4_000_000_000 + at, "why", "CW", a, "no", "yes"] for at, a in enumerate(answers)]
    train, test = (
        write_table(tmp_path / "a.csv", rows[:40]),
        write_table(tmp_path / "b.csv", rows[40:]),
    )
    trained = butfor.train("hga", train, tmp_path / "out", features=published, joint=True, **QUICK)
    assert butfor.evaluate("nextqa", test, trained, features=published).metrics["all"] >= 0.9
    with pytest.raises(butfor.InputError, match="the model needs"):
        butfor.evaluate("nextqa", clips / "test.csv", trained, features=clips / "features")
    with pytest.raises(butfor.InputError, match="nor an HDF5 file"):
        butfor.evaluate("nextqa", test, trained, features=test)


def sports(folder):
    rows, captions = [], {}
    for at in range(32):
        right, wrong = SPORTS[at % 8], SPORTS[(at + 1 + at // 8) % 8]
        captions[f"v{at}"] = ["A man stands in a room.", f"A man plays {right}."]
        options = [f"to play {each}" for each in ((right, wrong), (wrong, right))[at % 2]]
        rows.append([f"v{at}", "why is the man here", "CW", at % 2, *options])
    (folder / "captions.json").write_text(json.dumps(captions))
    return write_table(folder / "q.csv", rows), folder / "captions.json"


def test_an_adapted_bert_answers_and_encodes(hub, tmp_path):
    table, captions = sports(tmp_path)
    adapted = butfor.train(
        "bert", table, tmp_path / "bert", captions=captions, encoder=hub(ENCODER)
    )
    scored = butfor.evaluate("nextqa", table, adapted, captions=captions)
    assert scored.metrics["why"] == scored.baselines["captions-only"]["why"] == 1
    assert scored.baselines["question-only"]["why"] < 0.7
    trained = butfor.train(
        "comem", table, tmp_path / "comem", captions=captions, encoder=adapted, **QUICK
    )
    assert trained.settings["design"]["encoder"] == str(tmp_path / "bert")
    assert butfor.evaluate("nextqa", table, trained, captions=captions).metrics["why"] > 0.9


def test_a_generated_set_brings_its_captions(hub, tmp_path):
    lines = [f"A {who} plays {what}." for who in ("man", "girl") for what in SPORTS]
    lines += ["A dog digs a hole.", "Two chefs slice onions.", "She is mowing the lawn."]
    lines += ["The crowd claps.", "A pilot lands a plane.", "A baby sleeps.", "A cat is shown."]
    (path := tmp_path / "c.json").write_text(
        json.dumps({f"v{n}": [c] for n, c in enumerate(lines)})
    )
    cake = butfor.build_cake(path, tmp_path / "cake", kinds=["who", "what"], model=hub(ENCODER))
    asked = {row["question"]: row["reply"] for row in cake.table("replies").to_pylist()}
    assert asked["who or what slices onions?"] == "two chefs"
    assert asked["what is she doing?"] == "mowing the lawn"
    assert "who or what is mowing the lawn?" not in asked
    lessons = read_lessons([cake.folder])
    assert lessons.captions["v16"] == [Caption("v16", "A dog digs a hole.")]
    training, held_out = divided(lessons.quizzes, 0.5, 0)
    assert len(training + held_out) == round(len(lessons.quizzes) / 2)
    assert not {quiz.video for quiz in training} & {quiz.video for quiz in held_out}
    trained = butfor.train("hga", cake, tmp_path / "out", epochs=1, width=8)
    assert trained.settings["design"]["blanking"] == 0.5


@pytest.mark.parametrize("model", NETWORKS)
def test_padding_and_other_questions_change_no_score(model):
    torch.manual_seed(0)
    network = NETWORKS[model](Widths(6, 1, 5, 4), Design(model=model, width=8)).eval()
    there = torch.arange(7) < torch.tensor([[3], [7], [5]])
    given = torch.randn(3, 7, 6), torch.randn(3, 7, 1), there
    streams = torch.randn(2, 7, 5, requires_grad=True), torch.randn(2, 7, 4, requires_grad=True)
    together = network(Batch(*given, *streams, torch.tensor([0, 1, 1])))
    first = Batch(*(each[:1, :3] for each in given), *(s[:1] for s in streams), torch.tensor([0]))
    assert together[0].item() == pytest.approx(network(first).item(), abs=1e-6)
    together.sum().backward()
    assert all(stream.grad.abs().sum(2).all() for stream in streams)
    assert all(weight.grad is not None for weight in network.parameters())


def test_the_papers_settings():
    design, schedule = settle("hga", "paper", {}, 140_000)
    assert (schedule.epochs, schedule.plateau, design.without) == (25, 2, ["likeness"])
    assert design.joint
    assert not design.blanking
    with pytest.raises(butfor.InputError, match="bert has no setting width"):
        settle("bert", "default", {"width": 8}, 0)


def test_captions_become_segments_by_their_seconds():
    each_second = timed([Caption("v", text) for text in "abcdefghijklmnop"])
    assert np.array_equal(_shares(each_second), np.eye(8).repeat(2, 1))
    apart = timed([Caption("v", "late", 13, 16), Caption("v", "early", 0, 1)])
    assert _shares(apart).argmax(1).tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
    assert _shares(timed([Caption("v", "a", 2, 2)])).all()


def test_stored_features_and_answerers_open(hub):
    hub(ENCODER)
    footage = butfor.load_dataset(STORED / "features-1").footage(["clip"])
    quiz = Quiz("clip", "why does the ball roll", ("it was hit", "to sleep"))
    told = Footage({"clip": [Caption("clip", "A cue hits a ball."), Caption("clip", "It rolls.")]})
    expected = json.loads((STORED / "answerer-1" / "scores.json").read_text())
    for model, seen in (("hga", told), ("comem", footage)):
        (scores,) = Choice.of(STORED / "answerer-1" / model).answerer.scores([quiz], seen)
        assert scores == pytest.approx(expected[model], abs=0.02)
