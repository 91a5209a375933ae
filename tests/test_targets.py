import pytest
from scenes import PLAIN, ball, table

import butfor

DOMINOES = butfor.Clip(PLAIN["dominoes"])
CROWD = butfor.Clip(
    table(
        ball("gray", 100, 100, 0, 200),
        ball("red", 200, 100, name="small red ball", radius=8),
        ball("red", 300, 100, name="large red ball"),
        ball("cyan", 400, 100, 20, name="cyan ball 1"),
        ball("cyan", 400, 200, 20, name="cyan ball 2"),
    )
)


@pytest.mark.parametrize(
    "target",
    [
        3,
        "3",
        "#3",
        "@2.1",
        "@0:02.1",
        "red enters goal",
        "RED Ball  entered the goal.",
        "red goes into goal",
        "Why did the red one reach the goal?",
        "goal",
        "event 3",
        "2.1",
        "red in goal",
        "red scores",
        "green knocks red into the goal",
        "red enters",
        "300,180@0 enters goal",
        None,
    ],
)
def test_ways_to_name_one_event(target):
    outcome = butfor.why(DOMINOES, target).target
    assert (outcome.text, outcome.happened, outcome.event) == ("red ball enters goal", True, 3)


@pytest.mark.parametrize(
    "target",
    [
        "blue hits green",
        "green collides with blue",
        "blue and green collide",
        "green is hit by blue",
        "the collision between green and blue",
    ],
)
def test_a_contact_is_the_same_either_way_round(target):
    assert butfor.why(DOMINOES, target).target.event == 1


@pytest.mark.parametrize(
    "target",
    ["yellow hits red", "yellow hits the wall", "blue enters goal", "blue does not enter goal"],
)
def test_words_may_name_what_never_happened(target):
    assert butfor.why(DOMINOES, target).target.happened is False


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("grey", "gray ball"),
        ("the Gray disc", "gray ball"),
        ("big red", "large red ball"),
        ("small red", "small red ball"),
        ("cyan 2", "cyan ball 2"),
        ("440,105@2", "cyan ball 1"),
        ("silver", "gray ball"),
    ],
)
def test_any_words_that_pick_out_one_object(words, name):
    assert butfor.what_if(CROWD, words).without == (name,)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("red hits gray", "several objects.*small red ball.*large red ball"),
        ("green hits gray", "no object fits 'green'.*gray ball"),
        ("gray hits wall", "several things.*top wall.*bottom wall"),
        ("gray hits lamp", "nothing.*top wall"),
        ("gray enters pit", "no zone fits 'pit'.*goal"),
        ("gray", "several events.*1 .gray ball hits bottom wall"),
        ("99", "no event"),
        ("@60", "no event"),
        ("@soon", "not a time"),
        ("", "no event"),
        ("5,5@1 moves", "no object fits"),
        ("5,5@99 moves", "after the end"),
    ],
)
def test_words_that_fit_several_things_or_nothing_get_the_choices(target, message):
    with pytest.raises(butfor.InputError, match=message):
        butfor.why(CROWD, target)


def test_an_id_means_that_occurrence_and_words_mean_any():
    # Blue knocks red back to the top wall, which it had hit once already on its own.
    scene = table(ball("red", 100, 100, 0, -100), ball("blue", 100, 200, mass=1e5), duration=4.5)
    clip = butfor.Clip(scene)
    second = [
        event for event in butfor.events(clip).events if event.text == "red ball hits top wall"
    ][1]
    assert butfor.what_if(clip, "blue", second.id).probability < 0.1
    assert butfor.what_if(clip, "blue", "red hits top wall").probability > 0.9


@pytest.mark.parametrize(
    "words", [["blue,red"], ["blue and red"], ["blue", "ball", "the", "red", "ball"]]
)
def test_ways_to_list_objects(words):
    assert butfor.what_if(DOMINOES, words).without == ("blue ball", "red ball")


@pytest.mark.parametrize("colour", ["purple", "orange", "pink", "black", "cyan"])
def test_another_colour_is_never_taken_for_a_near_one(colour):
    with pytest.raises(butfor.InputError, match="no object fits"):
        butfor.what_if(DOMINOES, colour)
