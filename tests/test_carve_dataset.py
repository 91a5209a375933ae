import hashlib
import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import butfor
from butfor.cli.main import main
from butfor.datasets.carve.build import CarveBuild
from butfor.datasets.carve.layouts import choose_layouts
from butfor.datasets.carve.tables import SCHEMAS
from butfor.files.video import Video

MINE = (
    "[slope]\nramp = [{ x = 20, y = 25, angle = [20, 30] }]\nobjects = "
    "[{ count = 3, x = [14, 24], y = [4, 16] }]\n"
)
LONELY = '[lonely]\nobjects = [{ on = "ground" }]\n'


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return butfor.build_carve(tmp_path_factory.mktemp("carve") / "out", videos=10)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.*") if p.is_file()}


def test_a_seed_gives_the_same_scenes_everywhere():
    job = CarveBuild(40, 0, choose_layouts(), (), False, False)
    scenes = "".join(job.scene_row(id)["scene"] for id in range(40))
    # If this changes on purpose, raise GENERATOR too, so that no folder mixes old and new.
    assert hashlib.sha256(scenes.encode()).hexdigest()[:16] == "0de03c752ea771d7"


def test_the_tables_do_not_depend_on_the_number_of_workers(tmp_path):
    for workers in (1, 2):
        butfor.build_carve(
            tmp_path / str(workers), videos=60, labels="paper", video=False, workers=workers
        )
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_splits_and_subsets():
    job = CarveBuild(10_000, 0, choose_layouts(), (), False, False)
    rows = [job.scene_row(id) for id in range(200)]
    assert set(
        Counter((row["layout"], row["split"]) for row in rows if row["split"] != "train").values()
    ) == {2}
    assert Counter(row["split"] for row in rows) == {"train": 120, "validation": 40, "test": 40}
    held = Counter(split for _, split in {(row["layout"], row["layout_split"]) for row in rows})
    assert held == {"train": 12, "validation": 4, "test": 4}
    assert [job.scene_row(id)["subset"] for id in (999, 1000, 4999, 5000)] == [
        "1k",
        "5k",
        "5k",
        "all",
    ]


def test_the_tables_open_in_pandas_and_agree(small):
    tables = {name: pd.read_parquet(small.folder / name) for name in SCHEMAS}
    events, pairs = tables["events"].set_index(["video_id", "event_id"]), tables["pairs"]
    assert len(tables["scenes"]) == 10
    assert set(pairs.labels) == {"paper", "robust"}
    assert len(pairs) == sum(
        sum(small.counts[name]["pairs"].values()) for name in ("paper", "robust")
    )
    assert not pairs.duplicated(["video_id", "labels", "target", "trigger"]).any()
    for pair in pairs.itertuples():
        target, trigger = (events.loc[pair.video_id, id] for id in (pair.target, pair.trigger))
        assert pair.trigger < pair.target and trigger.start <= target.start
        assert set(pair.causes) <= {trigger.main, trigger.partner}
        if pair.labels == "robust":
            assert (
                target.recurrence >= 0.8
                and pair.necessity >= 0.5
                and target.main not in pair.causes
            )
    states = tables["states"].set_index(["video_id", "object_id", "step"])
    for (video, _), event in events[events.kind == "collision"].iterrows():
        state = states.loc[video, event.main_id, int(event.start * 60) + 1]
        assert (state.x, state.y) == pytest.approx((event.x, event.y), abs=1e-3)


