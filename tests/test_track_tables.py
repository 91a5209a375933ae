import numpy as np
import pytest
from scenes import GOAL, PLAIN, as_tracks, ball, table

import butfor
from butfor.files.track_tables import read_tracks

CLEAN = "time,id,x,y,radius\n0,a,1.5,2,3\n0,bé,7,8.25,3\n0.5,a,2.5,2,3\n0.5,bé,7,9,3\n"
HEADER, *ROWS = CLEAN.splitlines()
SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "spaces": CLEAN.replace(",", "   ").encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "an accent typed in two parts": CLEAN.replace("é", "e\u0301", 1).encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title and blank rows": ("My tracks, take 2\n\n" + CLEAN.replace("\n", "\n,,,,\n")).encode(),
    "other headers": CLEAN.replace(HEADER, "Time (s),Track_ID,X [px],Y [px],R").encode(),
    "any order": "\n".join([HEADER, *reversed(ROWS), ROWS[0]]).encode(),
    "clock times": CLEAN.replace("\n0,", "\n0:00,").replace("\n0.5,", "\n0:00.5,").encode(),
    "milliseconds": CLEAN.replace("time", "time_ms").replace("\n0.5,", "\n500,").encode(),
    "frames": CLEAN.replace("time", "frame").replace("\n0.5,", "\n15,").encode(),
    "a lost sighting": (CLEAN + "1,a,,,\n").encode(),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_as_people_save_it(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(SAME[form])
    tracks, _ = read_tracks(tmp_path / "t.csv")
    assert [(thing.name, thing.shape.radius) for thing in tracks.things] == [("a", 3), ("bé", 3)]
    assert tracks.times.tolist() == [0, 0.5]
    assert tracks.centres.tolist() == [[1.5 + 2j, 7 + 8.25j], [2.5 + 2j, 7 + 9j]]


@pytest.mark.parametrize("title", ["", "Take 2, evening\n"])
def test_mot_text(tmp_path, title):
    (tmp_path / "t.txt").write_text(
        title + "1,3,1E1,20,4,6,1,-1,-1,-1\n11,3,12,20,4,6,1,-1,-1,-1\n"
    )
    tracks, notes = read_tracks(tmp_path / "t.txt", fps=20)
    assert (tracks.things[0].name, tracks.things[0].shape.radius, notes) == ("object 3", 2.5, [])
    assert (tracks.times.tolist(), tracks.centres[:, 0].tolist()) == (
        [0, 0.5],
        [12 + 23j, 14 + 23j],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,who,x,y\n0,a,1,1\n", "needs the columns.*when,who,x,y"),
        ("a,b,c,d,e,f\n1,1,1,1,1,1\n", "needs the columns"),
        (HEADER + "\n", "no rows"),
        (CLEAN + "1,a,far,2,3\n", "line 6: x 'far' is not a number"),
        (CLEAN + "1,a,inf,2,3\n", "line 6: x 'inf' is not a number"),
        (CLEAN + ",a,1,2,3\n", "line 6: the time"),
        (CLEAN + "1,,1,2,3\n", "line 6: the id is missing"),
        (CLEAN + "1,a,1,2,-3\n", "line 6: the size"),
        (CLEAN + "1,a,1,5,2,5,3\n", "line 6: has 7 fields"),
        ("t,id,x,y,shape,angle\n0,a,1,1,cube,1e308\n", "line 2: the angle"),
        (CLEAN + "1,a,1", "line 6: has 3 fields"),
        (CLEAN + "0,a,9,9,3\n", "two places at one time"),
        ('time,id,x,y\n0,a,900,1\n1,a,"1,100",1\n', "line 3: x '1,100' could hold"),
        ('time,id,x,y\n0,a,900.5,1\n1,a,"1,100",1\n', "line 3: x '1,100' could hold"),
        ("time;id;x;y\n0;a;900,5;1\n1;a;1.100;1\n", "line 3: x '1.100' could hold"),
        (
            "time,id,x,y\n" + "".join(f"0,{id},1,1\n" for id in range(201)),
            "201 objects is past the limit",
        ),
    ],
)
def test_bad_tables(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(butfor.InputError, match=message):
        read_tracks(tmp_path / "t.csv")


@pytest.mark.parametrize("marks", [",.", ".,"])
def test_a_number_with_both_marks_shows_which_parts_thousands(tmp_path, marks):
    text = "time;id;x;y\n0;a;1,040.5;1,200\n0.125;a;1,150;1,200\n"
    (tmp_path / "t.csv").write_text(text.translate(str.maketrans(",.", marks)))
    tracks, _ = read_tracks(tmp_path / "t.csv")
    assert tracks.times.tolist() == [0, 0.125]
    assert tracks.centres[:, 0].tolist() == [1040.5 + 1200j, 1150 + 1200j]


def write(path, scene, header, size):
    tracks, rows = as_tracks(scene), [header]
    for (frame, body), at in np.ndenumerate(tracks.centres):
        rows.append(f"{frame},{body + 1},{at.real:.2f},{at.imag:.2f}{size}")
    path.write_text("\n".join(rows))
    return path


@pytest.mark.parametrize(
    ("column", "size"), [("", ""), (",size", ",14"), (",size", ",28"), (",diameter", ",28")]
)
def test_sizes_come_from_the_collisions(tmp_path, column, size):
    clip = butfor.Clip(
        write(tmp_path / "t.csv", PLAIN["blocker"], "frame,id,x,y" + column, size), [GOAL]
    )
    assert [seen.radius for seen in clip.objects] == pytest.approx([14] * 3, abs=0.5)
    assert butfor.why(clip, "1 enters goal").causes[0].objects == ("object 2",)


def test_walls_are_inferred_from_bounces(tmp_path):
    scene = table(
        ball("red", 60, 180, 140, -85), ball("blue", 170, 120), ball("yellow", 400, 100, 20, -100)
    )
    answer = butfor.what_if(
        write(tmp_path / "t.csv", scene, "frame,id,x,y,r", ",14"),
        "2",
        "1 enters goal",
        zones=[GOAL],
    )
    assert "from bounces: bottom wall, top wall" in answer.notes[-1]
    assert answer.probability > 0.9
