"""The training loop and its checkpoints."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from timelines import random_case

from butfor import Checkpoint, InputError
from butfor.learning.loop import Run
from butfor.learning.schedule import Schedule
from butfor.rankers.designs import KIND, settle
from butfor.rankers.learned import Ranking, load_ranker, train_ranker

CASES = {"train": [random_case(seed) for seed in range(20)]}
CASES["validation"] = [random_case(seed) for seed in range(20, 30)]


def train(out, model="cern", **settings):
    design, schedule = settle(
        model, "default", {"width": 8, "epochs": 4, "batch": 16, "dropout": 0.2} | settings
    )
    return train_ranker(design, schedule, {}, CASES.get, out, "cpu")


def weights(checkpoint):
    return (checkpoint.folder / "model.safetensors").read_bytes()


def log(checkpoint):
    lines = (checkpoint.folder / "metrics.jsonl").read_text().splitlines()
    return [json.loads(line) | {"seconds": 0} for line in lines]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(tmp_path_factory.mktemp("whole"))


def test_the_seed_decides_and_the_callers_chance_is_left_alone(whole, tmp_path):
    before = torch.manual_seed(5).get_state()
    assert (
        weights(train(tmp_path / "a")) == weights(whole) != weights(train(tmp_path / "b", seed=1))
    )
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("steps", [1, 9, 17])
def test_a_resumed_run_is_the_uninterrupted_one(steps, whole, tmp_path, monkeypatch):
    left, loss = iter(range(steps)), Ranking.loss

    def interrupted(task, step):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return loss(task, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ranking, "loss", interrupted)
        train(tmp_path)
    with pytest.raises(InputError, match="unfinished"):
        Checkpoint.read(tmp_path, KIND)
    epochs, epoch = [], Run.epoch
    monkeypatch.setattr(Run, "epoch", lambda *given: epochs.append(epoch(*given)))
    resumed = train(tmp_path)
    assert (weights(resumed), log(resumed)) == (weights(whole), log(whole))
    assert (len(epochs) < 4) == (steps > 1)


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    checkpoint = train(tmp_path, "node", epochs=200, patience=2, rate=0.1)  # the labels are noise
    losses = [line["loss"] for line in log(checkpoint)]
    assert len(losses) == checkpoint.epochs_run == checkpoint.best["epoch"] + 2
    kept = Ranking(load_ranker(checkpoint, "cpu"), *CASES.values()).validate()
    assert kept["loss"] == pytest.approx(min(losses))
    assert "validation" in "".join(ElementTree.parse(tmp_path / "curve.svg").getroot().itertext())


def test_a_folder_keeps_to_its_settings(whole, tmp_path):
    kept = weights(whole)
    assert train(whole.folder) == whole
    with pytest.raises(InputError, match=r"epochs \(4, not 5\)"):
        train(whole.folder, epochs=5)
    assert weights(whole) == kept
    shutil.copytree(whole.folder, tmp_path / "copy")
    (tmp_path / "copy/.shards/settings.json").unlink()
    with pytest.raises(InputError, match="other settings"):
        train(tmp_path / "copy", "lstm")
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        train(tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("model.json", b"{", b"[", "damaged"),
        ("model.json", b'checkpoint": 1', b'checkpoint": 2', "format 2"),
        ("model.json", b'"ranker"', b'"oracle"', "not .ranker"),
        ("model.json", b'"width": 8', b'"width": 9', "do not fit"),
        ("model.json", b'"width": 8', b'"width": 99999', "width"),
        ("model.json", b'"best"', b'"worst"', "unknown key"),
        ("model.safetensors", b"?", b"!", "damaged"),
        ("model.safetensors", b"dtype", b"d", "damaged"),
    ],
)
def test_a_damaged_checkpoint(file, old, new, problem, whole, tmp_path):
    folder = shutil.copytree(whole.folder, tmp_path / "copy")
    (folder / file).write_bytes((folder / file).read_bytes().replace(old, new))
    with pytest.raises(InputError, match=problem):
        load_ranker(Checkpoint.read(folder, KIND))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("model", ["cern", "ripple", "bilstm", "transformer"])
def test_a_gpu_trains_what_a_processor_reads(model, tmp_path):
    checkpoint = train_ranker(
        *settle(model, "default", {"epochs": 2}), {}, CASES.get, tmp_path, "cuda"
    )
    here, there = (
        load_ranker(checkpoint, where).rank(CASES["validation"]) for where in ("cpu", "cuda")
    )
    torch.testing.assert_close(here, there, atol=5e-3, rtol=0)


def test_the_rate_falls_on_a_plateau_as_pytorchs_does():
    schedule, losses = Schedule(rate=0.1, plateau=2), []
    adam = torch.optim.Adam([torch.zeros(1, requires_grad=True)], 0.1)
    theirs = torch.optim.lr_scheduler.ReduceLROnPlateau(adam, factor=0.5, patience=2, threshold=0)
    for loss in np.random.default_rng(0).uniform(1, 2, 25) - np.arange(25) / 50:
        theirs.step(loss), losses.append(loss)
        assert schedule.rate_at(losses, 1000) == adam.param_groups[0]["lr"]
    assert schedule.rate_at(losses, 1000) < 0.03
