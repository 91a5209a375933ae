"""Event logs: reading them as people have them, writing them back, and `why` on them."""

import json
import random
import sys

import numpy as np
import pytest

import butfor
from butfor.cake.settings import ENCODER, STUDENT_BASE
from butfor.cli.main import main
from butfor.core.events import logged
from butfor.files.logs import read_log, write_log
from butfor.files.video import write_video
from butfor.rankers import text

EVENTS = [
    (0.5, 4.0, "A title is shown on the screen"),
    (4.0, 9.25, "A woman fills a caf\u00e9's kettle"),
    (10.0, 62.0, "She puts the kettle on the stove"),
    (70.0, 72.5, "A cat walks past the window"),
    (75.0, 81.0, "The kettle whistles on the stove"),
]
TIMELINE = tuple(logged(id, *event) for id, event in enumerate(EVENTS, 1))


def table(header="start,end,text", time=str, separator=","):
    rows = [separator.join([time(start), time(end), words]) for start, end, words in EVENTS]
    return "\n".join([header, *rows]) + "\n"


def clock(seconds):
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"


def saved(tmp_path, content, name="log.csv"):
    (path := tmp_path / name).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return path


def cues(mark):
    return "".join(
        f"{n}\n{clock(start)} --> {clock(end)}\n".replace(".", mark) + f"{words}\n\n"
        for n, (start, end, words) in enumerate(EVENTS, 1)
    )


