import pytest
from scenes import scene_file

import butfor
from butfor.physics.scene_file import read_scene

DISC = {"radius": 2, "at": [10, 10]}


def test_every_shape_is_read(tmp_path):
    objects = [
        {"colour": "Grey", **DISC, "velocity": [1, 2], "mass": 7, "bounce": 0.5},
        {"colour": "#ff0000", "shape": "cube", "radius": 1, "at": [20, 10], "angle": 90},
        {"shape": "triangle", "radius": 2, "at": [30, 10]},
        {"name": "wedge", "shape": "polygon", "points": [[0, 0], [0, 3], [3, 0]], "at": [40, 10]},
    ]
    fixed = [
        {"name": "basket", "shape": "line", "points": [[5, 40], [5, 45], [12, 45], [12, 40]]},
        {
            "name": "step",
            "shape": "polygon",
            "points": [[20, 40], [30, 40], [30, 45], [25, 42], [20, 45]],
        },
        {"shape": "box", "size": [16, 1], "at": [30, 30]},
    ]
    scene = read_scene(scene_file(tmp_path, objects=objects, fixed=fixed, density=2))
    assert [thing.name for thing in scene.things] == ["gray ball", "red cube", "triangle", "wedge"]
    assert [body.mass for body in scene.bodies[:2]] == pytest.approx([7, 8])
    assert (scene.bodies[0].velocity, scene.bodies[0].bounce) == (1 + 2j, 0.5)
    assert scene.bodies[3].at == pytest.approx(41 + 11j)
    assert [part.name for part in scene.fixed] == ["basket"] * 3 + ["step"] * 5 + ["wall"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"butfor_scene": 2}, "version 2"),
        ({"gravty": 3}, "gravty: unknown key"),
        ({"duration": -1}, "duration"),
        ({"duration": 1e8}, "past the limit"),
        ({"objects": []}, "objects"),
        ({"objects": [{"at": [1, 1]}]}, r'objects\[0\]: a disc needs "radius"'),
        ({"objects": [{**DISC, "bounce": 3}]}, r"objects\[0\].bounce"),
        ({"objects": [{**DISC, "colour": "mauve"}]}, "mauve"),
        ({"objects": [DISC, DISC]}, "starts inside"),
        ({"objects": [{**DISC, "name": "a"}, {**DISC, "name": "A", "at": [30, 30]}]}, "named 'A'"),
        (
            {"objects": [{**DISC, "name": "a"}], "fixed": [{**DISC, "name": "a", "at": [30, 30]}]},
            "named 'a'",
        ),
        (
            {
                "objects": [
                    {"shape": "polygon", "at": [9, 9], "points": [[0, 0], [4, 0], [1, 1], [0, 4]]}
                ]
            },
            "convex",
        ),
        ({"zones": {"z": [1, 1, 1, 5]}}, "no area"),
    ],
)
def test_bad_scenes(tmp_path, changes, message):
    with pytest.raises(butfor.InputError, match=message):
        read_scene(scene_file(tmp_path, **changes))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1]", "not a scene"),
        ("{}", "not a scene"),
        ('{"a":', "is not JSON"),
        ("[" * 9999, "nesting is past the limit"),
    ],
)
def test_other_json(tmp_path, text, message):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(butfor.InputError, match=message):
        butfor.events(tmp_path / "other.json")
