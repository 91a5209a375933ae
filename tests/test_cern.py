from itertools import combinations

import literal_cern
import numpy as np
import pytest
import torch
from timelines import random_case

from butfor.causes.timeline import Cast, timeline_of
from butfor.core.events import Event
from butfor.datasets.carve.paper_tables import ABLATIONS
from butfor.physics.record import Record
from butfor.rankers import cern
from butfor.rankers.batches import Batch, Example, padded
from butfor.rankers.designs import settle

CPU = torch.device("cpu")
FIRST = (2, 5)
SECOND = {
    "before": (6, 7),
    "after": (0, 1),
    "meets": (5, 7),
    "met by": (0, 2),
    "overlaps": (4, 7),
    "overlapped by": (0, 3),
    "starts": (2, 7),
    "started by": (2, 3),
    "during": (1, 7),
    "contains": (3, 4),
    "finishes": (1, 5),
    "finished by": (3, 5),
    "equals": (2, 5),
}


def network(inputs=5, **settings):
    torch.manual_seed(0)
    made = cern.Cern(settle("cern", "default", {"width": 6, **settings})[0], inputs).double()
    for weight in made.parameters():  # so that no bias of zero hides a mistake
        torch.nn.init.normal_(weight, std=0.4)
    return made


def fast(made, cases):
    batch = Batch.of([Example.of(case, np.arange(len(case.targets))) for case in cases], CPU)
    features, times = (
        padded([getattr(e.case, name)[: e.length] for e in batch.examples], CPU, float)
        for name in ("features", "times")
    )
    return made(features, times, batch)[batch.candidates]


def literal(made, cases):
    return torch.stack(
        [
            literal_cern.logit(made, torch.tensor(c.features).double(), torch.tensor(c.times), t, i)
            for c in cases
            for t in c.targets.tolist()
            for i in range(t)
        ]
    )


@pytest.mark.parametrize("block", [3, cern.BLOCK])
@pytest.mark.parametrize("settings", [{}, *(own for _, own, _ in ABLATIONS.values())], ids=str)
def test_one_pass_is_the_literal_form(settings, block, monkeypatch):
    monkeypatch.setattr(cern, "BLOCK", block)
    made, cases = network(**settings), [random_case(seed, width=5) for seed in range(4)]
    ours, theirs = fast(made, cases), literal(made, cases)
    torch.testing.assert_close(ours, theirs)
    mix = torch.randn_like(ours)
    gradients = [
        torch.autograd.grad(logits @ mix, list(made.parameters()), materialize_grads=True)
        for logits in (ours, theirs)
    ]
    torch.testing.assert_close(*gradients)
    assert settings or all(gradient.any() for gradient in gradients[0])


def test_those_cases_hold_every_relation_that_a_sorted_timeline_can():
    found = {
        literal_cern.relation(*pair)
        for seed in range(4)
        for pair in combinations(random_case(seed).times.tolist(), 2)
    }
    assert found == {
        name for name, (_, onward) in literal_cern.ALLEN.items() if onward is not False
    }


def test_each_ablation_changes_the_network():
    cases = [random_case(1, 9, width=5)]
    outputs = [fast(network(**own), cases) for _, own, _ in [(0, {}, 0), *ABLATIONS.values()]]
    assert not any(torch.allclose(*pair) for pair in combinations(outputs, 2))


@pytest.mark.parametrize("name", literal_cern.ALLEN)
def test_allen_relation_sets_the_edge(name):
    """Two events go through the package's own ordering, and then only the first informs the
    second."""
    intervals = {"first": FIRST, "second": SECOND[name]}
    assert literal_cern.relation(*intervals.values()) == name
    given = [Event(0, *span, "enter", who, None, (0, 0), 0) for who, span in intervals.items()]
    nothing = Record(np.arange(2.0), np.zeros((2, 0, 6)), ())
    timeline = timeline_of(nothing, Cast((), (), (), 1), 10, given)
    onward = literal_cern.ALLEN[name][1] is not False
    assert [event.main for event in timeline] == ["first", "second"][:: 1 if onward else -1]

    made = network()
    times = torch.tensor([[*((e.start, e.end) for e in timeline), (9, 10)]]).double()
    events = torch.rand(1, 3, 6).double()
    reach = torch.autograd.functional.jacobian(lambda e: made.refine(e, times, None), events)
    assert reach[0, 1, :, 0, 0].any()
    assert not reach[0, 0, :, 0, 1].any()