def elan():
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{n}{side}" TIME_VALUE="{round(1000 * event[side])}"/>'
        for n, event in enumerate(EVENTS)
        for side in (0, 1)
    )
    own = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{n}0" '
        f'TIME_SLOT_REF2="t{n}1"><ANNOTATION_VALUE>{event[2]}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for n, event in enumerate(EVENTS)
    )
    gloss = (
        '<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a3">'
        "<ANNOTATION_VALUE>Katze</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    )
    return (
        '<?xml version="1.0" '
        f'encoding="UTF-8"?><ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>'
        f'<TIER TIER_ID="deeds">{own}</TIER><TIER TIER_ID="de" PARENT_REF="deeds">{gloss}</TIER>'
        '<TIER TIER_ID="default"/></ANNOTATION_DOCUMENT>'
    )


ACTIVITYNET = {"timestamps": [e[:2] for e in EVENTS], "sentences": [f" {e[2]}" for e in EVENTS]}
HEADER, *ROWS = table().splitlines()
FORMS = {
    "semicolons.csv": table("start;end;text", lambda t: str(t).replace(".", ","), ";"),
    "bom.csv": table().encode("utf-8-sig"),
    "utf-16.txt": table("start\tend\ttext", str, "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "case.csv": table("Start Time (s),STOP,Description"),
    "title.csv": "Kitchen log, Tuesday\n\n" + table(),
    "blank.csv": table().replace("\n", "\n,,\n\n"),
    "shuffled.csv": "\n".join([HEADER, *ROWS[::-1]]),
    "clock.csv": table("begin,finish,event", clock),
    "units.csv": table(time=lambda t: f"{int(t // 60)}m {t % 60}s"),
    "ms.csv": table("start_ms,end_ms,label", lambda t: f"{t * 1000:.0f}"),
    "duration.csv": "\n".join(
        ["onset,duration,action", *(f"{a},{b - a},{w}" for a, b, w in EVENTS)]
    ),
    "audacity.txt": table("", str, "\t"),
    "log.srt": cues(","),
    "log.vtt": "WEBVTT\n\n" + cues("."),
    "log.eaf": elan(),
    "activitynet.json": json.dumps({"v_a": ACTIVITYNET}),
    "mecd.json": json.dumps([{"v_a": ACTIVITYNET | {"relation": "0110", "cot": ["a secret"]}}]),
    "ms.jsonl": "\n".join(
        json.dumps({"start_ms": 1000 * a, "end_ms": 1000 * b, "text": w}) for a, b, w in EVENTS
    ),
    "whisper.json": json.dumps(
        {"text": "all", "chunks": [{"timestamp": e[:2], "text": e[2]} for e in EVENTS]}
    ),
    "merged.csv": "\n".join([f"video,{HEADER}", f"A,{ROWS[0]}", *(f",{row}" for row in ROWS[1:])]),
    "list.json": json.dumps([{"Start": a, "End": b, "Event": w} for a, b, w in EVENTS]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_timeline(tmp_path, name):
    assert butfor.events(saved(tmp_path, FORMS[name], name)).events == TIMELINE


@pytest.mark.parametrize(
    ("content", "apart"),
    [
        ("Date,Time,Event\n2026-03-01,16:00,earlier\n2026-03-02,9:00,later\n", 17 * 3600),
        ("Date,Time,Event\n46082,16:00,earlier\n46083,9:00,later\n", 17 * 3600),
        ("Day,Time,Event\n1,16:00,earlier\n2,9:00,later\n", 17 * 3600),
        ("Date,Time,Event\n20260228,16:00,earlier\n20260301,9:00,later\n", 17 * 3600),
        ("time,event\n0,\x1b[32mearlier\x1b[0m\n1\uff1a05,later\n", 65),
        ("Start (hh:mm),Event\n09:30,earlier\n10:15,later\n", 2700),
        ("timestamp,event\n1709337000000,earlier\n1709337005000,later\n", 5),
        ("Notes from Tuesday\n0:00 earlier\n0:09 she puts a note in a book\n", 9),
        ("My talk\n[0:00] earlier\n1:05 - later\n", 65),
    ],
)
def test_more_ways_to_tell_the_time(tmp_path, content, apart):
    one, other = butfor.events(saved(tmp_path, content, "a.txt")).events
    assert (one.text, other.start - one.start) == ("earlier", apart)


def test_events_at_one_time_keep_their_order(tmp_path):
    rows = ["9,start", "10,valve opens", "10,alarm sounds", "11,woman sits"]
    for listed in (rows, rows[::-1]):
        path = saved(tmp_path, "\n".join(["time,event", *listed]))
        assert [event.text for event in butfor.events(path, fps=30).events][1:3] == [
            "valve opens",
            "alarm sounds",
        ]
        assert butfor.events(path, fps=30).events[0].start == 9
    with pytest.raises(butfor.InputError, match="fits no event"):
        butfor.why(path, "man sits", method="words")


def test_utf_8_is_never_taken_for_another_encoding(tmp_path):
    words = "\u66f4\u80cc\u6276\u8fa3" * 5
    timeline = (logged(1, 0, 0, words), *TIMELINE[1:])
    write_log(path := tmp_path / "a.json", timeline, butfor.Happenings(events=timeline).to_dict())
    assert read_log(path) == timeline


def test_frames_columns_and_tiers(tmp_path):
    frames = saved(tmp_path, table("start_frame,stop_frame,narration", lambda t: f"{t * 40:.0f}"))
    assert butfor.events(frames, fps=40).events == TIMELINE
    with pytest.raises(butfor.InputError, match="counts frames; give --fps"):
        butfor.events(frames)
    own = saved(tmp_path, table("Von,Bis,Was passiert"), "own.csv")
    columns = ["start=von", "end=Bis", "text=Was passiert"]
    assert butfor.events(own, columns=columns).events == TIMELINE
    with pytest.raises(butfor.InputError, match=r"'Von,Bis,Was passiert'.*--column"):
        butfor.events(own)
    gloss = butfor.events(saved(tmp_path, elan(), "a.eaf"), columns={"text": "de"})
    assert gloss.events == (logged(1, 70, 72.5, "Katze"),)


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        ("2026-03-01 23:59:30", "2026-03-02 00:00:15.5", 45.5),
        ("2026-03-01T10:00:00Z", "2026-03-01T11:30:00+01:00", 1800),
        ("28/02/2026 23:00", "01/03/2026 01:00", 7200),
        ("3/4/26 11:59:00 AM", "3/4/26 1:00:00 PM", 3660),
        ("31 Dec 2026 23:00", "1 Jan 2027 0:00", 3600),
        ("11:50 AM", "12:05:30 pm", 930),
        ("00:00:01:05", "00:00:03:15", 2.4),
        ("59:50", "1:00:10", 20),
    ],
)
def test_clock_times(tmp_path, first, second, apart):
    path = saved(tmp_path, f"time,event\n{second},later\n{first},earlier\n")
    one, other = butfor.events(
        path, fps=25 if first.count(":") == 3 and "T" not in first else None
    ).events
    assert (one.text, other.start - one.start) == ("earlier", pytest.approx(apart))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", table().replace("62.0", "6.2"), "line 4: 'She puts.* ends at 6.2 s, before"),
        (
            "a.srt",
            cues(",").replace("00:01:02", "00:00:02"),
            "event 3: 'She puts.* before its start",
        ),
        ("a.csv", table().replace("70.0", ""), "line 5: 'A cat.* has no start"),
        ("a.csv", table().replace("70.0", "noon"), "line 5: start 'noon' is not a"),
        ("a.csv", "time,text\n2026-03-01 10:00,a\n10:05,b\n", "some of its times have a date"),
        ("a.csv", "time,text\n01/02/2026 10:00,a\n02/02/2026 9:00,b\n", "month could come first"),
        ("a.csv", "date,time,text\n260301,10:00,a\n", "line 2: '260301' is not a date"),
        ("a.csv", "start,text\n1,\n", "holds no events"),
        ("a.csv", "time,text\n11:50 PM,a\n12:10 AM,b\n", "may run past midnight"),
        ("a.csv", "time,text\n12:50,a\n12:58,b\n1:05,c\n", "line 4: 1:05 follows 12:58"),
        ("a.csv", "time,text\n9:30,a\n1:05 PM,b\n", "some of its times have AM or PM"),
        ("a.json", '[{"wann": 5, "text": "a"}]', "needs the columns start and text; its keys"),
        ("a.eaf", "<ANNOTATION_DOCUMENT", "is not an ELAN file"),
    ],
)
def test_faults_are_named(tmp_path, name, content, words):
    with pytest.raises(butfor.InputError, match=words):
        butfor.events(saved(tmp_path, content, name))


