"""What a phone does to a scene: a slant, shake, hands, cuts and slow motion."""

import csv
from dataclasses import replace

import billiards
import cv2
import numpy as np
import pytest
import tables
from scenes import GOAL, PLAIN, as_tracks, as_video, ball, block, table
from scoring import is_right

import butfor
from butfor.causes import windows
from butfor.causes.targets import parse_target
from butfor.causes.unseen import why_unknown
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.record import Push
from butfor.physics.replay import replay
from butfor.vision.linking import rejoin
from butfor.vision.outlines import Circles

TARGET = "red enters goal"
CORNERS = np.float32([[190, 70], [560, 90], [690, 400], [40, 370]])


def frames_of(scene):
    return list(draw(scene, simulate(scene)))


def filmed(folder, frames, name="a.mp4"):
    write_video(folder / name, frames, 30)
    return folder / name


def causes_of(answer):
    return sorted(cause.objects for cause in answer.causes)


def slanted(frames, room):
    """On a desk with these corners; and where the desk's points are in the picture."""
    warp = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [640, 0], [640, 360], [0, 360]]), CORNERS
    )
    views = [
        cv2.warpPerspective(f, warp, (720, 440), room.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        for f in frames
    ]
    return views, lambda x, y: cv2.perspectiveTransform(np.float32([[[x, y]]]), warp)[0, 0]


@pytest.mark.parametrize("given", [False, True])
def test_a_slanted_surface_is_flattened(tmp_path, given):
    # On a floor of its own colour, only the user can say where the desk ends.
    room = np.full((440, 720, 3), 255 if given else 70, np.uint8)
    views, shown = slanted(frames_of(replace(PLAIN["blocker"], fixed=(), zones=())), room)
    x, y = shown(590, 180)
    clip = butfor.Clip(
        filmed(tmp_path, views),
        {"goal": (x - 25, y - 25, x + 25, y + 25)},
        corners=CORNERS if given else None,
    )
    red = next(seen for seen in butfor.events(clip).objects if seen.name == "red ball")
    assert red.first == pytest.approx(shown(100, 180), abs=1.5)
    answer = butfor.why(clip, TARGET)
    assert [(c.objects, c.relation) for c in answer.causes] == [(("blue ball",), "prevented")]
    assert butfor.events(clip).events[0].at == pytest.approx(shown(306, 180), abs=4)
    assert butfor.what_if(clip, "{:.0f},{:.0f}@0".format(*shown(330, 195))).without == (
        "blue ball",
    )


def shaken(motion, textured):
    scene = table(
        *PLAIN["blocker"].bodies,
        fixed=[block("a", 100, 250, 160, 300), block("b", 420, 50, 470, 110)],
    )
    rng = np.random.default_rng(0)
    texture = cv2.resize(rng.integers(0, 90 * textured + 1, (36, 64, 3), np.uint8), (640, 360))
    for index, frame in enumerate(frames_of(scene)):
        x, y = {
            "pan": (index / 3, 0),
            "sweep": (4 * index, 0),
            "shake": rng.normal(0, 3, 2) * (index > 0),
        }[motion]
        yield cv2.warpAffine(
            cv2.subtract(frame, texture),
            np.float32([[1, 0, x], [0, 1, y]]),
            (640, 360),
            borderMode=cv2.BORDER_REFLECT,
        )


@pytest.mark.parametrize("textured", [True, False])
@pytest.mark.parametrize("motion", ["pan", "shake"])
def test_a_handheld_camera_is_steadied(tmp_path, motion, textured):
    clip = butfor.Clip(filmed(tmp_path, shaken(motion, textured)), [GOAL])
    assert [e.text for e in butfor.events(clip).events][:1] == ["red ball hits blue ball"]
    assert butfor.what_if(clip, "blue", TARGET).probability > 0.8
    if motion == "pan":  # places are in each frame's own pixels
        yellow = next(seen for seen in butfor.events(clip).objects if seen.colour == "yellow")
        assert yellow.last == pytest.approx((90 + 119 + 119 / 3, 60 + 119 / 3), abs=1)


def test_a_camera_that_sweeps_away_cannot_be_told(tmp_path):
    answer = butfor.why(filmed(tmp_path, shaken("sweep", True)), "red hits blue")
    assert (answer.verdict, answer.causes) == ("cannot-tell", ())
    assert "camera moves" in answer.reason


def test_a_hand_s_push_is_an_event_and_a_trigger(tmp_path):
    frames = frames_of(
        replace(
            PLAIN["dominoes"],
            bodies=(ball("blue", 60, 180, 220), *PLAIN["dominoes"].bodies[1:3]),
            duration=3.2,
        )
    )
    frames = [frames[0].copy() for _ in range(20)] + frames
    for index, frame in enumerate(frames[:45]):
        tip = round(46 - 2.5 * abs(index - 20))
        cv2.fillPoly(
            frame,
            [np.int32([[tip, 176], [tip, 184], [tip - 30, 200], [-90, 215], [-90, 150]])],
            (225, 170, 140),
        )
    clip = butfor.Clip(filmed(tmp_path, frames), [GOAL])
    found = butfor.events(clip)
    assert len(found.objects) == 3
    assert (found.events[0].text, found.events[0].start) == (
        "blue ball is pushed from outside",
        pytest.approx(20 / 30, abs=0.05),
    )
    answer = butfor.why(clip, TARGET, report=tmp_path / "a.html")
    assert causes_of(answer) == [(), ("blue ball",)]
    assert (answer.causes[-1].trigger, answer.causes[-1].chain) == (1, (1, 2, 3, 4))
    assert "The push on the blue ball caused it" in str(answer)
    # The replay keeps the push: without green, blue goes on to hit red.
    assert "blue ball hits red ball" in [c.event.text for c in butfor.what_if(clip, "green").gained]


@pytest.mark.parametrize(("blocker", "moves"), [(300, True), (180, False)])
def test_a_push_finds_its_object_only_where_it_was(blocker, moves):
    scene = table(
        ball("red", 100, 180),
        ball("blue", 100, blocker - 40, 0, 0),
        ball("green", 30, 180, 60),
        duration=3,
    )
    scene = replace(scene, bodies=scene.bodies[: 2 if moves else 3])
    record = simulate(replace(scene, bodies=tuple(replace(b, velocity=0) for b in scene.bodies)))
    record.states[240:, 0, 3:5] = 0, 50
    record = replace(record, pushes=(Push(239, 240, 0),))

    def state_at(step, body):
        return record.states[step, body] + [0, 0, 0, 60 * (body == 2), 0, 0]

    result = replay(
        scene, record, {}, handovers=dict.fromkeys(range(len(scene.bodies)), 1), state_at=state_at
    ).record
    assert (abs(result.velocities[245, 0].imag - 50) < 1, bool(result.pushes)) == (moves, moves)


def test_a_hole_swallows(tmp_path):
    def drop(record):
        record.states[record.centres[:, 2].real > 500, 2] = np.nan

    hole = replace(
        block("hole", 0, 0, 1, 1, solidity=0),
        shape=ball("red", 0, 0, radius=24).thing.shape.moved(505 + 180j),
    )
    scene = replace(PLAIN["dominoes"], fixed=(hole,), zones=())
    answer = butfor.why(as_video(scene, tmp_path, edit=drop), "red enters pocket")
    assert causes_of(answer) == [("blue ball",)]


@pytest.mark.parametrize("seed", [1, 9, 16])
def test_a_filmed_billiard_table(tmp_path, seed):
    result = billiards.score(tmp_path, seed)
    assert result["twin"] and not result["blamed"]
    assert all(
        found >= 0.85 * true and false <= 1
        for found, true, false in (result["first"], result["last"])
    )
    assert all((row["probability"] >= 0.5) == row["truth"] for row in result["rows"])


@pytest.fixture(scope="module", params=["picture", "blank", "jump"])
def two_shots(request, tmp_path_factory):
    first, second = frames_of(PLAIN["dominoes"]), frames_of(replace(PLAIN["blocker"], duration=3))
    if request.param == "picture":
        second = [cv2.subtract(frame, np.full_like(frame, (60, 30, 0))) for frame in second]
    between = [np.zeros_like(first[0])] * 10 if request.param == "blank" else first[-1:] * 0
    return filmed(tmp_path_factory.mktemp("cut"), first + between + second), 4 + len(between) / 30


def test_a_video_with_a_cut_is_taken_shot_by_shot(two_shots, tmp_path):
    path, cut = two_shots
    clip = butfor.Clip(path, [GOAL])
    found = butfor.events(clip, report=tmp_path / "all.html")
    assert np.ravel(found.shots) == pytest.approx([0, 4, cut, cut + 3], abs=0.1)
    assert [event.id for event in found.events] == list(range(1, len(found.events) + 1))
    assert {event.kind for event in found.events} == {"collision", "enter"}
    assert causes_of(butfor.why(clip, TARGET)) == [("blue ball",)]
    later = next(event for event in found.events if event.start > cut)
    for target in (later.id, f"@{later.start:.2f}"):
        answer = butfor.why(clip, target)
        assert (answer.target.event, answer.causes[0].trigger) == (later.id, later.id)
        assert "shot 2 of 2" in answer.notes[0]
    assert butfor.why(clip, later.id, method="contact-walk").target.event == later.id
    butfor.why(clip, later.id, report=tmp_path / "one.html")


def test_start_and_end_pick_a_stretch(two_shots):
    path, cut = two_shots
    answer = butfor.why(path, TARGET, zones=[GOAL], start=cut + 0.2, end="0:07")
    assert [(c.objects, c.relation) for c in answer.causes] == [(("blue ball",), "prevented")]
    assert answer.events[0].start == pytest.approx(cut + 1.21, abs=0.05)


def test_a_flash_is_no_cut(tmp_path):
    frames = frames_of(PLAIN["dominoes"])
    frames[50:52] = [np.zeros_like(frames[0])] * 2
    assert len(butfor.events(filmed(tmp_path, frames)).shots) == 1


def test_a_long_shot_is_replayed_around_its_target(monkeypatch):
    for name, seconds in (("WHOLE", 3), ("BEFORE", 2.0), ("AFTER", 0.5)):
        monkeypatch.setattr(windows, name, seconds)
    clip = butfor.Clip(as_tracks(PLAIN["dominoes"]), [GOAL])
    answer = butfor.why(clip, "green hits red")
    assert causes_of(answer) == [("blue ball",), ("red ball",)]
    assert any("taken away at" in note for note in answer.notes)
    assert "--start" in butfor.why(clip, "yellow hits red").reason


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("scale", [200, "20px=10cm", "10,10,10,110=50 cm", "2/cm"])
def test_tracks_are_written_in_real_units_and_read_back(tmp_path, scale):
    video, out = as_video(PLAIN["blocker"], tmp_path), tmp_path / "tracks.csv"
    found = butfor.events(video, tracks=out, scale=scale, capture_fps=120)
    assert max(seen.top_speed for seen in found.objects) == pytest.approx(170 / 200 * 4, rel=0.01)
    red = [row for row in rows_of(out) if row["id"] == "red ball"][15]
    assert [
        float(red[key]) for key in ("time (s)", "x (m)", "vx (m/s)", "radius (m)", "screen_x (px)")
    ] == pytest.approx([0.125, 185 / 200, 3.4, 0.07, 185], rel=0.02)
    assert butfor.events(out).events[0].text == "red ball hits blue ball"
    again = butfor.events(out, video=video, scale=scale, capture_fps=120).events
    assert [(e.text, e.start) for e in again] == [
        (e.text, pytest.approx(e.start, abs=0.02)) for e in found.events
    ]
    with pytest.raises(butfor.InputError, match="repeat the --scale"):
        butfor.events(out, video=video)


def test_corrected_tracks_are_believed(tmp_path):
    video, out = as_video(PLAIN["blocker"], tmp_path), tmp_path / "tracks.csv"
    butfor.events(video, tracks=out)
    kept = [
        line.replace("red ball", "=striker")
        for line in out.read_text("utf-8-sig").splitlines()
        if "yellow" not in line
    ]
    (tmp_path / "mine.csv").write_text("\n".join(kept))
    answer = butfor.why(tmp_path / "mine.csv", "striker enters goal", zones=[GOAL], video=video)
    assert (causes_of(answer), answer.cleared) == ([("blue ball",)], {})
    butfor.events(tmp_path / "mine.csv", tracks=tmp_path / "again.csv")
    assert {row["id"] for row in rows_of(tmp_path / "again.csv")} == {"'=striker", "blue ball"}
    with pytest.raises(butfor.InputError, match="exists"):
        butfor.events(video, tracks=out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "soon"}, "not a time"),
        ({"start": 2, "end": 1}, "not before"),
        ({"start": 99}, "before start"),
        ({"scale": "0"}, "pixels a metre"),
        ({"scale": "1,1,1,1=5cm"}, "pixels a metre"),
        ({"scale": "10 furlongs"}, "pixels a metre"),
        ({"capture_fps": -1}, "above 0"),
        ({"corners": "1,2,3"}, "eight numbers"),
        ({"corners": "0,0,100,100,200,200,300,300"}, "do not outline"),
        ({"corners": "0,0,1,0,1,1,0,1"}, "in pixels"),
    ],
)
def test_bad_options_get_one_line(two_shots, options, message):
    with pytest.raises(butfor.InputError, match=message):
        butfor.events(two_shots[0], **options)


