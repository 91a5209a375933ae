"""Mutated inputs get an answer or one line of refusal: no crash, warning, hang or glut of memory.

For other seeds: python tests/test_fuzzing.py FIRST COUNT KIND...
A case's input is left in the folder that its fault names.
"""

import csv
import faulthandler
import io
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
import traceback
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import butfor
from butfor.cake.settings import ENCODER

STORED = Path(__file__).parent / "stored"
SECONDS = 10  # of the processor, for a case
MEMORY = 4 * 2**30  # bytes, of which the libraries reserve over one
NUMBERS = [0, -1, 1, 2, 0.5, -0.0, 1e-6, 1e-30, 5e-324, 1e6, 1e9, -1e9, 1e11, 2**63, 1e30, 1.7e308]
NUMBERS += [-1.7e308, 10**90, 10**400, float("nan"), float("inf")]
TEXTS = ["", " ", "a", "1", "\n", "a\nb", "\0", "\x1b[2J", "\ud800", "\u00b2", "\u0663", "=1", "'"]
TEXTS += ["(" * 5000, "9" * 5000, "ms" * 2000, "1:" * 400, "a " * 3000, "<a" * 3000, "../a", "{}"]
TEXTS += ["1e999", "0:61", "-0:01", "25:00 pm", "9999-99-99 1:00", "0001-01-01 0:00+23:59", "1.2.3"]
OTHERS = [None, True, [], {}, [[]], [None], {"": None}, [1, 2, 3], ["a"], {"a": 1}, "DEEP"]
MARKS = [*b"\"',;:\t\n\r[]{}<>&-=.e09 \0\xff\xc3#@"]


def odd(chance):
    return chance.choice(chance.choice([NUMBERS, NUMBERS, TEXTS, OTHERS]))


def by_bytes(chance, text):
    data = bytearray(text.encode())
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(len(data) + 1)
        stop = at + chance.choice([1, 1, 3, 40])
        match chance.randrange(6):
            case 0:
                data[at:stop] = b""
            case 1:
                data[at:at] = data[at:stop] * chance.choice([1, 2, 500])
            case 2:
                data[at : at + 1] = [chance.randrange(256)]
            case 3:
                del data[at:]
            case _:
                data[at : at + chance.randrange(2)] = [chance.choice(MARKS)]
    return bytes(data)


def by_words(chance, text):
    """A number or a word becomes something else."""
    found = list(re.finditer(chance.choice([r"\d+(?:\.\d+)?", r"[\w:.]+"]), text))
    first, stop = chance.choice(found).span() if found else (0, 0)
    return f"{text[:first]}{odd(chance)}{text[stop:]}"


def by_structure(chance, content):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    root = json.loads(json.dumps([content]))
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        every = list(places(root))
        leaves = [(node, key) for node, key in every if not isinstance(node[key], dict | list)]
        node, key = chance.choice(chance.choice([every, leaves or every]))
        other, its = chance.choice(every)
        way = chance.randrange(8) if node is not root else 7
        if type(node[key]) in (int, float) and chance.random() < 0.6:
            node[key] = chance.choice(NUMBERS)
        elif way == 0:
            del node[key]
        elif way == 1 and isinstance(node, list):
            node[key:key] = [node[key]] * chance.choice([1, 3, 30])
        elif way == 1:
            node[str(odd(chance))] = node.pop(key)
        else:
            value = other[its] if way == 2 else [node[key]] if way == 3 else odd(chance)
            node[key] = json.loads(json.dumps(value))
    return root[0]


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return str(value) if isinstance(value, float) else json.dumps(value)


