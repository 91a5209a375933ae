from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import as_tracks, as_video, ball, block, table

import butfor
from butfor.causes.takes import takes_of
from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Fixed, Thing
from butfor.core.tracks import Tracks
from butfor.datasets.carve.build import CarveBuild, film
from butfor.datasets.carve.layouts import choose_layouts
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene import Body, Scene
from butfor.physics.scene_file import parse_scene

MATERIAL = {"bounce": 0.3, "friction": 0.12}


def body(colour, shape, at, velocity=0j):
    return Body(
        Thing(f"{colour} {shape.noun}", shape, PALETTE[colour]),
        at,
        velocity,
        mass=shape.area,
        **MATERIAL,
    )


def room(*bodies, fixed=(), gravity=300.0):
    sides = (
        ("ground", -50, 290, 450, 340),
        ("left wall", -50, -300, 6, 340),
        ("right wall", 394, -300, 450, 340),
    )
    walls = [block(*side, **MATERIAL) for side in sides]
    return Scene(bodies, (*walls, *fixed), (400, 300), 4.0, gravity, rate=240)


# The cube slides down the ramp, knocks the triangle off the shelf, and drops into the basket.
KNOCK = room(
    body("blue", Shape.box(22, 22), 40 + 40j),
    body("green", Shape.regular(3, 15), 222 + 152.5j),
    body("red", Shape.box(18, 18), 120 + 281j),
    body("purple", Shape.disc(9), 360 + 30j),
    fixed=[
        Fixed("ramp", Shape.box(140, 6).moved(85 + 115j, 0.55), **MATERIAL),
        block("platform", 155, 160, 240, 166, **MATERIAL),
        block("basket", 255, 245, 258, 290, **MATERIAL),
        block("basket", 325, 245, 328, 290, **MATERIAL),
    ],
)


@pytest.fixture(scope="module")
def knock(tmp_path_factory):
    return butfor.Clip(as_video(KNOCK, tmp_path_factory.mktemp("side")))


def test_a_side_view_is_recovered_from_pixels(knock):
    answer = butfor.why(knock, "green hits right wall")
    assert [cause.objects for cause in answer.causes] == [("blue cube",)]
    assert set(answer.cleared) == {"red cube", "purple ball"}
    assert butfor.why(knock, "blue enters basket").target.happened
    fit = answer.fit
    assert fit["view"] == "side"
    assert fit["gravity"]["value"] == pytest.approx(300, rel=0.02)
    assert fit["bounce"]["value"] == pytest.approx(0.3, abs=0.08)
    assert fit["friction"]["value"] == pytest.approx(0.12, abs=0.03)


def test_its_events_are_the_scene_s(knock):
    true, seen = (butfor.events(source).events for source in (KNOCK, knock))
    firsts = {event.key: event.start for event in reversed(true)}
    ours = {event.key: event.start for event in reversed(seen) if event.kind != "enter"}
    assert ours == pytest.approx(firsts, abs=0.1)


def test_polygons_turn_as_they_did(knock):
    tracks, record = knock.shots[0].tracks, simulate(KNOCK)
    column = [thing.name for thing in tracks.things].index("blue cube")
    turned = tracks.angles[:, column] - tracks.angles[0, column]
    assert turned == pytest.approx(record.states[:-1:8, 0, 0], abs=0.08)


def test_what_rests_on_something_falls_without_it(tmp_path):
    scene = room(
        body("blue", Shape.box(50, 50), 200 + 265j),
        body("red", Shape.box(24, 24), 200 + 228j),
        body("green", Shape.disc(10), 80 + 60j, 20),
    )
    answer = butfor.why(as_video(scene, tmp_path), "red hits ground")
    assert [(c.objects, c.relation) for c in answer.causes] == [(("blue cube",), "prevented")]


def test_the_view_is_judged_by_the_motion():
    thrown = table(
        ball("red", 60, 100, 120, -40), ball("blue", 580, 100, -120, -40), gravity=60, duration=3
    )
    views = [
        butfor.why(as_tracks(replace(thrown, gravity=g, braking=b)), 1).fit["view"]
        for g, b in ((60, 0), (0, 15))
    ]
    assert views == ["side", "above"]


def test_polygons_on_a_table_get_a_twin(tmp_path):
    cube = body("blue", Shape.box(30, 30), 100 + 180j, 200 + 0j)
    scene = table(
        cube,
        body("red", Shape.regular(3, 20), 300 + 186j),
        ball("yellow", 90, 60, 30, 10),
        duration=2.5,
    )
    answer = butfor.why(as_video(scene, tmp_path), "red moves")
    assert (answer.method, answer.fit["view"]) == ("twin", "above")
    assert [cause.objects for cause in answer.causes] == [("blue cube",)]


