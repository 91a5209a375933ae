"""Speed and memory of the rankers: python benchmarks/ranker_speed.py DATASET [WIDTH...]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from timing import BUTFOR, in_turn, timed
from torch_geometric.nn import MessagePassing

import butfor
from butfor.datasets.carve.benchmark import Benchmark
from butfor.learning.devices import choose_device
from butfor.learning.loop import Run
from butfor.rankers.designs import settle
from butfor.rankers.learned import start_ranking

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import literal_cern

STEPS = 150  # of an epoch's, for each form
DEVICE = choose_device(None)


class Layer(MessagePassing):
    def __init__(self, weights):
        super().__init__(aggr="mean")
        self.weights = weights

    def forward(self, x, edge_index, edge_attr):
        messages, skips = self.propagate(edge_index, x=x, edge_attr=edge_attr).chunk(2, 1)
        return torch.relu(x + self.weights.w4(self.weights.w1(messages) + self.weights.w2(skips)))

    def message(self, x_j, edge_attr):
        message = torch.relu(self.weights.w3(torch.cat([x_j, edge_attr], 1)))
        return torch.cat([message, x_j + edge_attr], 1)


class Relations(MessagePassing):
    """Eqs. 3 to 6 as an edge update. Each event meets W once here too."""

    def forward(self, cern, x, times, edge_index):
        halves = x @ cern.bilinear.flatten(1)
        d, form = self.edge_updater(edge_index, x=x, halves=halves, times=times)
        gamma = torch.exp(-cern.log_decay.exp() * d[:, :2].norm(dim=1, keepdim=True))
        return cern.temporal(d) * gamma * torch.tanh(form + cern.bias)

    def edge_update(self, x_j, halves_i, times_i, times_j):
        form = halves_i.view(len(x_j), -1, x_j.shape[1]) @ x_j[..., None]
        return torch.cat([times_i - times_j, times_i - times_j.flip(1)], 1), form[..., 0]


def on_pyg(cern, our_edges):
    """`Cern.refine` on PyTorch Geometric, with the same weights."""
    layers, relations = [Layer(weights) for weights in cern.layers], Relations()

    def refine(events, times, batch):
        hidden, times = (each[:, :-1].transpose(0, 1).contiguous() for each in (events, times))
        count, size, width = hidden.shape
        pairs = torch.tril_indices(count, count, -1, device=DEVICE).flip(0)
        index = (pairs[..., None] * size + torch.arange(size, device=DEVICE)).flatten(1)
        x = hidden.view(-1, width)
        if our_edges:
            attributes = cern.edges(hidden, times, 0, count).relation.view(-1, width)
        else:
            attributes = relations(cern, x, times.view(-1, 2), index)
        for layer in layers:
            x = layer(x, index, attributes)
        return torch.nn.functional.pad(x.view_as(hidden).transpose(0, 1), (0, 0, 0, 1))

    return refine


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
    forms = {
        "butfor": cern.refine,
        "PyG": on_pyg(cern, False),
        "PyG, given our edges": on_pyg(cern, True),
    }
    seconds = {name: [] for name in forms}
    for _ in range(3):
        losses = []
        for cern.refine in forms.values():
            losses.append(task.loss(some[0]).item())
        assert np.allclose(losses, losses[0], rtol=1e-3), "the forms must compute the same"
        for name, cern.refine in forms.items():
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
        seconds, peak = in_turn(command, runs=1, warm=0)[0]
        print(f"{title}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)

    with tempfile.TemporaryDirectory() as out:
        for model in ("cern", "ripple"):
            show(
                f"train {model}, one epoch",
                BUTFOR,
                "train",
                model,
                "--data",
                data,
                "--out",
                f"{out}/{model}",
                "--epochs",
                1,
            )
            show(
                f"evaluate {model}", BUTFOR, "evaluate", "carve", data, "--model", f"{out}/{model}"
            )
        show("evaluate a rule", BUTFOR, "evaluate", "carve", data)
    for model, preset in (
        ("cern", "default"),
        ("cern", "paper"),
        ("ripple", "default"),
        ("transformer", "paper"),
    ):
        for count in (100, 1000):
            show(
                f"rank {count} events, {model}, {preset}",
                sys.executable,
                "-c",
                LONG,
                model,
                preset,
                count,
            )


if __name__ == "__main__":
    reading, training = timed(
        lambda: Benchmark(butfor.load_dataset(sys.argv[1]), "paper").cases("train"), 1
    )
    print(
        f"{DEVICE}, {torch.get_num_threads()} threads; reading the training split, once a "
        f"run: {reading:.1f} s"
    )
    for width in map(int, sys.argv[2:] or [32]):
        compare(training, width)
    commands(sys.argv[1])