def test_a_file_of_several_videos_asks_which(tmp_path):
    other = {"timestamps": [[3, 1]], "sentences": ["Faulty, and not asked about."]}
    path = saved(tmp_path, json.dumps({"v_a": ACTIVITYNET, "v_b": other}), "a.json")
    with pytest.raises(butfor.InputError, match="has 2 videos; choose with --video from: v_a, v_b"):
        butfor.why(path)
    assert butfor.events(path, video="clips/a.mp4").events == TIMELINE
    with pytest.raises(butfor.InputError, match="has no one video 'c'"):
        butfor.why(path, video="c")


def test_both_layouts_of_epic_kitchens(data):
    official, bare = (
        butfor.events(data / "epic" / name, video="P01_11").events
        for name in ("EPIC_100_validation.csv", "validation.csv")
    )
    assert [event.text for event in official[:2]] == ["take plate", "put down plate"]
    assert [event.text for event in bare[:2]] == ["take plate", "put plate"]
    assert np.allclose([e.start for e in official], [e.start for e in bare], atol=0.1)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".vtt"])
def test_any_timeline_comes_back_as_it_was_written(tmp_path, suffix):
    chance = random.Random(0)
    words = ["=1+1", "<b>&amp;", 'a "b", c;', "\u00fc\u4e2d", "-5", "it's", "@x", "a --> b", "7"]
    for number in range(20):
        starts = sorted(chance.sample(range(5_000_000), 6))
        timeline = tuple(
            logged(id, at / 1000, (at + 1500) / 1000, " ".join(chance.sample(words, 3)))
            for id, at in enumerate(starts, 1)
        )
        path = tmp_path / f"{number}{suffix}"
        write_log(path, timeline, butfor.Happenings(events=timeline).to_dict())
        assert read_log(path) == timeline
        assert suffix != ".csv" or (",=" not in path.read_text() and ',"=' not in path.read_text())


