"""What every network must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from timelines import random_case

from butfor.learning.loop import Run
from butfor.rankers.designs import MODELS, settle
from butfor.rankers.features import WIDTH
from butfor.rankers.learned import Learned, start_ranking

CPU = torch.device("cpu")
SOURCES = {"objects": {}, "a log": {"objects": "", "width": 7}}
pytestmark = pytest.mark.parametrize("model", MODELS)


def untrained(model, width=WIDTH):
    torch.manual_seed(0)
    return Learned(settle(model, "default", {"width": 16})[0], width).eval()


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_later_events_and_other_videos_change_nothing(model, source):
    network = untrained(model, source.get("width", WIDTH))
    cases = [random_case(seed, **source) for seed in range(6)]
    for case, together in zip(cases, network.rank(cases), strict=True):
        assert ((together > 0) <= case.candidates).all()
        for row, place in enumerate(case.targets):
            cut = replace(
                case,
                events=case.events[: place + 1],
                features=case.features[: place + 1],
                targets=case.targets[[row]],
                truth=np.zeros((1, place + 1), bool),
            )
            np.testing.assert_allclose(
                network.rank([cut])[0][0], together[row, : place + 1], atol=1e-5
            )


@pytest.mark.parametrize("precision", ["full", "mixed"])
def test_it_learns_from_features_of_any_source(model, precision):
    def marked(seed):
        case = random_case(seed, 6, **SOURCES["a log"])
        mark = np.arange(6) == seed % 5
        features = case.features + 6 * np.outer(mark, np.arange(7) == 0).astype(np.float32)
        return replace(case, targets=np.array([5]), truth=mark[None], features=features)

    settings = {
        "width": 16,
        "layers": 1,
        "epochs": 4,
        "batch": 8,
        "rate": 0.02,
        "precision": precision,
    }
    design, schedule = settle(model, "default", settings)
    torch.manual_seed(0)
    cases = list(map(marked, range(240)))
    run = Run(start_ranking(design, cases[:200], cases[200:], CPU), schedule, CPU)
    while not run.finished:
        run.epoch()
    assert run.best["hit_at_1"] > 0.85  # chance is 0.2
