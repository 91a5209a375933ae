from dataclasses import replace

import numpy as np
import pytest
from scenes import PLAIN, as_tracks, as_video, ball, block, table

import butfor
from butfor.causes.changes import unmatched
from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Thing
from butfor.physics.scene import Body, Scene


def texts(source, **options):
    return [event.text for event in butfor.events(source, **options).events]


def busy_table(seed):
    rng = np.random.default_rng(seed)
    places = zip(("red", "green", "blue", "purple"), (100, 230, 360, 490), strict=True)
    balls = [
        ball(colour, x, rng.uniform(60, 300), *rng.normal(0, 90, 2), radius=20, bounce=0.9)
        for colour, x in places
    ]
    return table(
        *balls,
        fixed=[block("left wall", 0, 0, 12, 360), block("right wall", 628, 0, 640, 360)],
        drag=0.1,
    )


def test_events_from_pixels_agree_with_the_engine(tmp_path):
    total = wrong = 0
    for seed in range(9):
        scene, folder = busy_table(seed), tmp_path / str(seed)
        # A contact in the last two frames leaves no motion to be seen by.
        true = [e for e in butfor.events(scene).events if e.start < scene.duration - 0.07]
        seen = butfor.events(as_video(scene, folder), zones=scene.zones).events
        missed, extra = unmatched(true, seen)
        total, wrong = total + len(true), wrong + len(missed) + len(extra)
        for event in set(seen) - set(extra):
            twin = min(
                (e for e in true if e.key == event.key), key=lambda e: abs(e.start - event.start)
            )
            assert (twin.kind, twin.start) == (event.kind, pytest.approx(event.start, abs=0.05))
    assert total > 40
    assert wrong == 0


def test_the_faster_one_hits_and_an_event_lasts_until_its_next_contact():
    first, second, entry = butfor.events(PLAIN["dominoes"]).events
    assert (first.text, second.text, entry.text) == (
        "blue ball hits green ball",
        "green ball hits red ball",
        "red ball enters goal",
    )
    assert [event.id for event in (first, second, entry)] == [1, 2, 3]
    assert first.start == pytest.approx((110 - 28) / 220, abs=0.01)
    bouncing = butfor.events(table(ball("red", 100, 100, 0, 200))).events
    assert bouncing[0].end == bouncing[1].start


@pytest.mark.parametrize("filmed", [False, True])
def test_three_at_once_are_split_into_pairs(tmp_path, filmed):
    scene = table(
        ball("red", 100, 180, 150),
        ball("green", 300, 160),
        ball("blue", 300, 200),
        duration=2,
        zones=(),
    )
    found = texts(as_video(scene, tmp_path) if filmed else scene)
    assert sorted(found) == ["red ball hits blue ball", "red ball hits green ball"]


@pytest.mark.parametrize("filmed", [False, True])
def test_a_landing_that_goes_on_is_a_slide(tmp_path, filmed):
    cube = Body(Thing("red cube", Shape.box(40, 40), PALETTE["red"]), 60 + 200j, 150, bounce=0.0)
    scene = Scene(
        (cube,), (block("ground", 0, 340, 640, 360),), (640, 360), 3, gravity=400, rate=240
    )
    assert texts(as_video(scene, tmp_path) if filmed else scene) == ["red cube slides along ground"]


def test_trembling_on_a_zone_s_edge_enters_it_once():
    scene = table(ball("red", 460, 180, 100), braking=49.9)
    assert texts(as_tracks(scene, noise=0.4), zones=scene.zones) == ["red ball enters goal"]


@pytest.mark.parametrize(
    "shown",
    [
        lambda n: sorted([*range(n), 9, 40, 41, 41, 77]),  # stalls
        lambda n: [index for index in range(n) if index not in (20, 50, 90)],  # skips
        lambda n: [
            int(index * 0.8) for index in range(n * 5 // 4)
        ],  # 24 frames a second shown as 30
        lambda n: [int(index * 1.2) for index in range(n * 5 // 6)],  # 30 as 25
        lambda n: [0] * 20 + list(range(n)) + [n - 1] * 20,  # stills before and after
    ],
)
def test_repeated_and_skipped_frames_are_no_events(shown):
    scene = PLAIN["dominoes"]
    tracks = as_tracks(scene)
    frames = shown(len(tracks.times))
    uneven = type(tracks).of(tracks.things, np.arange(len(frames)) / 30, tracks.centres[frames])
    answer = butfor.why(uneven, "red enters goal", zones=scene.zones)
    assert [event.text for event in answer.events] == texts(scene)
    true_frame = butfor.events(scene).events[-1].start * 30
    assert answer.target.time == pytest.approx(np.searchsorted(frames, true_frame) / 30, abs=0.07)
    assert answer.causes[0].objects == ("blue ball",)


def test_uneven_times_are_trusted():
    tracks = as_tracks(PLAIN["dominoes"], every=1)
    moments = np.cumsum(np.random.default_rng(0).integers(2, 9, 85)).tolist()
    assert texts(tracks.select(moments, [0, 1, 2, 3]), zones=PLAIN["dominoes"].zones) == texts(
        PLAIN["dominoes"]
    )


def test_a_post_is_no_object(tmp_path):
    post = replace(
        block("post", 0, 0, 1, 1), shape=Shape((300 + 190j,), 14), colour=PALETTE["green"]
    )
    found = butfor.events(
        as_video(table(ball("red", 100, 180, 150), fixed=[post], duration=2), tmp_path)
    )
    assert [seen.name for seen in found.objects] == ["red ball"]
    assert [event.text for event in found.events] == ["red ball hits green post"]


@pytest.mark.parametrize(("radius", "mass"), [(6, 1), (14, 10)])
def test_positions_in_whole_pixels(radius, mass):
    balls = (
        ball("blue", 80, 180, 240, radius=radius, mass=mass),
        ball("red", 330, 180, radius=radius, mass=1),
    )
    scene = table(*balls, ball("yellow", 100, 290, 31, radius=radius), drag=0.1, duration=3)
    tracks = as_tracks(scene, noise=0)
    rounded = replace(tracks, centres=tracks.centres.round(), pixel=1.0)
    answer = butfor.why(rounded, "red enters goal", zones=scene.zones)
    assert [event.text for event in answer.events] == texts(scene)
    assert answer.causes[0].probability > 0.9