def test_a_scale_gives_gravity_in_metres(tmp_path):
    clip = butfor.Clip(as_video(KNOCK, tmp_path), scale="490px=1m", capture_fps=120)
    assert butfor.why(clip).fit["gravity"]["value"] == pytest.approx(300 / 490 * 16, rel=0.02)
    assert any(note.startswith("things fall at 9.") for note in butfor.events(clip).notes)


def test_the_twin_is_scored_from_pixels(tmp_path):
    carve = butfor.build_carve(tmp_path / "carve", videos=3, layouts=["zigzag"], seed=7, workers=1)
    scored = butfor.evaluate("carve", carve, "twin", split="train", workers=1)
    assert min(scored.metrics[name] for name in ("f1", "event_f1")) > 0.8
    assert "event_f1" in str(scored) and "event_f1" not in scored.baselines["contact-walk"]
    with pytest.raises(butfor.InputError, match="robust"):
        butfor.evaluate("carve", carve, "twin", labels="paper")
    assert np.isfinite(list(scored.intervals.values())).all()


def test_dominoes_fall_in_turn(tmp_path):
    row = [
        replace(body(colour, Shape.box(10, 60), 150 + 36 * at + 260j), bounce=0, friction=0.4)
        for at, colour in enumerate(["red", "green", "purple"])
    ]
    scene = room(body("blue", Shape.disc(11), 40 + 235j, 300 - 60j), *row)
    true, seen = (butfor.why(each, "purple moves") for each in (scene, as_video(scene, tmp_path)))
    assert [cause.objects for cause in seen.causes] == [("blue ball",)]
    true_chain, chain = (
        [e.text for e in answer.events if e.id in answer.causes[0].chain] for answer in (true, seen)
    )
    assert chain == true_chain and len(chain) == 3


def test_wheels_belong_to_their_cart_which_rests_until_it_is_hit(tmp_path):
    carts = [
        replace(body(colour, Shape.box(90, 36), at, speed), bounce=0.95, friction=0)
        for colour, at, speed in (("red", 80 + 180j, 200), ("blue", 350 + 180j, 0))
    ]
    scene = table(*carts, duration=1.8)
    record = simulate(scene)
    frames = list(draw(scene, record))
    for frame, time in zip(frames, np.arange(len(frames)) / 30, strict=True):
        for centre in record.centres[round(time * scene.rate)]:
            for side in (-28, 28):
                cv2.circle(
                    frame, (round(centre.real + side), 201), 9, (30, 30, 30), -1, cv2.LINE_AA
                )
    write_video(tmp_path / "a.mp4", frames, 30)
    clip = butfor.Clip(tmp_path / "a.mp4")
    assert sorted(seen.name for seen in clip.objects) == ["blue block", "red block"]
    assert [cause.objects for cause in butfor.why(clip, "blue moves").causes] == [("red block",)]


def test_a_fall_that_blurs_near_the_edge_is_one_shot():
    times = np.arange(20) / 30
    fall = 1j * (50 + 1470 * np.minimum(times, 1 - times) ** 2) + 150
    fall[12:15] = np.nan
    thing = Thing("red ball", Shape.disc(16), PALETTE["red"])
    tracks = Tracks((thing,), times, fall[:, None], *np.ones((2, 20, 1)), (640, 480))
    assert len(takes_of(tracks)) == 1


def test_a_neighbour_that_is_pushed_along_is_an_object_of_its_own(tmp_path):
    row = [
        body("blue", Shape.box(36, 36), 60 + 272j, 220),
        body("red", Shape.box(36, 36), 150 + 272j),
        body("green", Shape.box(20, 20), 178.5 + 280j),
    ]
    scene = room(*(replace(each, bounce=0, friction=0.3) for each in row))
    names = [seen.name for seen in butfor.events(as_video(scene, tmp_path)).objects]
    assert sorted(names) == ["blue cube", "green cube", "red cube"]


@pytest.mark.parametrize(
    "id",
    [2163, 2268, 2438],
    ids=["balls rest against a thin wall", "a fit slips onto a known cube", "a pale fringe"],
)
def test_a_heap_adds_no_object_and_takes_no_wall_away(tmp_path, id):
    build = CarveBuild(id + 1, 0, choose_layouts(), (), False, False)
    scene = parse_scene(build.scene_row(id)["scene"])
    film(scene, simulate(scene), tmp_path / "a.mp4")
    (shot,) = butfor.Clip(tmp_path / "a.mp4").shots
    assert len(shot.tracks.things) == len(scene.things)
    names = {part.name.replace("button", "peg") for part in scene.fixed}
    assert {part.name for part in shot.episode.cast.fixed} == names
