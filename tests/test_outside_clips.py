import balls
import pytest
from scoring import is_confidently_wrong, is_right

import butfor


def test_balls(data):
    rows = balls.score(data / "balls")
    assert sum(map(is_right, rows)) >= 76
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
