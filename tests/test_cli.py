import json
import subprocess
import sys

import pytest
from scenes import PLAIN, as_video

from butfor.cli.main import main

ZONE = ["--zone", "goal=560,130,620,230"]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(as_video(PLAIN["dominoes"], tmp_path_factory.mktemp("clip")))


def run(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["schema"] == 1
    return answer


def test_events(capsys, clip):
    answer = run(capsys, "events", clip, *ZONE)
    blue = next(seen for seen in answer["objects"] if seen["name"] == "blue ball")
    assert blue["first"] + blue["last"] == pytest.approx([40, 180, 122, 180], abs=0.5)
    assert answer["events"][0].keys() >= {"id", "start", "end", "kind", "main", "partner", "text"}


def test_why(capsys, clip):
    answer = run(capsys, "why", clip, *ZONE, "--target", "red enters goal")
    assert (
        answer.items()
        >= {"method": "twin", "tested": True, "verdict": "explained", "reason": None}.items()
    )
    assert (
        answer["target"].items()
        >= {"text": "red ball enters goal", "happened": True, "event": 3}.items()
    )
    expected = {"objects": ["blue ball"], "relation": "caused", "trigger": 1, "chain": [1, 2, 3]}
    assert answer["causes"][0].items() >= expected.items()


@pytest.mark.parametrize("without", [["green", "blue"], ["green", "--without", "blue"]])
def test_what_if(capsys, clip, without):
    answer = run(capsys, "what-if", clip, *ZONE, "--without", *without, "--target", "3")
    assert (answer["verdict"], answer["reason"], answer["gained"]) == ("answered", None, [])
    assert sorted(answer["without"]) == ["blue ball", "green ball"]
    assert [event["id"] for event in answer["lost"]] == [1, 2, 3]
    assert answer["target"]["happened"] and answer["target"]["probability"] < 0.1


def test_text_goes_to_standard_output_and_notes_to_standard_error(capsys, clip):
    assert main(["why", clip, *ZONE]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Red ball enters goal at 2.1")
    assert "The blue ball caused it (98% sure)." in out
    assert "Trigger: blue ball hits green ball, at 0.3" in out
    assert "--target" in err


def test_demo(capsys, tmp_path):
    answer = run(capsys, "demo", "--out", str(tmp_path / "demo.mp4"))
    assert (answer["method"], answer["causes"][0]["objects"]) == ("twin", ["blue ball"])
    assert [path.name for path in tmp_path.iterdir()] == ["demo.mp4"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("why absent.mp4", "no such file"),
        ("why empty.mp4", "is empty"),
        ("why empty.mp4 red moves", "give a target in quotes"),
        ("what-if --without red empty.mp4", "goes before --without"),
        ("build features . --out o --backbone x", "butfor build features --help"),
        ("why words.mp4", "cannot be read as a video"),
        ("why .", "is a folder"),
        ("why CLIP --zone far=700,0,800,50", "outside the frame, which is 640 wide"),
        ("why CLIP --zone unit=0.1,0.2,0.5,0.6", "in pixels"),
        ("why CLIP --zone a=0,0,9,9 --zone A=0,0,5,5", "two zones"),
        ("why CLIP --fps 30", "only to a table"),
        ("what-if CLIP --without purple", "no object fits 'purple'"),
        ("what-if CLIP", "--without"),
        ("demo --out words.mp4", "already exists"),
        ("demo --out demo.txt", ".mp4"),
        ("explain", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line(capsys, clip, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.mp4").write_text("not a video\n" * 99)
    assert main([clip if word == "CLIP" else word for word in arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [("[]", "numpy av cv2 pymunk"), ("['why', sys.argv[1]]", "torch transformers scipy pydantic")],
)
def test_only_what_is_needed_is_loaded(clip, arguments, absent):
    code = f"import sys; from butfor.cli.main import main; main({arguments}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, clip], capture_output=True, text=True, check=True
    )
    assert not set(absent.split()) & set(loaded.stdout.splitlines()[-1].split())