@pytest.mark.filterwarnings("ignore")
def test_the_tables_open_in_hugging_face_datasets(small, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    for name in SCHEMAS:
        loaded = datasets.load_dataset(str(small.folder), name, cache_dir=str(tmp_path))
        assert {split: len(rows) for split, rows in loaded.items()} == {
            split: len(small.table(name, split=split)) for split in ("train", "validation", "test")
        }


def test_the_card(small):
    card = (small.folder / "README.md").read_text()
    assert "| videos | 6 | 2 | 2 | 10 |" in card and '"format": 1' in card and "figure2.svg" in card
    assert ElementTree.parse(small.folder / "figure2.svg").getroot().tag.endswith("svg")


def test_videos_show_the_states_and_counterfactuals_can_be_drawn(small, tmp_path):
    row = small.table("scenes").to_pylist()[0]
    small.draw(0, tmp_path / "without.mp4", row["objects"][0]["name"])
    real, without = (
        list(Video(path).frames())
        for path in (small.folder / row["video"], tmp_path / "without.mp4")
    )
    assert (len(real), real[0][1].shape, real[-1][0]) == (
        300,
        (256, 256, 3),
        pytest.approx(10 - 1 / 30),
    )
    states = small.table("states").to_pandas().set_index(["video_id", "object_id", "step"])
    for frame in (0, 45):
        x, y = (states.loc[0, 0, 2 * frame][["x", "y"]] * 256 / 50).astype(int)
        assert np.abs(real[frame][1][y, x] - np.array(small.scene(0).things[0].colour)).max() < 30
    x, y = (states.loc[0, 0, 0][["x", "y"]] * 256 / 50).astype(int)
    assert without[0][1][y, x].min() > 240


def test_why_on_a_video_s_scene_agrees_with_its_robust_labels(small):
    causes = small.table("causes", labels="robust").to_pandas()
    clear = causes[causes.necessity == 1].groupby("video_id").head(1)
    assert len(clear) > 5
    for row in clear.itertuples():
        answer = butfor.why(small.scene(row.video_id), row.target)
        assert (row.cause,) in [cause.objects for cause in answer.causes]


def test_own_layouts_and_dropped_videos(tmp_path, capsys):
    (tmp_path / "mine.toml").write_text(MINE + LONELY)
    options = [
        "--videos",
        "9",
        "--no-video",
        "--labels",
        "paper",
        "--out",
        str(tmp_path / "out"),
        "--json",
    ]
    assert main(["build", "carve", "--layouts", "pegs", str(tmp_path / "mine.toml"), *options]) == 0
    assert json.loads(capsys.readouterr().out)["counts"]["dropped"] == 3
    scenes = butfor.load_dataset(tmp_path / "out").table("scenes")
    assert scenes["layout"].to_pylist() == ["pegs", "slope"] * 3
    assert scenes["video"].null_count == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINE.replace("ramp", "rump"), "slope.rump: unknown key"),
        (MINE.replace("x = [14, 24], y = [4, 16]", 'on = "platform"'), "cannot be on 'platform'"),
        (MINE.replace(", y = [4, 16]", ""), 'give "x" and "y"'),
        (MINE.replace("count = 3", "count = 99"), "from 1 to 20 objects"),
        (MINE.replace("[14, 24], y = [4, 16]", "9, y = 9"), "no room"),
        (MINE.replace("slope", "pegs"), "two different layouts"),
        ("[slope", "not valid TOML"),
    ],
)
def test_bad_layouts(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(butfor.InputError, match=message):
        butfor.build_carve(tmp_path / "out", videos=2, layouts=["pegs", tmp_path / "mine.toml"])
    assert not (tmp_path / "out").exists()


def test_an_unfinished_or_newer_dataset_is_not_read(tmp_path):
    folder = butfor.build_carve(tmp_path / "out", videos=2, labels="paper", video=False).folder
    next(folder.glob("pairs/*/*.parquet")).unlink()
    with pytest.raises(butfor.InputError, match="is missing"):
        butfor.load_dataset(folder).table("pairs")
    manifest = folder / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(butfor.InputError, match="format 2"):
        butfor.load_dataset(folder)
    manifest.unlink()
    with pytest.raises(butfor.InputError, match="unfinished"):
        butfor.load_dataset(folder)


def test_format_1_keeps_opening():
    stored = butfor.load_dataset(Path(__file__).parent / "stored" / "carve-1")
    sizes = {name: len(stored.table(name)) for name in SCHEMAS}
    assert sizes == {"scenes": 1, "events": 18, "causes": 29, "pairs": 20, "states": 3606}
    assert [thing.name for thing in stored.scene(0).things] == [
        looks["name"] for looks in stored.table("scenes")["objects"][0].as_py()
    ]
