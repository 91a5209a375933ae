import balls
import pool
import pytest
from scoring import is_confidently_wrong, is_right

import butfor


def test_balls(data):
    rows = balls.score(data / "balls")
    assert sum(map(is_right, rows)) == 80
    assert not any(map(is_confidently_wrong, rows))


@pytest.mark.parametrize(
    ("clip", "causes"),
    [
        ("three_07", [("caused", ["blue ball"])]),
        ("three_09", [("prevented", ["blue ball"])]),
        ("three_15", [("caused", ["blue ball", "green ball"])]),
        ("three_23", [("caused", ["blue ball"])]),
        ("three_31", []),
    ],
)
def test_why_on_balls(data, clip, causes):
    answer = butfor.why(data / "balls" / f"{clip}.mp4", "black enters gate", zones=balls.GATE)
    assert [(c.relation, sorted(c.objects)) for c in answer.causes if c.seconds is None] == causes
    assert answer.verdict == ("explained" if causes else "no-cause")


@pytest.mark.parametrize(
    ("clip", "reason"),
    [("6037747123.mp4", "camera moves"), ("flipping_a_pancake.mkv", "not a set of rigid")],
)
def test_everyday_videos_cannot_be_told(data, clip, reason):
    answer = butfor.why(data / "everyday" / clip)
    assert answer.verdict == "cannot-tell"
    assert reason in answer.reason


@pytest.mark.parametrize(
    ("clip", "target", "cause"),
    [
        ("pool/game1_clip1.mp4", "green moves", "white ball"),
        ("pool/game1_clip3.mp4", "red enters pocket", "white ball"),
        ("pool/game3_clip1.mp4", "the cue ball pockets the orange ball", "white ball"),
        ("camera/pucks.mp4", "red hits blue", "blue ball"),
        ("craft/basket.gif", "green enters basket", "purple triangle"),
    ],
)
def test_filmed_outcomes_have_one_cause_and_no_bystander(data, clip, target, cause):
    answer = butfor.why(data / clip, target)
    assert (answer.method, answer.tested, answer.target.happened) == ("twin", True, True)
    assert [c.objects for c in answer.causes if c.objects and c.seconds is None] == [(cause,)]
    assert answer.causes[0].probability > 0.85


@pytest.mark.parametrize("clip", ["game1_clip1", "game1_clip3", "game2_clip1", "game3_clip1"])
def test_pool_balls_are_found(data, clip):
    for found, labelled, false in pool.count(data / "pool" / f"{clip}.mp4"):
        assert found >= 0.9 * labelled and false <= 1


def test_carts_on_separate_tracks_do_nothing_to_each_other(data):
    clip = butfor.Clip(data / "camera" / "two_carts.mp4")
    assert len(butfor.events(clip).objects) == 2
    assert {butfor.why(clip, f"{cart} moves").verdict for cart in ("green", "black")} == {
        "no-cause"
    }


def test_takes_are_shots_and_hands_are_no_objects(data):
    found = butfor.events(data / "camera" / "rubber_balls.webm")
    assert 18 <= len(found.shots) <= 22
    assert {seen.shape for seen in found.objects} == {"ball"}
    assert all(13 < seen.radius < 17 for seen in found.objects)
    assert {"push", "collision"} <= {event.kind for event in found.events}


def test_a_toy_in_seventeen_frames_gets_no_wrong_answer(data):
    assert butfor.why(data / "camera" / "toy_knocks_ball.mp4").verdict == "cannot-tell"
