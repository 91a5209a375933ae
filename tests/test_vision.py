from dataclasses import replace

import cv2
import numpy as np
import pytest
import table_looks
import table_worlds
from scenes import PLAIN, as_video, ball, block, table

import butfor
from butfor.core.colours import PALETTE
from butfor.core.shapes import Shape
from butfor.core.things import Thing
from butfor.files.video import write_video
from butfor.physics.drawing import draw
from butfor.physics.engine import simulate
from butfor.physics.scene import Body
from butfor.vision.survey import median
from butfor.vision.watch import open_video, watch


def errors(tracks, truth):
    """(frames, objects): each track's distance from the true path nearest to it."""
    away = np.abs(tracks.centres[:, :, None] - truth[:, None, :])
    matches = np.nanmedian(away, axis=0).argmin(axis=1)
    assert sorted(matches) == list(range(truth.shape[1]))
    return away[:, np.arange(len(matches)), matches]


def follow(scene, folder, rate=30):
    ((tracks, picture),) = watch(open_video(as_video(scene, folder, rate)))
    patches = picture.patches
    return tracks, errors(tracks, simulate(scene).centres[: -1 : round(scene.rate / rate)]), patches


@pytest.mark.parametrize("count", [1, 2, 7, 15, 16, 29])
def test_median(count):
    frames = np.random.default_rng(count).integers(0, 256, (count, 9, 9, 3), np.uint8)
    assert (median(list(frames)) == np.sort(frames, axis=0)[count // 2]).all()


def test_objects_that_rest_come_late_or_leave(tmp_path):
    scene = table(
        ball("blue", -200, 180, 200),  # comes late, and rests for the remainder
        ball("green", 420, 180, radius=14),  # rests for most of the clip, then leaves
        ball("red", 200, 300, radius=20),  # never moves
        ball("black", 500, 26.5),  # nor does this, against a wall of its own colour
        duration=4.5,
    )
    tracks, error, _ = follow(scene, tmp_path)
    found = {thing.name: thing.shape.radius for thing in tracks.things}
    assert found == pytest.approx(
        {"blue ball": 14, "green ball": 14, "red ball": 20, "black ball": 14}, abs=0.6
    )
    assert np.nanmedian(error, axis=0).max() < 0.4
    assert np.nanmax(error) < 1.5
    assert (
        np.nanmin(tracks.centres.real) < 0 and np.nanmax(tracks.centres.real) > 640
    )  # over half out


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("offset", [0, 9])
def test_lookalikes_keep_their_identities_through_contact(tmp_path, rate, offset):
    scene = table(ball("red", 100, 180, 150), ball("red", 540, 180 + offset, -150), duration=2.5)
    tracks, error, _ = follow(scene, tmp_path, rate)
    assert [thing.name for thing in tracks.things] == ["red ball 1", "red ball 2"]
    assert np.nanmax(error) < 1


def test_shapes_sizes_and_turning(tmp_path):
    def body(colour, shape, y):
        return Body(Thing(colour, shape, PALETTE[colour]), complex(60, y), 120, spin=1.5)

    shapes = [
        ("red", Shape.box(24, 24)),
        ("red", Shape.box(44, 44)),
        ("cyan", Shape.regular(3, 26)),
        ("gray", Shape.disc(12)),
    ]
    scene = table(*(body(*look, 55 + 80 * row) for row, look in enumerate(shapes)))
    tracks, error, _ = follow(scene, tmp_path)
    assert {thing.name for thing in tracks.things} == {
        "small red cube",
        "large red cube",
        "cyan triangle",
        "gray ball",
    }
    assert np.nanmedian(error, axis=0).max() < 0.5
    for column, thing in enumerate(tracks.things):
        turned = tracks.angles[-1, column] - tracks.angles[0, column]
        assert turned == pytest.approx(
            0 if thing.shape.is_disc else 1.5 * tracks.times[-1], abs=0.2
        )


def test_walls_and_obstacles_are_placed_to_a_fraction_of_a_pixel(tmp_path):
    scene = table(
        ball("red", 60, 100, 120),
        fixed=[block("brick", 300, 220, 380, 260, colour=PALETTE["brown"])],
        zones=(),
    )
    *_, patches = follow(scene, tmp_path)
    assert len(patches) == 3
    brick = next(patch for patch in patches if patch.colour[0] > 100)
    corners = sorted(
        (part.corners[0] for part in brick.parts), key=lambda c: (round(c.real / 9), c.imag)
    )
    assert corners == pytest.approx([300 + 220j, 300 + 260j, 380 + 220j, 380 + 260j], abs=0.8)


@pytest.mark.parametrize(
    ("pattern", "style"),
    list(zip(table_looks.PATTERNS, [*table_looks.STYLES, "flat"], strict=True)),
)
def test_textured_floors_and_balls(tmp_path, pattern, style):
    rng = np.random.default_rng(len(pattern))
    world = table_worlds.Table((480, 360), 3, 240, goal=(0, 0, 1, 1))
    world.balls = [
        (100 + 100j, 110 + 40j, 16, 1),
        (260 + 170j, 0, 16, 1),
        (400 + 60j, -60 + 5j, 20, 1),
    ]
    look = table_looks.random_look(rng, world) | {
        "pattern": pattern,
        "style": style,
        "noise": 3,
        "quality": 23,
    }
    look |= {"codec": ("libx264", "mp4"), "shadow": False, "fps": 30}
    truth = table_looks.film(rng, world, look, tmp_path / "a.mp4")
    ((tracks, picture),) = watch(open_video(tmp_path / "a.mp4"))
    assert np.nanmedian(errors(tracks, truth), axis=0).max() < 0.6
    assert np.isnan(tracks.centres).mean() < 0.02
    assert not picture.patches


def test_a_large_frame_is_reported_in_its_own_pixels(tmp_path):
    scene = replace(PLAIN["blocker"], duration=2)
    write_video(tmp_path / "a.mp4", draw(scene, simulate(scene), 15, width=1920), 15)
    red = next(
        seen for seen in butfor.events(tmp_path / "a.mp4").objects if seen.name == "red ball"
    )
    assert (*red.first, red.radius) == pytest.approx((300, 540, 42), abs=1)


def test_something_that_changes_shape_cannot_be_told(tmp_path):
    def frame(index):
        turn = np.linspace(0, 2 * np.pi, 90)
        rim = (
            40
            + 16 * np.sin(3 * turn + index / 4) * np.sin(index / 5)
            + 14 * np.sin(2 * turn - index / 3)
        ) * np.exp(1j * turn)
        outline = np.int32(np.column_stack([rim.real + 70 + 3 * index, rim.imag + 120]))
        return cv2.fillPoly(np.full((240, 480, 3), 250, np.uint8), [outline], (200, 60, 40))

    write_video(tmp_path / "a.mp4", map(frame, range(110)), 30)
    assert "not a set of rigid objects" in butfor.why(tmp_path / "a.mp4").reason


@pytest.mark.parametrize(("frames", "reason"), [(1, "4 moments"), (30, "seen to move")])
def test_a_still_picture_cannot_be_told(tmp_path, frames, reason):
    write_video(tmp_path / "a.mp4", [np.full((64, 64, 3), 200, np.uint8)] * frames, 30)
    assert reason in butfor.why(tmp_path / "a.mp4").reason


def test_large_discs_on_a_plain_floor_are_no_moving_camera(tmp_path):
    sides = [block("side", x, 0, x + 10, 360) for x in (0, 630)]
    balls = ball("red", 330, 130, radius=40), ball("blue", 80, 130, 240, radius=40)
    scene = table(*balls, ball("yellow", 100, 290, 30, radius=40), fixed=sides, zones=())
    assert len(butfor.events(as_video(scene, tmp_path)).objects) == 3


def test_a_burnt_in_clock_is_no_object(tmp_path):
    scene = PLAIN["blocker"]
    frames = (
        cv2.putText(frame, f"00:00:{index / 30:05.2f}", (400, 60), 0, 0.8, (0, 0, 0), 2)
        for index, frame in enumerate(draw(scene, simulate(scene)))
    )
    write_video(tmp_path / "a.mp4", frames, 30)
    answer = butfor.why(tmp_path / "a.mp4", "red enters goal", zones=scene.zones)
    assert answer.causes[0].objects == ("blue ball",)