def by_cells(chance, text):
    rows = list(csv.reader(text.splitlines()))
    rows = [cells + [""] * (max(map(len, rows)) - len(cells)) for cells in rows]
    row, column, value = chance.randrange(len(rows)), chance.randrange(len(rows[0])), odd(chance)
    match chance.randrange(6):
        case 0:
            rows[row:row] = [rows[row]] * chance.choice([1, 50])
        case 1:
            rows = rows[: row + 1]
        case 2:
            for cells in rows[max(row, 1) if chance.random() < 0.5 else 1 :]:
                cells[column] = value
        case 3:
            factor = chance.choice([-1, 1e-9, 1e-3, 1e3, 1e9, 1e-300, 1e300])
            columns = chance.choice([[column], range(2, len(rows[0]))])
            for cells in rows[1:]:
                for at in columns:
                    if re.fullmatch(r"[\d.]+", cells[at]):
                        cells[at] = float(cells[at]) * factor
        case _:
            rows[row][column] = value
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def mutated(chance, text, suffix):
    if (way := chance.randrange(5)) == 0:
        return by_bytes(chance, text)
    if way > 1 and suffix == ".json":
        text = json.dumps(by_structure(chance, json.loads(text)))
    elif way > 1 and suffix == ".jsonl":
        rows = by_structure(chance, list(map(json.loads, filter(None, text.split("\n")))))
        text = "\n".join(map(json.dumps, rows if isinstance(rows, list) else [rows]))
    elif way > 1 and suffix == ".toml":
        content = by_structure(chance, tomllib.loads(text))
        pairs = content.items() if isinstance(content, dict) else [("a", content)]
        text = "\n".join(f"{json.dumps(key)} = {as_toml(value)}" for key, value in pairs)
    elif way > 1 and suffix == ".csv":
        text = by_cells(chance, text)
    else:
        text = by_words(chance, text)
    depth = chance.choice([40, 900, 100_000])
    return text.replace('"DEEP"', "[" * depth + "]" * depth).encode(errors="surrogatepass")


SCENE = {
    "butfor_scene": 1,
    "size": [50, 50],
    "duration": 1,
    "gravity": 0,
    "drag": 0.1,
    "braking": 0,
    "bounce": 0.9,
    "friction": 0.1,
    "density": 1,
    "objects": [
        {"colour": "blue", "radius": 2, "at": [6, 20], "velocity": [20, 0], "mass": 9, "spin": 0},
        {"name": "red", "shape": "cube", "radius": 2, "at": [14, 20], "angle": 10},
        {"shape": "polygon", "points": [[0, 0], [3, 0], [0, 3]], "at": [40, 10]},
    ],
    "fixed": [
        {"name": "ground", "shape": "box", "size": [50, 2], "at": [25, 49]},
        {"shape": "line", "points": [[27, 12], [27, 28], [38, 28]], "radius": 0.1},
    ],
    "zones": {"goal": [20, 10, 26, 30]},
}
MOTION = [
    (step / 30, name, x, 50)
    for step in range(16)
    for name, x in (("blue", 20 + 3 * min(step, 7)), ("red", 51 + 3 * max(step - 7, 0)))
]
TRACKS = {
    "a.csv": "time,id,x,y,radius\n" + "".join(f"{t:.4f},{n},{x},{y},5\n" for t, n, x, y in MOTION),
    "bare.csv": "frame,id,x,y\n" + "".join(f"{t * 30:.0f},{n},{x},{y}\n" for t, n, x, y in MOTION),
    "mot.csv": "".join(f"{t * 30 + 1:.0f},{len(n)},{x},{y},10,10\n" for t, n, x, y in MOTION),
    "all.csv": "time (s),id,x (m),y (m),radius (m),shape,angle (deg),colour,handled\n"
    + "".join(f"{t:.4f},{n},{x / 100},{y / 100},0.07,cube,0,{n},0\n" for t, n, x, y in MOTION),
}
LAYOUT = """[own]
ramp = [{ x = [11, 13], y = 24, angle = [25, 35] }]
platform = [{ x = [30, 34], y = [20, 30] }]
button = [{ x = 20, y = 40 }]
basket = [{ x = [23, 27] }]
objects = [{ count = [1, 2], x = [6, 20], y = [4, 18], vy = 1 }, { on = "platform", vx = [-9, -8] }]
"""
DATED = """date,time,duration,event
28/02/2026,11:50 PM,1m 2s,a cup falls
01/03/2026,1:00 AM,2s,it breaks
"""
TARGETS = ["2", "#1", "@0.25", "0:00.2", "blue hits red", "why did red not enter the goal?"]
TARGETS += ["6,20@0.1 moves", "collision between blue and red", "blue knocks red into goal"]
OPTIONS = {
    "zones": ["goal=60,40,80,60", {"goal": [60, 40, 80, 60]}, ["a=1,1,30,30", "b=60,40,80,60"]],
    "scale": [340, "34px=10cm", "20,50,51,50=0.5m"],
    "start": [0.1, "0:00.1"],
    "end": [0.4, "400ms"],
    "fps": [25],
}
FILMED = {"corners": ["4,4,150,6,156,90,2,92", [[4, 4], [150, 6], [156, 90], [2, 92]]]}
FILMED |= {"capture_fps": [240]}


