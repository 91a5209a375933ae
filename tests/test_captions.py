import json

import pytest

from butfor import InputError
from butfor.files.captions import read_captions

ONE, TWO = "A man, smiling, kicks a ball.", "She pours café au lait."
TIMED = [("v", ONE, 1.0, 2.5), ("v", TWO, 3.0, 64.0)]
PLAIN = [("v", ONE, None, None), ("v", TWO, None, None)]
FORMS = {
    "activitynet.json": (
        json.dumps({"v": {"timestamps": [[1, 2.5], [3, 64]], "sentences": [ONE, f" {TWO}"]}}),
        TIMED,
    ),
    "msrvtt.json": (
        json.dumps(
            {
                "videos": [{"video_id": "v"}],
                "sentences": [{"video_id": "v", "sen_id": 0, "caption": c} for c in (ONE, TWO)],
            }
        ),
        PLAIN,
    ),
    "lists.json": (json.dumps([{"video_id": "v", "caption": [ONE, TWO]}]), PLAIN),
    "by-video.json": (json.dumps({"v": [ONE, TWO]}), PLAIN),
    "lines.jsonl": (
        "\n\n".join(
            json.dumps({"Video": v, "Text": t, "start": s, "end": e}) for v, t, s, e in TIMED
        ),
        TIMED,
    ),
    "clean.csv": (f'video_id,caption,start,end\nv,"{ONE}",1,2.5\nv,{TWO},3,64\n', TIMED),
    "saved.CSV": (
        f"Captions\n\nStart (s);End;Video;SENTENCE\n1;2,5;v;{ONE}\n;;;\n0:03;1:04;v;{TWO}\n",
        TIMED,
    ),
    "v.tsv": (f"caption\tnote\n{ONE}\t\n{TWO}\t\n", PLAIN),
    "v.csv": (f'caption\n"A man, smiling,\nkicks a ball."\n{TWO}\n', PLAIN),
    "v.srt": (
        "1\n00:00:01,000 --> 00:00:02,500\nA man, smiling,\n<i>kicks</i> a "
        f"ball.\n\n2\n00:00:03,000 --> 00:01:04,000\n{TWO}\n",
        TIMED,
    ),
    "v.vtt": (
        "WEBVTT\n\nNOTE made up\n\nfirst\n00:01.000 --> 00:02.500 line:0\n<v "
        f"Ann>{ONE}\n\nNOTE more\n\nsecond\n00:03.000 --> 01:04.000\n{TWO}\n",
        TIMED,
    ),
    "columns.json": (
        json.dumps(
            {"video_id": ["v", "v"], "caption": [ONE, TWO], "start": [1, 3], "end": [2.5, 64]}
        ),
        TIMED,
    ),
    "v.json": (
        json.dumps(
            {
                "text": ONE + TWO,
                "language": "en",
                "segments": [
                    {"text": t, "start": s, "end": e, "video": None} for _, t, s, e in TIMED
                ],
            }
        ),
        TIMED,
    ),
    "v.VTT": (
        "WEBVTT\n\n00:01.000 --> 00:02.500\n \n&gt;&gt; A<00:00:01.200><c> man, "
        "smiling,</c><00:00:02.000><c> kicks a ball.</c>\n\n"
        f"00:02.500 --> 00:02.510\n{ONE}\n \n\n00:03.000 --> 01:04.000\n{ONE}\n{TWO}\n",
        TIMED,
    ),
    "v.txt": (f"1. {ONE}\n\n  - {TWO}\n", PLAIN),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form(name, encoding, tmp_path):
    text, expected = FORMS[name]
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert read_captions(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "video,caption\n1001.0,one\n1001,two\n"),
        ("a.jsonl", '{"video": 1001, "text": "one"}\r{"video": 1001, "text": "two"}\r'),
    ],
)
def test_a_videos_number(name, text, tmp_path):
    (tmp_path / name).write_text(text, newline="")
    assert [each[:2] for each in read_captions(tmp_path / name)] == [
        ("1001", "one"),
        ("1001", "two"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.xlsx", "x", "must end in"),
        ("a.txt", " \n", "no captions"),
        ("a.srt", "hello", "no captions"),
        ("a.txt", "word " * 500, "past the limit"),
        ("a.json", "{", "not JSON"),
        ("a.json", "[" * 100_000, "nesting is past the limit"),
        ("a.json", '{"version": "1", "items": ["a"]}', "not clear"),
        ("a.tsv", 'video\tcaption\na\t"Stop\nb\ta 5" nail', "quote left open"),
        ("a.json", "3", "no captions"),
        ("a.json", '[{"words": "x"}]', "its keys are"),
        ("a.json", '[{"caption": 3}]', "must be text"),
        (
            "a.json",
            '{"v": {"sentences": ["a", "b"], "timestamps": [[0, 1]]}}',
            "entry v: needs a start",
        ),
        ("a.jsonl", '{"caption": "a"}\nnope', "line 2"),
        ("a.csv", "video,words\nv,a", "column named caption"),
        ("a.csv", "caption,start\na,soon", "line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files(name, text, problem, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=problem):
        read_captions(tmp_path / name)