def test_a_scene_takes_no_option_of_footage():
    with pytest.raises(butfor.InputError, match="start applies only"):
        butfor.events(PLAIN["blocker"], start=1)


def test_a_knock_that_is_too_late_to_be_sure_of_is_not_denied():
    scene = table(ball("red", 100, 180, 900), ball("blue", 540, 190, -900), duration=1)
    tracks = as_tracks(scene)
    tracks = replace(
        tracks, things=tuple(replace(t, shape=t.shape.scaled(0.8)) for t in tracks.things)
    )
    episode = butfor.Clip(as_tracks(scene)).shots[0].episode
    target = parse_target("red hits blue", episode)
    assert "both change course as they pass" in why_unknown(episode, tracks, target)
    missing = table(ball("red", 100, 180, 900), ball("blue", 540, 210, -900), duration=0.4)
    assert why_unknown(episode, as_tracks(missing), target) is None


def test_a_stretch_and_a_backward_zone_are_remarked_on(two_shots):
    notes = butfor.events(two_shots[0], end=1, zones="goal=560,130,60,100").notes
    assert any(note.startswith("only 0.00 to 1.00 s") for note in notes)
    assert any("not a corner and a size" in note for note in notes)


def test_a_lost_ball_is_not_taken_for_a_lookalike_that_lies_far_away():
    def trails(pace):
        frames = np.r_[0:10, 18:30]
        centres = np.r_[pace * np.arange(-9, 1), np.full(12, 35)].astype(complex)
        circles = Circles(centres, np.ones(22), np.ones(22))
        return rejoin([np.arange(10), np.arange(10, 22)], frames, circles, np.zeros((22, 3)), 24)

    assert len(trails(0.3)) == 2
    assert len(trails(4)) == 1


@pytest.mark.parametrize(
    "seed",
    [10_050, 10_079, 20_071],
    ids=["large balls in a bare scene", "a grey ball among shadows", "a ball at the edge"],
)
def test_a_plain_table_is_not_taken_for_harder_footage(tmp_path, seed):
    assert all(map(is_right, tables.score(tmp_path, seed)))


def test_a_table_whose_side_is_larger_than_its_cloth(tmp_path):
    found, true, false = billiards.score(tmp_path, 20_072)["first"]
    assert (found, false) == (true, 0)