def shown(*answers):
    for answer in answers:
        (str(answer) + "".join(answer.notes)).encode()
        json.dumps(answer.to_dict(), allow_nan=False)


def written(chance, folder, samples):
    name = chance.choice(sorted(samples))
    text = samples[name] if isinstance(samples[name], str) else samples[name].decode("latin-1")
    (path := folder / name).write_bytes(mutated(chance, text, path.suffix))
    return path


def replayed(source, folder, **reading):
    clip = butfor.Clip(source, **reading)
    shown(butfor.events(clip, out=folder / "out.csv", tracks=folder / "tracks.csv"))
    shown(butfor.why(clip))


def scenes(chance, folder):
    scene = SCENE | chance.choice([{}, {"gravity": 15}, {"rate": 60, "substeps": 2}])
    replayed(written(chance, folder, {"a.json": json.dumps(scene)}), folder)


def tracks(chance, folder):
    replayed(written(chance, folder, TRACKS), folder)


def logs(chance, folder):
    from test_logs import FORMS

    clip = butfor.Clip(written(chance, folder, FORMS | {"dated.csv": DATED}))
    shown(butfor.events(clip, out=folder / chance.choice(["out.csv", "out.json", "out.vtt"])))
    shown(butfor.why(clip, method="words"))


def captions(chance, folder):
    from test_captions import FORMS

    from butfor.files.captions import read_captions, timed

    found = read_captions(written(chance, folder, {name: FORMS[name][0] for name in FORMS}))
    json.dumps(timed(found), allow_nan=False, ensure_ascii=False).encode()


def layouts(chance, folder):
    path = written(chance, folder, {"a.toml": LAYOUT})
    options = {"videos": 1, "labels": "paper", "video": False, "workers": 1}
    shown(butfor.build_carve(folder / "out", layouts=path, **options))


def typed(chance, folder, value):
    if isinstance(value, str) and chance.random() < 0.85:
        is_bytes = chance.random() < 0.4
        value = os.fsdecode(by_bytes(chance, value)) if is_bytes else by_words(chance, value)
    else:
        value = by_structure(chance, value)
    (folder / "typed.txt").write_text(ascii(value))
    return value


