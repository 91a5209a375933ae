from dataclasses import replace

import numpy as np
import pytest
from scenes import GOAL, PLAIN, as_table, as_tracks, as_video, ball, block, table

import butfor
from butfor.core.colours import PALETTE
from butfor.physics.record import CENTRE

TARGET = "red enters goal"


@pytest.mark.parametrize(("drag", "braking"), [(0, 0), (0.3, 0), (0, 25), (0.2, 15)])
def test_the_fit_finds_the_true_values_within_its_stated_errors(drag, braking):
    balls = (
        ball("red", 60, 120, 230, 40, bounce=0.8),
        ball("blue", 220, 160, bounce=0.8, mass=2.5 * 14**2),
    )
    fit = butfor.why(as_tracks(table(*balls, drag=drag, braking=braking), noise=0.15), 1).fit
    for estimate, true, worst in (
        (fit["masses"]["blue ball"], 2.5, 0.1),
        (fit["bounce"], 0.8, 0.03),
        (fit["drag"], drag, 0.02),
        (fit["braking"], braking, 2),
    ):
        assert estimate["value"] == pytest.approx(
            true, abs=min(worst, 4 * estimate["error"] + 0.01 * true + 1e-9)
        )
    assert fit["held_out"]["path_error"] < 0.02


def test_a_mass_that_no_collision_shows_stays_uncertain():
    masses = butfor.why(as_tracks(PLAIN["blocker"]), 1).fit["masses"]
    assert masses["blue ball"]["error"] < 0.02 < masses["yellow ball"]["error"]


def test_curved_motion_fails_the_held_out_check_and_gets_an_untested_answer():
    tracks = as_tracks(PLAIN["dominoes"])
    middle = 320 + 700j
    tracks.centres[:] = (
        middle + (tracks.centres - middle) * np.exp(0.12j * tracks.times**2)[:, None]
    )
    answer = butfor.why(tracks, "green hits red")
    assert (answer.method, answer.tested) == ("contact-walk", False)
    assert [cause.objects for cause in answer.causes] == [("blue ball",), ("red ball",)]
    assert "held out" in answer.notes[-1] and "guess" in str(answer)
    assert butfor.why(tracks, "green hits red", method="twin").verdict == "cannot-tell"
    assert butfor.why(tracks, "yellow hits red").verdict == "cannot-tell"
    assert butfor.what_if(tracks, "blue").verdict == "cannot-tell"
    assert butfor.what_if(tracks, "yellow", "green hits red").probability > 0.5


def jump(record):
    record.states[240:, 2, CENTRE] += (70, 25)


def swerve(record):
    record.states[200:, 2, CENTRE.start + 1] += np.arange(len(record.times) - 200) * 0.2


@pytest.mark.parametrize("edit", [jump, swerve])
def test_what_no_contact_explains_is_never_papered_over(tmp_path, edit):
    scene = replace(
        PLAIN["dominoes"], bodies=(ball("blue", 40, 180, 160), *PLAIN["dominoes"].bodies[1:])
    )
    clip = butfor.Clip(as_video(scene, tmp_path, edit=edit), [GOAL])
    assert [e.kind for e in butfor.events(clip).events if e.main == "red ball"] == [
        edit.__name__,
        "enter",
    ]
    for answer in (butfor.why(clip, TARGET), butfor.what_if(clip, "green", TARGET)):
        assert answer.verdict == "cannot-tell"
        assert f"red ball {edit.__name__}s" in answer.reason


def test_a_bystander_s_swerve_is_noted_and_spoils_nothing():
    tracks = as_tracks(PLAIN["dominoes"])
    tracks.centres[60:, 3] += np.arange(len(tracks.times) - 60) * (1.5 + 0.5j)
    answer = butfor.why(tracks, TARGET, zones=[GOAL])
    assert answer.causes[0].objects == ("blue ball",)
    assert any("yellow ball swerves" in note for note in answer.notes)


def test_a_collision_that_makes_energy_is_not_believed():
    tracks = as_tracks(table(ball("blue", 100, 180, 100), ball("red", 230, 180), duration=2.5))
    tracks.centres[:, 1] = 230 + 180j + 2.5 * (tracks.centres[:, 1] - 230 - 180j)
    assert butfor.why(tracks, TARGET, zones=[GOAL]).verdict == "cannot-tell"


