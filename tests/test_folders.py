"""`why` over a folder of videos."""

import csv
import json
import os
import signal
from pathlib import Path

import pytest
from scenes import PLAIN, as_video

import butfor
from butfor.cli.main import main

ZONE = "goal=565,130,615,230"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    (folder / "later").mkdir()
    good = as_video(PLAIN["blocker"], folder).rename(folder / "later" / "Blocker.MP4")
    (folder / "=cut off.mp4").write_bytes(good.read_bytes()[:3000])
    (folder / "empty.mov").touch()
    (folder / "gone.mp4").symlink_to("nowhere")
    (folder / "notes.txt").write_text("no video")
    return folder


def test_each_video_gets_a_row_and_a_bad_one_stops_nothing(videos, tmp_path, capsys):
    question = ["--zone", ZONE, "--target", "red enters goal"]
    assert main(["why", str(videos), "--out", str(tmp_path), *question]) == 0
    said = capsys.readouterr()
    assert (
        "1 explained, 3 error" in said.out
        and "empty.mov: the file is empty" in said.err
        and "no row: notes.txt" in said.err
    )
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig") as file:
        rows = {row["video"]: row for row in csv.DictReader(file)}
    assert list(rows) == ["'=cut off.mp4", "empty.mov", "gone.mp4", "later/Blocker.MP4"]
    assert rows["empty.mov"]["reason"] == "the file is empty"
    good = rows["later/Blocker.MP4"]
    assert [good[key] for key in ("happened", "cause", "relation", "trigger", "tested")] == [
        "False",
        "blue ball",
        "prevented",
        "red ball hits blue ball",
        "True",
    ]
    alone = butfor.why(videos / "later" / "Blocker.MP4", "red enters goal", zones=ZONE)
    assert json.loads(butfor.load_dataset(tmp_path).table()["json"][3].as_py()) == alone.to_dict()
    with pytest.raises(butfor.InputError, match="other settings: target"):
        butfor.why_folder(videos, tmp_path, "blue moves", zones=ZONE)


def test_a_target_that_fits_no_object_is_that_video_s_error(videos, tmp_path):
    rows = butfor.why_folder(videos / "later", tmp_path, "pink moves").table().to_pylist()
    assert [(row["verdict"], "red ball" in row["reason"]) for row in rows] == [("error", True)]


def kills(_):
    os.kill(os.getpid(), signal.SIGKILL)


def trips(_):
    raise ZeroDivisionError("by a fault")


@pytest.mark.parametrize(
    ("method", "reason"), [(kills, "ended the process"), (trips, "by a fault")]
)
def test_a_video_that_crashes_its_worker_is_recorded(videos, tmp_path, method, reason):
    found = butfor.why_folder(videos, tmp_path, 2, method=method, zones=ZONE, workers=1)
    assert [reason in each for each in found.table()["reason"].to_pylist()] == [False] * 3 + [True]


def test_edited_answers_are_kept(videos, tmp_path):
    butfor.why_folder(videos, tmp_path)
    (sheet := tmp_path / "answers.csv").write_bytes(marked := sheet.read_bytes() + b"8/10")
    with pytest.raises(butfor.InputError, match=r"answers\.csv: was edited"):
        butfor.why_folder(videos, tmp_path)
    assert sheet.read_bytes() == marked
    sheet.unlink()
    assert butfor.why_folder(videos, tmp_path) and sheet.read_bytes() == marked[:-4]


def test_an_edited_function_does_not_get_the_old_answers(videos, tmp_path):
    def asked(score):
        (tmp_path / "mine.py").write_text(f"def f(q): return [{score}] * len(q.candidates)")
        return butfor.why_folder(videos, tmp_path / "out", 2, method=f"{tmp_path}/mine.py:f")

    assert asked(0.9).table()["probability"][3].as_py() == 0.9
    with pytest.raises(butfor.InputError, match="a change to the method"):
        asked(0.7)


def test_a_name_that_is_not_text(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.mp4")).write_text("x")
    found = butfor.why_folder(tmp_path, tmp_path / "out")
    assert found.table()["video"].to_pylist() == ["caf\\xe9.mp4"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("", "needs --out"),
        ("--out o --report r.html", "takes no --report"),
        ("--out o --zone goal=1,2", "zone"),
        ("--out o --start soon", "not a time"),
        ("--out o --fps 30", "does not apply"),
        ("--out o --method guesswork", "not a checkpoint"),
        ("--out o --workers 0", "workers must be"),
    ],
)
def test_a_mistake_is_refused_before_any_work(
    videos, tmp_path, monkeypatch, capsys, options, problem
):
    monkeypatch.chdir(tmp_path)
    assert main(["why", str(videos), *options.split()]) == 2
    assert problem in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_stored_answers_open():
    stored = butfor.load_dataset(Path(__file__).parent / "stored" / "answers-1")
    assert stored.table()["cause"].to_pylist() == [None, "blue ball"]
