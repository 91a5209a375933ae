import math
from dataclasses import replace

import numpy as np
import pytest
from scenes import PLAIN, ball, random_scene, table

from butfor.physics.engine import simulate
from butfor.physics.replay import replay

WORLDS = [(seed, gravity) for seed in range(25) for gravity in (0, 15)]


@pytest.mark.parametrize(("seed", "gravity"), WORLDS)
def test_removing_nothing_reproduces_the_record(seed, gravity):
    scene = random_scene(seed, gravity)
    record = simulate(scene)
    again = replay(scene, record, {})
    assert again.record.states.tobytes() == record.states.tobytes()
    assert again.record.contacts == record.contacts
    assert not again.handovers


def influenced_by(gone, record, replayed):
    """When each body is first linked to `gone` by contacts, in either version of events."""
    since, contacts = {gone: 0}, [c for c in record.contacts + replayed.contacts if c.other >= 0]
    for _ in range(record.states.shape[1]):
        for contact in contacts:
            for source, body in ((contact.body, contact.other), (contact.other, contact.body)):
                if since.get(source, math.inf) <= contact.last:
                    since[body] = min(since.get(body, math.inf), max(contact.hit, since[source]))
    return since


@pytest.mark.parametrize(("seed", "gravity"), WORLDS)
def test_an_object_keeps_its_track_bit_for_bit_until_it_is_influenced(seed, gravity):
    scene = random_scene(seed, gravity)
    record = simulate(scene)
    for gone in range(len(scene.bodies)):
        replayed = replay(scene, record, {gone: 0}).record
        since = influenced_by(gone, record, replayed)
        assert np.isnan(replayed.states[:, gone]).all()
        for body in set(range(len(scene.bodies))) - {gone}:
            until = since.get(body, len(record.times))
            assert replayed.states[:until, body].tobytes() == record.states[:until, body].tobytes()
            assert np.isfinite(replayed.states[:, body]).all()


def test_the_random_scenes_hold_both_influenced_and_untouched_objects():
    counts = []
    for world in WORLDS:
        scene = random_scene(*world)
        counts.append(
            (len(replay(scene, simulate(scene), {0: 0}).handovers), len(scene.bodies) - 1)
        )
    assert sum(woken > 0 for woken, _ in counts) > 20
    assert sum(0 < woken < others for woken, others in counts) > 10


@pytest.mark.parametrize("name", PLAIN)
def test_a_replay_agrees_with_a_fresh_run_where_nothing_is_chaotic(name):
    scene = PLAIN[name]
    for gone in range(len(scene.bodies)):
        fresh = simulate(replace(scene, bodies=scene.bodies[:gone] + scene.bodies[gone + 1 :]))
        replayed = replay(scene, simulate(scene), {gone: 0}).record
        assert np.abs(np.delete(replayed.centres, gone, axis=1) - fresh.centres).max() < 0.5


def test_an_object_can_be_removed_midway():
    scene = PLAIN["dominoes"]
    record = simulate(scene)
    struck = next(contact.last for contact in record.contacts if contact.other == 1)
    assert replay(scene, record, {0: struck + 1}).handovers == {}
    assert set(replay(scene, record, {0: struck - 5}).handovers) == {1, 2}


@pytest.mark.parametrize("bounce", [1.0, 0.6])
def test_a_slanted_collision_follows_the_textbook(bounce):
    scene = table(
        ball("red", 100, 180, 300, bounce=bounce),
        ball("blue", 200, 194, bounce=bounce, mass=2 * 14**2),
        duration=0.5,
        rate=60,
        substeps=64,
    )
    normal = complex(math.cos(math.pi / 6), 0.5)
    expected = (1 + bounce) / 3 * 300 * normal.real * normal
    assert simulate(scene).velocities[-1] == pytest.approx([300 - 2 * expected, expected], rel=0.01)


def test_drag_and_braking():
    moving = ball("red", 50, 180, 100)
    assert simulate(table(moving, drag=0.5), 2).velocities[-1, 0] == pytest.approx(100 / math.e)
    stopped = simulate(table(moving, braking=50))
    assert stopped.centres[-1, 0] == pytest.approx(150 + 180j, abs=1)
    assert abs(stopped.velocities[-1, 0]) < 1e-6
