"""A CERN epoch in its several forms, and the rankers' commands on a dataset of your own."""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from timing import BUTFOR, afresh, timed, whole

import butfor
from butfor.datasets.carve.benchmark import Benchmark
from butfor.learning.devices import choose_device
from butfor.learning.loop import Run
from butfor.rankers.designs import settle
from butfor.rankers.learned import start_ranking
from timings.pyg_cern import on_pyg

sys.path.append(str(Path(__file__).parents[3] / "tests"))
import literal_cern

STEPS = 150  # of an epoch's, for each form
DEVICE = choose_device(None)


def per_pair(task, chance, pairs=300):
    """Seconds an epoch of the literal form, from a sample of its pairs. Building each graph and
    stepping the optimizer are left out, in its favour."""
    counts = np.array([case.targets.sum() for case in task.training])
    seconds = 0
    for index in chance.choice(len(counts), pairs, p=counts / counts.sum()):
        case = task.training[index]
        target = int(chance.choice(case.targets, p=case.targets / case.targets.sum()))
        features, times = (
            torch.tensor(a, dtype=torch.float32, device=DEVICE) for a in (case.features, case.times)
        )
        edges = torch.tensor(literal_cern.edges_of(case.times[:target].tolist()), device=DEVICE)
        start = time.perf_counter()
        literal_cern.logit(task.network.network, features, times, target, 0, edges).backward()
        seconds += time.perf_counter() - start
    return seconds / pairs * counts.sum(), seconds / pairs * sum(
        case.truth.sum() for case in task.training
    )


def compare(training, width):
    design, schedule = settle("cern", "default", {"width": width})
    task, chance = start_ranking(design, training, training[:1], DEVICE), np.random.default_rng(0)
    run, cern = Run(task, schedule, DEVICE), task.network.network
    planning, plan = timed(lambda: task.plan(schedule.batch, chance))
    some, share = plan[:STEPS], len(plan) / len(plan[:STEPS])
    refiners = {
        "butfor": cern.refine,
        "PyG": on_pyg(cern, False),
        "PyG, given our edges": on_pyg(cern, True),
    }
    seconds = {name: [] for name in refiners}
    for _ in range(3):
        losses = []
        for cern.refine in refiners.values():
            losses.append(task.loss(some[0]).item())
        assert np.allclose(losses, losses[0], rtol=1e-3), "the forms must compute the same"
        for name, cern.refine in refiners.items():
            seconds[name].append(share * timed(lambda: run.learn(some), 1)[0])
    epoch = {name: np.median(values) for name, values in seconds.items()}
    epoch["literal, each candidate"], epoch["literal, true pairs only"] = per_pair(task, chance)
    epoch["data loading"] = (
        planning + timed(lambda: [task.network.inputs(step)[2].truth() for step in plan], 3)[0]
    )
    for name, value in epoch.items():
        print(
            f"width {width}, {name}: {value:.2f} s an epoch, {value / epoch['butfor']:.3g} "
            "times ours",
            flush=True,
        )


LONG = """import sys, numpy as np, pathlib
from butfor.core.events import Event
from butfor.rankers.cases import Case
from butfor.rankers.designs import settle
from butfor.rankers.features import WIDTH
from butfor.rankers.learned import Learned
model, preset, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
chance, names = np.random.default_rng(0), tuple(map(str, range(50)))
events = tuple(
    Event(i + 1, i / 10, i / 10 + 1, "collision", *chance.choice(names, 2, False), (0, 0), 0)
    for i in range(count)
)
targets = np.arange(1, count) if model != "transformer" else np.array([count - 1])
features = chance.random((count, WIDTH), np.float32)
case = Case(0, events, names, targets, np.zeros((len(targets), count), bool), features)
Learned(settle(model, preset, {})[0], WIDTH).eval().rank([case])"""


def commands(data):
    def show(title, *command):
        seconds, peak = whole(*command)
        print(f"{title}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)

    data = Path(data).resolve()
    with afresh():
        for model in ("cern", "ripple"):
            training = "train", model, "--data", data, "--out", model, "--epochs", 1
            show(f"train {model}, one epoch", BUTFOR, *training)
            show(f"evaluate {model}", BUTFOR, "evaluate", "carve", data, "--model", model)
        show("evaluate a rule", BUTFOR, "evaluate", "carve", data)
    for model, preset in (
        ("cern", "default"),
        ("cern", "paper"),
        ("ripple", "default"),
        ("transformer", "paper"),
    ):
        for count in (100, 1000):
            title = f"rank {count} events, {model}, {preset}"
            show(title, sys.executable, "-c", LONG, model, preset, count)


def forms(data, *widths):
    reading, training = timed(
        lambda: Benchmark(butfor.load_dataset(data), "paper").cases("train"), 1
    )
    print(
        f"{DEVICE}, {torch.get_num_threads()} threads; reading the training split, once a "
        f"run: {reading:.1f} s"
    )
    for width in map(int, widths or [32]):
        compare(training, width)
