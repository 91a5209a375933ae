"""Each limit of docs/limits.md, at its real size."""

import json
import os
import shutil
import zipfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scenes import scene_file
from test_logs import elan
from test_video import encode

import butfor
from butfor import InputError
from butfor.core import limits
from butfor.core.times import parse_seconds
from butfor.datasets.carve.layouts import read_layouts
from butfor.files.arrays import open_npz
from butfor.files.captions import read_captions
from butfor.files.track_tables import read_tracks
from butfor.files.video import Video
from butfor.learning.checkpoints import Checkpoint
from butfor.rankers.predictions import read_predictions

STORED = Path(__file__).parent / "stored"


def past(limit, what=""):
    return pytest.raises(InputError, match=f"{what}.* is past the limit of {limit:,}(?![,\\d])")


def saved(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def tracks_text(times, name="a"):
    return "time,id,x,y\n" + "".join(f"{t},{name},{n},0\n" for n, t in enumerate(times))


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    manual = manual.replace(" MB", ",000,000").replace(" GB", ",000,000,000")
    manual = manual.replace("8192 x 8192", f"{8192**2:,}").replace("1e12", f"{10**12:,}")
    stated = {word.strip(";") for word in manual.split()}
    named = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
    assert not [name for name, value in named.items() if f"{value:,}" not in stated]


@pytest.mark.parametrize(
    ("stored", "name", "limit", "read"),
    [
        (None, "a.mp4", limits.MAX_VIDEO_BYTES, butfor.events),
        (None, "a.csv", limits.MAX_TEXT_BYTES, butfor.events),
        (None, "a.json", limits.MAX_TEXT_BYTES, butfor.events),
        (None, "a.toml", limits.MAX_SETTINGS_BYTES, read_layouts),
        (None, "a.parquet", limits.MAX_ARRAY_BYTES, lambda path: read_predictions(path, [])),
        (None, "a.npz", limits.MAX_ARRAY_BYTES, lambda path: open_npz(path).__enter__()),
        ("cake-1", "dataset.json", limits.MAX_SETTINGS_BYTES, butfor.load_dataset),
        (
            "cake-1",
            "questions.parquet",
            limits.MAX_ARRAY_BYTES,
            lambda folder: butfor.load_dataset(folder).table(),
        ),
        *(
            ("checkpoint-1/cern", name, limit, lambda folder: Checkpoint.read(folder, "ranker"))
            for name, limit in (
                ("model.json", limits.MAX_SETTINGS_BYTES),
                ("model.safetensors", limits.MAX_WEIGHT_BYTES),
            )
        ),
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="the files would not be sparse")
def test_sizes_of_files(tmp_path, stored, name, limit, read):
    if stored:
        shutil.copytree(STORED / stored, tmp_path, dirs_exist_ok=True)
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    with past(limit, "bytes"):
        read(tmp_path if stored else tmp_path / name)
    (tmp_path / name).unlink()


def test_a_small_parquet_file_of_many_rows(tmp_path):
    zeros = pa.array(np.zeros(limits.MAX_ROWS + 1, np.int8))
    pq.write_table(pa.table({"score": zeros}), path := tmp_path / "a.parquet")
    with past(limits.MAX_ROWS, "rows"):
        read_predictions(path, [])


def test_a_small_npz_file_that_claims_much(tmp_path):
    np.savez(path := tmp_path / "a.npz", ids=["a"])
    with open_npz(path) as held:
        assert held["ids"].tolist() == ["a"]
    with zipfile.ZipFile(path, "a") as packed:
        packed.writestr("features.npy", b"")
        packed.getinfo("features.npy").file_size = limits.MAX_ARRAY_BYTES
    with past(limits.MAX_ARRAY_BYTES, "bytes unpacked"), open_npz(path):
        pass


def jpegs(path, sizes):
    """A video whose frames have these sizes, and whose header has the first."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", 25, width=sizes[0][0], height=sizes[0][1])
        stream.pix_fmt = "yuvj420p"
        for at, (width, height) in enumerate(sizes):
            codec = av.CodecContext.create("mjpeg", "w")
            codec.width, codec.height, codec.pix_fmt = width, height, "yuvj420p"
            codec.time_base = Fraction(1, 25)
            gray = np.full((height * 3 // 2, width), 128, np.uint8)
            (packet,) = codec.encode(av.VideoFrame.from_ndarray(gray, "yuvj420p")) + codec.encode()
            packet.stream, packet.pts, packet.dts, packet.time_base = (
                stream,
                at,
                at,
                codec.time_base,
            )
            container.mux(packet)
    return path


def test_sizes_of_frames(tmp_path):
    small, large = (96, 64), (8192, 8194)
    growing = Video(jpegs(tmp_path / "a.mkv", [small, (192, 128), small]))
    assert [pixels.shape for _, pixels in growing.frames()] == [(64, 96, 3)] * 3
    with past(limits.MAX_FRAME_PIXELS):
        Video(jpegs(tmp_path / "b.mkv", [large]))
    late = Video(jpegs(tmp_path / "c.mkv", [small] * 30 + [large]))
    with past(limits.MAX_FRAME_PIXELS):
        list(late.frames())


def test_wide_pixels_count_as_they_are_shown(tmp_path):
    def widen(stream):
        stream.width = stream.height = 512
        stream.codec_context.sample_aspect_ratio = Fraction(257)

    with past(limits.MAX_FRAME_PIXELS):
        Video(encode(tmp_path / "a.mp4", stamps=range(2), setup=widen))


def test_durations(tmp_path):
    day = limits.MAX_SECONDS
    assert Video(encode(tmp_path / "a.mkv", stamps=[0, day - 1], rate=1)).seconds == day
    with past(day, "seconds"):
        Video(encode(tmp_path / "b.mkv", stamps=[0, day], rate=1))
    with past(day, "seconds"):  # its header states none
        list(Video(encode(tmp_path / "c.mkv", stamps=[0, day + 1], rate=1, live="1")).frames())
    with past(day, "seconds"):
        butfor.events(saved(tmp_path, "a.csv", tracks_text([0, 1, 2, 3, day + 1])))
    years = saved(tmp_path, "log.csv", "time,text\n1950-01-01 0:00,a\n2050-01-01 0:00,b\n")
    assert len(butfor.events(years).events) == 2


def ring(corners):
    return [
        [round(5 * f(2 * np.pi * n / corners), 6) for f in (np.cos, np.sin)] for n in range(corners)
    ]


DISC = {"radius": 1, "at": [10, 10]}
LINE = {"shape": "line", "points": [[n, 40 + n % 2] for n in range(2000)]}


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"duration": 86_401, "rate": 1}, limits.MAX_SECONDS),
        ({"duration": 84_000}, limits.MAX_SAMPLES),
        ({"objects": [DISC | {"radius": 1e-3, "velocity": [20, 0]}]}, limits.MAX_STEP_RATE),
        (
            {"objects": [{"shape": "polygon", "points": ring(101), "at": [9, 9]}]},
            limits.MAX_CORNERS,
        ),
        ({"fixed": [LINE] * 2}, limits.MAX_FIXED_PARTS),
        ({"fixed": [LINE] * 6}, limits.MAX_POINTS),
        ({"zones": {f"z{n}": [0, 0, 9, 9] for n in range(201)}}, limits.MAX_ZONES),
        ({"zones": {"z" * 201: [0, 0, 9, 9]}}, limits.MAX_NAME),
    ],
)
def test_scenes(tmp_path, changes, limit):
    with past(limit):
        butfor.events(scene_file(tmp_path, **changes))


def test_a_scene_of_endless_knocks(tmp_path):
    balls = [{"radius": 1, "at": [0, 3 * n], "velocity": [6, 0]} for n in range(20)]
    walls = [{"shape": "box", "size": [9, 200], "at": [x, 30]} for x in (-5.6, 5.6)]
    settings = {"rate": 60, "substeps": 1, "bounce": 1, "duration": 400}
    with past(limits.MAX_EVENTS, "events"):
        butfor.events(scene_file(tmp_path, objects=balls, fixed=walls, **settings))


def nested(depth):
    return '[{"start": 0, "text": "a", "more": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}]"


def srt(text):
    return f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n"


TEXTS = {
    "moments.csv": (lambda: tracks_text(range(250_001)), limits.MAX_FRAMES),
    "rate.csv": (lambda: tracks_text(np.arange(9) / 20_000), limits.MAX_RATE),
    "gap.csv": (lambda: tracks_text([*np.arange(9) / 30, 334]), limits.MAX_GAP),
    "id.csv": (lambda: tracks_text(range(9), "a" * 201), limits.MAX_NAME),
    "samples.csv": (
        lambda: "time,id,x,y\n" + "".join(f"{n},{n % 200},0,0\n" for n in range(25_001)),
        limits.MAX_SAMPLES,
    ),
    "lines.csv": (lambda: "\n" * 20_000_001, limits.MAX_ROWS),
    "line.csv": (lambda: "," * 1_000_001, limits.MAX_LINE),
    "text.csv": (lambda: "start,text\n0," + "a" * 2001, limits.MAX_CAPTION),
    "time.csv": (lambda: "start,end,text\n0,1.1e12,a", limits.MAX_NUMBER),
    "events.json": (
        lambda: '{"text": "a", "events": [' + "0," * 10**6 + "0]}",
        limits.MAX_CAPTIONS,
    ),
    "events.jsonl": (lambda: "0\n" * 1_000_001, limits.MAX_CAPTIONS),
    "cues.srt": (lambda: "-->\n" * 1_000_001, limits.MAX_CAPTIONS),
    "cue.srt": (lambda: srt("<a" * 10_001), limits.MAX_CUE),
    "digits.json": (lambda: f'[{{"start": {10**100}, "text": "a"}}]', limits.MAX_DIGITS),
    "deep.json": (lambda: nested(51), limits.MAX_NESTING),
    "deeper.jsonl": (lambda: nested(100_000), limits.MAX_NESTING),
    "deep.eaf": (lambda: "<a>" * 51 + "</a>" * 51, limits.MAX_NESTING),
    "deeper.eaf": (lambda: "<a>" * 100_000 + "</a>" * 100_000, limits.MAX_NESTING),
}


@pytest.mark.parametrize("name", TEXTS)
def test_tables_and_logs(tmp_path, name):
    text, limit = TEXTS[name]
    with past(limit):
        butfor.events(saved(tmp_path, name, text()))


def test_takes_may_be_hours_apart(tmp_path):
    rows = [
        f"{at + n / 30},{name},{n},0,5" for at, name in ((0, "a"), (7200, "b")) for n in range(9)
    ]
    path = saved(tmp_path, "a.csv", "\n".join(["time,id,x,y,r", *rows]))
    assert [start for start, _ in butfor.events(path).shots] == [0, 7200]


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert butfor.events(saved(tmp_path, "a.json", nested(50))).events[0].text == "a"


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 50 + "]" * 50,
        "a = " + "{b = " * 100_000,
        "a" + ".b" * 500_000 + " = 1",
        "[a" + ' . "b"' * 200_000 + "]",
    ],
    ids=["lists", "tables", "a key", "a header"],
)
def test_nesting_of_layouts(tmp_path, text):
    with past(limits.MAX_NESTING):
        read_layouts(saved(tmp_path, "a.toml", text))


def test_entities_are_never_expanded(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(3))
    text = (
        elan().replace("?>", f'?><!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]>').replace("cat", "&e3;")
    )
    with pytest.raises(InputError, match="no DOCTYPE"):
        butfor.events(saved(tmp_path, "a.eaf", text))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"target": "a" * 301}, "limit of 300"),
        ({"scale": "1" * 301}, "limit of 300"),
        ({"scale": 1e13}, "is not pixels a metre"),
        ({"fps": 1e-300}, "fps must be from"),
        ({"fps": "25"}, "fps must be above 0"),
        ({"end": -1e308}, "end: 1e.308 seconds is past"),
        ({"zones": "z=0,0,1e13,9"}, "as a position is past"),
        ({"zones": [f"z{n}=0,0,9,9" for n in range(201)]}, "limit of 200"),
        ({"zones": {"goal": (0, 0, 9, 9), "Goal": (0, 0, 5, 5)}}, "two zones are named"),
    ],
)
def test_what_is_typed(tmp_path, options, problem):
    with pytest.raises(InputError, match=problem):
        butfor.why(saved(tmp_path, "a.csv", tracks_text(range(9))), **options)


def rewritten(tmp_path, stored, name, keys, value):
    folder = shutil.copytree(STORED / stored, tmp_path / "copy")
    node = content = json.loads((folder / name).read_text())
    for key in keys[:-1]:
        node = node[key]
    node[keys[-1]] = value
    (folder / name).write_text(json.dumps(content))
    return folder


def test_settings_cannot_ask_for_a_larger_network_than_the_weights(tmp_path, monkeypatch):
    from butfor.rankers import learned

    keys = ["settings", "design", "width"]
    folder = rewritten(tmp_path, "checkpoint-1/cern", "model.json", keys, 256)
    monkeypatch.setattr(learned, "Learned", lambda *_: pytest.fail("the network was made"))
    with pytest.raises(InputError, match="do not fit"):
        learned.load_ranker(Checkpoint.read(folder, "ranker"))


@pytest.mark.parametrize(
    ("stored", "kind", "keys", "value"),
    [
        ("epic-1/oracle", "oracle", ["data", "visual"], limits.MAX_FEATURES + 1),
        ("answerer-1/comem", "answerer", ["features", "widths"], [6, limits.MAX_FEATURES + 1]),
        ("answerer-1/comem", "answerer", ["features"], {"widths": [6, 6]}),
        ("checkpoint-1/cern", "ranker", ["data"], {"inputs": "label"}),
    ],
)
def test_faulty_settings_of_a_checkpoint(tmp_path, stored, kind, keys, value):
    with pytest.raises(InputError, match=f"model.json: settings: {'.'.join(keys)}"):
        Checkpoint.read(rewritten(tmp_path, stored, "model.json", ["settings", *keys], value), kind)


@pytest.mark.parametrize(
    ("stored", "keys", "value"),
    [
        ("features-1", ["counts", "shards"], 10**9),
        ("carve-1", ["counts", "robust"], None),
        ("carve-1", ["videos"], limits.MAX_VIDEOS + 1),
        ("cake-1", ["counts", "dropped"], 3),
        ("epic-1", ["preset"], float("nan")),
    ],
)
def test_faulty_settings_of_a_dataset(tmp_path, stored, keys, value):
    with pytest.raises(InputError, match=r"dataset\.json: is damaged"):
        butfor.load_dataset(rewritten(tmp_path, stored, "dataset.json", keys, value))


def test_a_message_is_one_short_line_whatever_it_quotes():
    assert str(InputError("a\nb \x1b[2J \ud800 é")) == r"a b \x1b[2J \ud800 é"
    long = str(InputError(f"zone {'z' * 10**6} has no area"))
    assert len(long) <= 2000 and long.startswith("zone z") and long.endswith("z has no area")


def test_a_sign_is_the_whole_times():
    assert [parse_seconds(text) for text in ("-0:01.5", "-1:30", "-20 ms")] == [-1.5, -90, -0.02]
    for text in ("1:-30", "1:" * 400 + "1", "1" + "ms" * 2000):
        with pytest.raises(ValueError):
            parse_seconds(text)


def test_a_size_too_small_to_square_is_no_size(tmp_path):
    text = tracks_text(np.arange(9) / 30).replace("y\n", "y,r\n").replace(",0\n", ",0,1e-300\n")
    assert read_tracks(path := saved(tmp_path, "a.csv", text))[0].things[0].shape.radius == 0
    assert butfor.events(path).objects[0].radius > 0


@pytest.mark.parametrize(
    ("name", "timing"),
    [
        ("a.srt", "00:00:03 --> 00:00:04"),
        ("a.srt", "00:00:03,000 --> soon"),
        ("a.vtt", "x:00:03.000 --> 00:00:04.000"),
        ("a.vtt", "00:00:03,000 --> 00:00:04,000"),
    ],
)
def test_a_cue_with_a_faulty_time_is_not_lost(tmp_path, name, timing):
    text = f"00:00:01.000 --> 00:00:02.000\none\n\n{timing}\ntwo\n"
    with pytest.raises(InputError, match=f"'{timing}' is not as in"):
        read_captions(saved(tmp_path, name, text))
