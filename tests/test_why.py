"""One suite for every kind of input: scenes whose answers are plain to see get them."""

from dataclasses import replace

import pytest
from scenes import GOAL, PLAIN, as_table, as_video, ball, scene_file, table

import butfor
from butfor.causes.butfor import Trial, effects_of

TARGET = "red enters goal"


@pytest.fixture(params=["scene", "table", "video"])
def clip(request, tmp_path):
    make = {"scene": lambda scene, _: scene, "table": as_table, "video": as_video}[request.param]
    return lambda name: butfor.Clip(make(PLAIN[name], tmp_path), [GOAL])


def verdicts(answer):
    return [(cause.relation, *cause.objects) for cause in answer.causes]


def story(answer, cause):
    events = {event.id: event for event in answer.events}
    assert cause.chain[0] == cause.trigger
    return [events[id].text + "?" * events[id].prevented for id in cause.chain]


def test_a_chain_of_causes_and_a_bystander(clip):
    answer = butfor.why(clip("dominoes"), TARGET)
    assert answer.verdict == "explained"
    assert (
        verdicts(answer)
        == [("caused", "blue ball"), ("hastened", "green ball")][: len(answer.causes)]
    )
    assert answer.causes[0].probability > 0.9
    assert story(answer, answer.causes[0]) == [
        "blue ball hits green ball",
        "green ball hits red ball",
        "red ball enters goal",
    ]
    assert answer.cleared["yellow ball"] < 0.1


def test_a_harmless_graze_is_no_cause(clip):
    answer = butfor.why(clip("graze"), TARGET)
    assert answer.events[0].text == "red ball hits blue ball"
    assert (answer.target.happened, answer.verdict, answer.causes) == (True, "no-cause", ())


def test_a_mere_delay_is_no_cause(clip):
    answer = butfor.why(clip("delay"), TARGET)
    assert ("delayed", "blue ball") in verdicts(answer)
    assert ("caused", "blue ball") not in verdicts(answer)
    assert verdicts(answer)[0] == ("caused", "green ball")


def test_a_blocker_is_why_not(clip):
    answer = butfor.why(clip("blocker"), "why didn't the red ball enter the goal?")
    assert (answer.target.happened, answer.target.event) == (False, None)
    assert verdicts(answer) == [("prevented", "blue ball")]
    chain = story(answer, answer.causes[0])
    assert (chain[0], chain[-1]) == ("red ball hits blue ball", "red ball enters goal?")


def test_a_cause_need_not_touch(clip):
    answer = butfor.why(clip("guard"), TARGET)
    assert verdicts(answer) == [("caused", "green ball")]
    trigger, kept_away, *_, target = story(answer, answer.causes[0])
    assert (trigger, target) == ("green ball hits blue ball", "red ball enters goal")
    assert kept_away in ("red ball hits blue ball?", "blue ball hits red ball?")


def test_either_of_two_would_have_sufficed(clip):
    answer = butfor.why(clip("backup"), TARGET)
    assert answer.causes[0].relation == "caused"
    assert sorted(answer.causes[0].objects) == ["blue ball", "green ball"]


def test_what_if_lists_what_is_lost_and_gained(clip):
    answer = butfor.what_if(clip("dominoes"), "green", TARGET)
    assert [change.event.text for change in answer.lost] == [
        "blue ball hits green ball",
        "green ball hits red ball",
    ]
    assert [change.event.text for change in answer.gained] == ["blue ball hits red ball"]
    assert answer.target.happened and answer.probability > 0.9


def test_without_the_target_s_own_object_it_cannot_happen():
    assert butfor.what_if(PLAIN["dominoes"], "red", TARGET).probability == 0


def test_a_contact_s_partner_is_named_after_the_other_causes():
    answer = butfor.why(PLAIN["dominoes"], "green hits red")
    assert verdicts(answer) == [("caused", "blue ball"), ("caused", "red ball")]


def test_a_support_is_a_cause(tmp_path):
    cube = {"shape": "cube", "radius": 2}
    path = scene_file(
        tmp_path,
        gravity=15,
        bounce=0.2,
        friction=0.3,
        objects=[
            {**cube, "colour": colour, "at": at}
            for colour, at in (("red", [10, 39]), ("blue", [10, 43]), ("green", [30, 43]))
        ],
        fixed=[{"name": "ground", "shape": "box", "size": [50, 5], "at": [25, 47.5]}],
    )
    answer = butfor.why(path, "red hits ground")
    assert verdicts(answer) == [("prevented", "blue cube")]
    assert story(answer, answer.causes[0]) == [
        "red cube rests against blue cube",
        "red cube hits ground?",
    ]
    assert verdicts(butfor.why(path, "red moves")) == [("prevented", "blue cube")]


def test_late_is_not_lost():
    # Without blue's push from behind, red arrives only after the clip's end.
    scene = table(ball("red", 300, 180, 80), ball("blue", 150, 180, 240), duration=2.5)
    answer = butfor.why(scene, TARGET)
    assert (answer.verdict, verdicts(answer)) == ("no-cause", [("hastened", "blue ball")])


def test_what_is_still_on_its_way_was_not_prevented():
    scene = replace(PLAIN["graze"], duration=2.2)
    answer = butfor.why(scene, TARGET)
    assert (answer.target.happened, answer.verdict) == (False, "no-cause")
    assert "after the clip ends" in answer.reason
    assert butfor.what_if(scene, "blue", TARGET).probability < 0.1


def test_a_fluke_cannot_be_told():
    balls = [
        ball("blue", 40, 180, 300, radius=6),
        *(
            ball(colour, x, 180, radius=6)
            for colour, x in (("green", 180), ("cyan", 320), ("red", 460))
        ),
    ]
    answer = butfor.why(table(*balls, zones=(replace(GOAL, top=179, bottom=181),)), TARGET)
    assert (answer.target.happened, answer.verdict) == (True, "cannot-tell")
    assert "reproduce" in answer.reason


def test_the_test_works_on_any_world():
    class ThreeSuffice:
        def trial(self, without, run):
            return Trial(faithful=True, changed={0, 1, 3} <= without)

    decisive = [
        effect.without
        for effect in effects_of(ThreeSuffice(), range(5))
        if effect.probability > 0.5
    ]
    assert decisive == [{0, 1, 3}]


def test_answers_repeat(tmp_path):
    path = as_table(PLAIN["guard"], tmp_path)
    assert butfor.why(path, TARGET, zones=[GOAL]) == butfor.why(path, TARGET, zones=[GOAL])