@pytest.mark.parametrize(
    ("colour", "low", "high"),
    [((0, 0, 0), 0, 0.1), (PALETTE["cyan"], 0.15, 0.5)],
    ids=["like the wall that was hit", "like nothing else"],
)
def test_an_untouched_patch_is_as_solid_as_it_looks(tmp_path, colour, low, high):
    scene = table(
        *PLAIN["blocker"].bodies, fixed=[block("patch", 500, 165, 520, 195, colour=colour)]
    )
    answer = butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL])
    assert low < answer.probability < high


def test_a_marking_that_was_crossed_is_open(tmp_path):
    line = block("line", 150, 30, 170, 330, colour=PALETTE["cyan"], solidity=0)
    scene = table(
        *PLAIN["blocker"].bodies,
        fixed=[line, replace(line, shape=block("", 500, 165, 520, 195).shape)],
    )
    assert butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL]).probability > 0.9


def test_a_zone_takes_no_wall_away(tmp_path):
    scene = table(*PLAIN["blocker"].bodies, fixed=[block("door", 566, 135, 572, 225)], zones=())
    assert butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL]).probability < 0.1


def test_the_frame_s_edge_can_be_a_wall(tmp_path):
    # Red would bounce off the top edge, as yellow is seen to, and go on into the goal.
    balls = (
        ball("red", 60, 180, 140, -90),
        ball("blue", 170, 120),
        ball("yellow", 400, 100, 20, -100),
    )
    scene = replace(table(*balls), fixed=(block("edge", 0, -20, 640, 0),))
    answer = butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL])
    assert answer.probability > 0.9
    assert "top wall" in answer.notes[0]


@pytest.mark.parametrize("given", [as_video, as_table])
def test_a_push_passes_through_a_cradle(tmp_path, given):
    row = [
        ball(colour, 300 + 28.02 * i, 180) for i, colour in enumerate(("purple", "green", "red"))
    ]
    answer = butfor.why(
        given(table(ball("blue", 60, 180, 240), *row, duration=2.5), tmp_path), TARGET, zones=[GOAL]
    )
    assert answer.causes[0].objects == ("blue ball",)
    assert len(answer.causes[0].chain) > 2


def test_a_small_disc_that_nothing_touches_may_be_a_painted_spot(tmp_path):
    scene = table(*PLAIN["blocker"].bodies, ball("purple", 480, 175, radius=8, mass=1e9))
    answer = butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL])
    assert 0.25 < answer.probability < 0.75


def test_a_block_is_no_marking_because_lines_of_its_colour_are(tmp_path):
    lines = [block("line", x, 12, x + 3, 348, solidity=0) for x in range(70, 640, 50)]
    scene = table(*PLAIN["blocker"].bodies, fixed=[*lines, block("brick", 485, 160, 510, 200)])
    assert butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[GOAL]).probability < 0.1


def test_a_bar_behind_a_thin_gate_does_not_shut_it(tmp_path):
    gate = replace(GOAL, left=600, right=610)
    walls = [
        block("wall", *box)
        for box in ((600, 0, 640, 130), (600, 230, 640, 360), (610, 0, 640, 360))
    ]
    scene = table(*PLAIN["blocker"].bodies, fixed=walls, zones=(gate,))
    assert butfor.what_if(as_video(scene, tmp_path), "blue", TARGET, zones=[gate]).probability > 0.7


def test_vanishing_in_the_goal_is_entering_it(tmp_path):
    def pocket(record):
        record.states[record.centres[:, 2].real > GOAL.left, 2] = np.nan

    answer = butfor.why(as_video(PLAIN["dominoes"], tmp_path, edit=pocket), TARGET, zones=[GOAL])
    assert answer.causes[0].objects == ("blue ball",)


def test_one_object_on_a_curve_is_a_swerve():
    tracks = as_tracks(PLAIN["blocker"])
    tracks.centres[:, 2] += 12j * tracks.times**2
    events = butfor.events(tracks).events
    assert [event.main for event in events if event.kind == "swerve"] == ["yellow ball"]
