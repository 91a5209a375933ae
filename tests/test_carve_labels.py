import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scenes import PLAIN

from butfor.causes.graph import EventGraph
from butfor.datasets.carve import labels
from butfor.datasets.carve.build import CarveBuild, episode_of
from butfor.datasets.carve.layouts import choose_layouts
from butfor.datasets.carve.scenes import VARIANTS
from butfor.physics.engine import simulate
from butfor.physics.scene_file import parse_scene

JOB = CarveBuild(400, 11, choose_layouts(), ("paper",), False, False)
MOST_PATHS = 2000


@cache
def scene_of(id):
    return parse_scene(JOB.scene_row(id)["scene"])


def prepared(scene):
    episode = episode_of(scene)
    return scene, episode, EventGraph(episode.timeline, [thing.name for thing in scene.things])


def literal_algorithm_1(events, objects, target, affecting):
    """The paper's lines 1 to 17, over every path. The target is not its own trigger."""
    chains = {name: [e for e in events if name in (e.main, e.partner)] for name in objects}
    edges = {}
    for chain in chains.values():
        for event, following in pairwise(chain):
            edges.setdefault(event, set()).add(following)

    def all_paths(event):
        if event == target:
            return [[]]
        later = [e for e in edges.get(event, ()) if e.id <= target.id]
        return [[event, *path] for following in later for path in all_paths(following)]

    triggers = set()
    for name in affecting:
        for path in all_paths(chains[name][0]) if chains[name] else ():
            meetings = [
                e for e in path if e in chains[name] and {e.main, e.partner} <= set(objects)
            ]
            triggers |= {event.id for event in meetings[:1] or path[:1]}
    return triggers


def test_algorithm_1_agrees_with_a_literal_reading():
    compared = set()
    for id in range(300):
        scene, episode, graph = prepared(scene_of(id))
        found = list(labels.paper_labels(scene, episode, graph))
        paths = {}
        for target in episode.timeline:
            paths[target.id] = 1 + sum(paths[id] for id in graph.previous[target.id])
            if sum(paths.values()) > MOST_PATHS:
                break  # the literal reading takes exponential time
            own = [label for label in found if label.target == target.id]
            affecting = [label.cause for label in own]
            expected = literal_algorithm_1(episode.timeline, list(graph.chains), target, affecting)
            assert {label.trigger for label in own} - {None} == expected
            compared |= {(id, target.id, trigger) for trigger in expected}
    assert len(compared) > 5000


def labelled(name, kind, text):
    """For the first event with this text: each cause, with its trigger's text."""
    _, episode, _ = given = prepared(PLAIN[name] if isinstance(name, str) else name)
    found = labels.paper_labels(*given) if kind == "paper" else labels.robust_labels(*given, 0)[1]
    target = next(event for event in episode.timeline if event.text == text)
    return {
        label.cause: label.trigger and episode.timeline[label.trigger - 1].text
        for label in found
        if label.target == target.id
    }


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        # The bystander is in neither. Only the paper names a target's main object, green.
        (
            "paper",
            {
                "blue ball": "blue ball hits green ball",
                "green ball": "blue ball hits green ball",
                "red ball": None,
            },
        ),
        ("robust", {"blue ball": "blue ball hits green ball", "red ball": None}),
    ],
)
def test_a_domino_chain_and_a_bystander(kind, expected):
    assert labelled("dominoes", kind, "green ball hits red ball") == expected


def walled(name):
    """The scene with a wall in its goal, so that the paper's labels have a contact to explain."""
    scene = PLAIN[name]
    wall = replace(scene.fixed[0], name="back", shape=scene.fixed[0].shape.moved(590, np.pi / 2))
    return replace(scene, fixed=(*scene.fixed, wall), duration=4.5)


def test_a_blocker_that_touches_nothing_on_the_way_is_dropped_by_the_paper_alone():
    assert labelled(walled("guard"), "paper", "red ball hits back")["green ball"] is None
    assert labelled(walled("guard"), "robust", "red ball hits back") == {
        "green ball": "green ball hits blue ball"
    }


def test_of_two_sufficient_causes_neither_is_needed():
    assert labelled("backup", "robust", "red ball enters goal") == {}


def test_a_full_rerun_agrees_with_replay_where_nothing_is_chaotic():
    given = prepared(PLAIN["dominoes"])
    assert list(labels.paper_labels(*given, labels.by_full_rerun)) == list(
        labels.paper_labels(*given)
    )


def test_scenes_are_what_the_paper_describes():
    names, elements, shapes = set(), set(), set()
    for id in range(400):
        scene = scene_of(id)
        assert 3 <= len(scene.bodies) <= 10
        placed = [body.thing.shape.moved(body.at) for body in scene.bodies]
        for index, shape in enumerate(placed):
            assert not any(shape.nearer_than(other, 0) for other in placed[:index])
            assert not any(shape.nearer_than(part.shape, -0.001) for part in scene.fixed)
        centres = simulate(scene).centres
        assert centres.real.min() > 0 and max(centres.real.max(), centres.imag.max()) < 50
        names |= {thing.name for thing in scene.things}
        elements |= {part.name.rstrip(" 0123456789") for part in scene.fixed}
        shapes.add(
            json.dumps(JOB.layouts[JOB.scene_row(id)["layout"]].model_dump(exclude={"objects"}))
        )
    assert len(names) == len(VARIANTS) == 48
    assert elements == {"ramp", "platform", "button", "basket", "left wall", "right wall", "ground"}
    assert len(shapes) == len(JOB.layouts) == 20