def test_a_scenes_timeline_can_be_corrected_and_brought_back(tmp_path, capsys):
    clip, out = str(tmp_path / "demo.mp4"), tmp_path / "events.csv"
    assert main(["demo", "--out", clip]) == main(["events", clip, "--out", str(out)]) == 0
    assert main(["events", clip, "--out", str(out)]) == 2
    out.write_text(out.read_text("utf-8").replace("blue ball", "the cue ball"), "utf-8")
    assert butfor.events(out).events[0].text == "the cue ball hits green ball"


@pytest.mark.parametrize(
    ("target", "id"),
    [(None, 5), (3, 3), ("#4", 4), ("@1:10", 4), ("@30", 3), ("WHISTLE", 5), ("stove puts", 3)],
)
def test_targets(tmp_path, target, id):
    assert butfor.why(saved(tmp_path, table()), target, method="words").target.event == id


def test_what_cannot_be_asked(tmp_path):
    path = saved(tmp_path, table())
    for target, words in (
        ("kettle", "several events.* 2 .* 3 .* 5"),
        ("dog", "no event"),
        (9, "no"),
    ):
        with pytest.raises(butfor.InputError, match=words):
            butfor.why(path, target, method="words")
    first = butfor.why(path, 1, method="words")
    assert (first.verdict, first.reason) == ("cannot-tell", "no event comes before it")
    with pytest.raises(butfor.InputError, match="cannot be replayed"):
        butfor.what_if(path, "cat")
    with pytest.raises(butfor.InputError, match="no places for a zone"):
        butfor.why(path, zones={"a": (0, 0, 9, 9)})