@cache
def home():
    """A folder with sound inputs."""
    from test_logs import table

    from butfor.files.video import write_video

    folder = Path(tempfile.mkdtemp())
    for name, text in {"a.json": json.dumps(SCENE), "log.csv": table(), **TRACKS}.items():
        (folder / name).write_text(text, "utf-8")
    frames = np.full((16, 96, 160, 3), 230, np.uint8)
    rows, columns = np.mgrid[:96, :160]
    for at, (_, name, x, y) in enumerate(MOTION):
        frames[at // 2, np.hypot(columns - x, rows - y) < 5] = (200 * (name == "red"), 0, 90)
    write_video(folder / "a.mp4", frames, 30)
    return folder


@cache
def clip_of(name):
    return butfor.Clip(home() / name)


def targets(chance, folder):
    if (way := chance.randrange(4)) == 0:
        target = typed(chance, folder, chance.choice(["3", "@1:10", "kettle whistles"]))
        shown(butfor.why(clip_of("log.csv"), target, method="words"))
    elif way == 1:
        words = typed(chance, folder, chance.choice(["blue, red", "6,20@0.1", "small cube"]))
        shown(butfor.what_if(clip_of("a.json"), str(words)))
    else:
        shown(butfor.why(clip_of("a.json"), typed(chance, folder, chance.choice(TARGETS))))


def options(chance, folder):
    name = chance.choice([*OPTIONS, *FILMED, "zones", "scale"])
    value = typed(chance, folder, chance.choice((OPTIONS | FILMED)[name]))
    is_filmed = name in FILMED or (name != "fps" and chance.random() < 0.2)
    replayed(home() / ("a.mp4" if is_filmed else "bare.csv"), folder, **{name: value})


def damaged(chance, folder, stored, name):
    copy = shutil.copytree(STORED / stored, folder / "copy")
    written(chance, copy, {name: (copy / name).read_text()})
    return copy


def datasets(chance, folder):
    stored = chance.choice(["carve-1", "cake-1", "epic-1", "features-1"])
    shown(dataset := butfor.load_dataset(damaged(chance, folder, stored, "dataset.json")))
    if stored == "carve-1":
        shown(butfor.evaluate("carve", dataset, "previous-event", split="train"))
    elif stored == "epic-1":
        shown(butfor.evaluate("epic-ar", dataset, split="train"))
    elif stored == "features-1":
        dataset.footage(["clip"])
    else:
        dataset.table()


def rankers(chance, folder):
    copy = damaged(
        chance, folder, f"checkpoint-1/{chance.choice(['cern', 'ripple'])}", "model.json"
    )
    shown(butfor.why(clip_of("a.json"), method=copy))
    shown(butfor.evaluate("carve", STORED / "carve-1", copy, split="train"))


def oracles(chance, folder):
    copy = damaged(chance, folder, "epic-1/oracle", chance.choice(["model.json", "known.json"]))
    rows = [f"{n},P01_01,{n},{n}.5,take,{n * n % 7 % 3},cup,{n**3 % 11 % 3}" for n in range(200)]
    header = "narration_id,video_id,start_timestamp,stop_timestamp,verb,verb_class,noun,noun_class"
    (folder / "a.csv").write_text("\n".join([header, *rows]))
    shown(butfor.build_epic_ar(folder / "a.csv", folder / "out", oracle=copy))


def answerers(chance, folder):
    copy = damaged(chance, folder, f"answerer-1/{chance.choice(['hga', 'comem'])}", "model.json")
    (folder / "a.csv").write_text("video,question,answer,a0,a1\nclip,why roll,0,hit,sleep\n")
    shown(butfor.evaluate("nextqa", folder / "a.csv", copy, blind=True))


class TooSlow(BaseException):
    pass


def fuzz(first, count, kinds):
    """Prints each fault, and then how the cases ended."""

    def stop(*_):
        raise TooSlow

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, stop)
    faulthandler.enable()
    warnings.simplefilter("error")
    ends = Counter()
    for kind, seed in ((kind, seed) for kind in kinds for seed in range(first, first + count)):
        folder = Path(tempfile.mkdtemp(prefix=f"{kind}-{seed}-"))
        signal.setitimer(signal.ITIMER_PROF, SECONDS * (5 if seed == first else 1))  # it imports
        try:
            try:
                globals()[kind](random.Random(f"{kind} {seed}"), folder)
                ends[f"{kind} answered"] += 1
            except butfor.InputError as error:
                assert str(error).isprintable() and 0 < len(str(error)) <= 2000
                ends[f"{kind} refused"] += 1
            shutil.rmtree(folder)
        except (Exception, TooSlow) as error:
            ours = [f for f in traceback.extract_tb(error.__traceback__) if "butfor" in f.filename]
            where = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in ours[:-4:-1])
            print(f"{folder}: {error!a:.120} at {where}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(json.dumps(ends))


@pytest.mark.parametrize(
    ("kinds", "count"),
    [
        ("logs captions targets", 300),
        ("scenes tracks options datasets", 80),
        ("layouts rankers oracles answerers", 30),
    ],
)
def test_mutated_inputs(tmp_path, hub, kinds, count):
    if "answerers" in kinds:
        hub(ENCODER)
    done = subprocess.run(
        [sys.executable, __file__, "0", str(count), *kinds.split()],
        env=os.environ | {"TMPDIR": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode, done.stderr) == (0, "")
    *faults, ends = done.stdout.splitlines()
    assert not faults, "\n".join(faults)
    # Mutations that were all refused, or all harmless, would show little.
    assert json.loads(ends).keys() == {
        f"{kind} {end}" for kind in kinds.split() for end in ("answered", "refused")
    }


if __name__ == "__main__":
    fuzz(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
