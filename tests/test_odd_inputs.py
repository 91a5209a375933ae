"""Seeded odd inputs get an answer or a clear error, and never a crash or a warning."""

import json

import numpy as np
import pytest
from scenes import scene_file

import butfor


def ask_everything(path):
    try:
        clip = butfor.Clip(path, {"goal": (10, 10, 30, 30)})
        answers = [butfor.events(clip), butfor.why(clip)]
        for seen in clip.objects[:1]:
            answers.append(butfor.what_if(clip, seen.name, f"{clip.objects[-1].name} enters goal"))
            answers.append(butfor.why(clip, f"{seen.name} moves"))
    except butfor.InputError as error:
        assert "\n" not in str(error)
        return
    for answer in answers:
        assert str(answer) and json.dumps(answer.to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(60))
def test_odd_tracks(tmp_path, seed):
    rng = np.random.default_rng(seed)
    moments, rows = rng.choice([1, 2, 4, 5, 9, 12, 40]), ["time,id,x,y,r"]
    times = np.cumsum(
        rng.choice([0.03, 0.03, 0.03, 0.001, 1], moments) if seed % 4 == 0 else [0.04] * moments
    )
    for id in range(rng.integers(1, 5)):
        steps = [
            np.zeros((moments, 2)),
            np.ones((moments, 2)) * rng.normal(0, 2, 2),
            rng.normal(0, 3, (moments, 2)),
            np.repeat(rng.normal(0, 2, (moments, 2)), 5, axis=0)[:moments],
            rng.normal(0, 1e3, (moments, 2)) * (rng.random((moments, 1)) < 0.1),
        ][rng.integers(5)]
        path, radius = (
            rng.choice([0, 20, 20.5], 2) + steps.cumsum(axis=0),
            rng.choice(["", "1", "6"]),
        )
        shown = rng.random(moments) < rng.choice([1, 1, 0.5])
        rows += [
            f"{t},{id},{x},{y},{radius}"
            for t, (x, y) in zip(times[shown], path[shown], strict=True)
        ]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    ask_everything(tmp_path / "t.csv")


@pytest.mark.parametrize("seed", range(40))
def test_odd_scenes(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    def part(x):
        shape = pick(
            {"radius": pick(0.3, 2, 4)},
            {"shape": "box", "size": [pick(0.1, 5), 3]},
            {
                "shape": "polygon",
                "points": pick([[0, 0], [2, 0], [4, 0], [2, 3]], [[0, 0], [0, 0], [3, 0], [0, 3]]),
            },
        )
        return {
            **shape,
            "at": [x, pick(10, 20)],
            "angle": pick(0, 30, 1e9),
            "friction": pick(0, 1e9),
        }

    objects = [
        part(x)
        | {"velocity": [pick(0, 9, -30), 0], "mass": pick(1e-6, 1, 1e9), "spin": pick(0, 1e6)}
        for x in (5, 18, 31)[: rng.integers(1, 4)]
    ]
    fixed = [pick(part(45), {"shape": "line", "points": [[0, 30], [0, 30], [50, 30]]})]
    settings = {"gravity": pick(0, 15, -15), "drag": pick(0, 1e9), "braking": pick(0, 3, 1e9)}
    ask_everything(
        scene_file(
            tmp_path,
            objects=objects,
            fixed=fixed,
            duration=pick(1e-6, 0.7),
            rate=pick(1, 60),
            **settings,
        )
    )