def test_why_weighs_meaning_over_position(tmp_path, hub, capsys):
    hub(ENCODER), hub(STUDENT_BASE)
    path = saved(tmp_path, table())
    assert main(["why", str(path), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["method"], answer["tested"], answer["verdict"]) == ("text", False, "explained")
    assert (answer["causes"][0]["trigger"], answer["causes"][0]["objects"]) == (3, [])
    assert answer["unlikely"][-1]["trigger"] == 1
    assert butfor.why(path, method="position").causes[0].trigger == 4
    assert "judgements from the text, not tested causes" in str(butfor.why(path))


def without_models(monkeypatch):
    for name in ("butfor.rankers.senses", "butfor.vision.narration", "butfor.language.sight"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.delitem(sys.modules, "butfor.learning.pretrained", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)


def test_without_the_extra_words_are_weighed_and_it_says_so(tmp_path, monkeypatch):
    without_models(monkeypatch)
    answer = butfor.why(saved(tmp_path, table()))
    assert (answer.method, answer.verdict) == ("words", "explained")
    assert "pip install '.[language]'" in answer.notes[-1]


def test_a_long_log_is_weighed_near_its_target(tmp_path):
    rows = [f"{n},{n + 1},someone does thing {n}" for n in range(3000)]
    answer = butfor.why(saved(tmp_path, "\n".join([HEADER, *rows])), 2000, method="words")
    weighed = sorted([cause.trigger for cause in answer.causes] + list(answer.unlikely))
    assert weighed == list(range(1990, 2000))
    assert "only the last 10 of the 1,999 earlier events" in answer.notes[0]


def test_your_own_ranker_gets_a_logs_events(tmp_path):
    def kettles(question):
        return [0.9 * ("kettle" in event.text) for event in question.candidates]

    answer = butfor.why(saved(tmp_path, table()), method=kettles)
    assert [cause.trigger for cause in answer.causes] == [3, 2]


@pytest.fixture
def everyday(tmp_path):
    """Three shots, in each of which the whole picture churns."""
    chance = np.random.default_rng(0)
    shots = (colour for colour in ((160, 0, 0), (0, 160, 0), (0, 0, 160)) for _ in range(15))
    churn = (chance.integers(96, size=(8, 8, 1)).repeat(12, 0).repeat(12, 1) + c for c in shots)
    write_video(path := tmp_path / "home.mp4", (frame.astype(np.uint8) for frame in churn), 10)
    return path


@pytest.mark.captions
def test_an_everyday_video_is_cut_into_captioned_events(everyday, hub, monkeypatch):
    hub(ENCODER), hub(STUDENT_BASE)
    monkeypatch.setattr(
        "butfor.vision.narration.DESCRIBER", hub("HuggingFaceTB/SmolVLM-256M-Instruct")
    )
    answer = butfor.why(everyday)
    assert (answer.verdict, answer.method, answer.tested) == ("explained", "text", False)
    assert [event.start for event in answer.events] == pytest.approx([0, 1.5, 3], abs=0.3)
    assert answer.events == butfor.events(everyday).events
    assert butfor.why(everyday, "the striker scores").verdict == "cannot-tell"
    assert butfor.why(everyday, zones={"goal": (0, 0, 20, 20)}).verdict == "cannot-tell"


@pytest.mark.captions
def test_without_the_extra_an_everyday_video_says_what_to_install(everyday, monkeypatch):
    without_models(monkeypatch)
    answer = butfor.why(everyday)
    assert answer.verdict == "cannot-tell"
    assert "pip install '.[language]'" in answer.reason


def mecd(path, count, **more):
    """The cause is the event that names the target's thing."""
    chance, things, videos = (
        random.Random(0),
        ["cup", "rope", "ball", "door", "drum", "kite", "fence"],
        [],
    )
    for number in range(count):
        named, cause = chance.sample(things, 4), chance.randrange(4)
        sentences = [f"A man takes the {thing}." for thing in named] + [
            f"The {named[cause]} falls."
        ]
        video = {"timestamps": [[n, n + 1] for n in range(5)], "sentences": sentences}
        videos.append({f"v{number}": video | {"relation": [f"{8 >> cause:04b}"]} | more})
    path.write_text(json.dumps(videos))
    return path


def test_mecd_is_scored_and_cross_validated(tmp_path):
    path, out = mecd(tmp_path / "a.json", 100, cot=["a secret"]), tmp_path / "p.csv"
    scored = butfor.evaluate("mecd", path, "words", folds=4, out=out)
    assert (scored.n, scored.metrics["accuracy"]) == (400, 1)
    assert (scored.baselines["never"]["accuracy"], scored.baselines["always"]["accuracy"]) == (
        0.75,
        0.25,
    )
    assert scored.baselines["position"]["accuracy"] < 0.7
    assert butfor.evaluate("mecd", path, predictions=out).metrics == scored.metrics
    with pytest.raises(butfor.InputError, match=r"video v0: .* relation of 4 digits"):
        butfor.evaluate("mecd", mecd(path, 3, relation="101"), "words")


def test_the_shipped_weights_are_never_scored_on_their_own_videos(data):
    path = data / "mecd" / "train.json"
    scored = butfor.evaluate("mecd", path, "words")
    assert (scored.setting["folds"], scored.n) == (5, 3246)
    names, cases = butfor.datasets.mecd.read_mecd(path)
    shipped = text.Weights.read()
    assert shipped.videos.split() == sorted(text.digests(names))
    again = text.fitted("words", text.weighed("words", cases))
    assert again.weights == pytest.approx(shipped.models["words"].weights, abs=2e-3)


def test_your_own_weights(tmp_path, hub):
    hub(ENCODER), hub(STUDENT_BASE)
    weights = butfor.train("text", mecd(tmp_path / "a.json", 60), tmp_path / "mine")
    path = saved(
        tmp_path, "start,text\n0,A man takes the kite.\n1,A man takes the cup.\n2,The kite falls."
    )
    assert [cause.trigger for cause in butfor.why(path, method=weights).causes] == [1]
    with pytest.raises(butfor.InputError, match="already exists"):
        butfor.train("text", tmp_path / "a.json", tmp_path / "mine")
