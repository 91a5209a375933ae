"""The training loop of every network in the project."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from tqdm import tqdm

from butfor.core.errors import InputError
from butfor.files.charts import line_charts
from butfor.files.paths import replace_file
from butfor.jobs.folders import STATE, check_same, claimed
from butfor.learning.checkpoints import CURVE, LOG, SETTINGS, WEIGHTS, Checkpoint
from butfor.learning.devices import computing_in
from butfor.learning.schedule import Schedule

LONGEST_GRADIENT = 1.0  # norm
TUNED = "tuned."  # where a network keeps a pretrained part
Plan = TypeVar("Plan")
Line = dict[str, float]


class Task(Protocol[Plan]):
    """A network with its data. It keeps no state between epochs but the network's own."""

    @property
    def network(self) -> nn.Module: ...

    def plan(self, batch: int, chance: np.random.Generator) -> Sequence[Plan]:
        """What each step of one epoch is to learn from."""

    def loss(self, step: Plan) -> Tensor: ...

    def validate(self) -> Line:
        """The ``loss`` on held-out data, which picks the epoch to keep, and any scores."""


def train(
    start: Callable[[], Task[Plan]],
    settings: Mapping[str, Any],
    schedule: Schedule,
    out: Path,
    device: torch.device,
    progress: bool = False,
) -> Checkpoint:
    """Train into ``out``, or resume there after the last whole epoch, with the same result.

    ``settings`` name the ``kind`` of network, and hold all else that decides its weights.
    """
    settings = {**settings, "schedule": schedule.model_dump()}
    with claimed(out, settings), torch.random.fork_rng([device] if device.type == "cuda" else []):
        resume = out / STATE / "resume.safetensors"
        if not ((out / SETTINGS).exists() and (out / WEIGHTS).exists()):
            torch.manual_seed(schedule.seed)
            run = Run(start(), schedule, device)
            if resume.exists():
                run.restore(resume)
            while not run.finished:
                run.epoch(progress)
                _write_log(out, run.log)  # first, so that it is never behind a resumed run
                replace_file(resume, run.saved())
            finished = Checkpoint(out, dict(settings), run.best, len(run.log))
            finished.write(safetensors.torch.save(run.best_weights))
        checkpoint = Checkpoint.read(out, settings["kind"])
        check_same(out, checkpoint.settings, settings)
        resume.unlink(missing_ok=True)
    return checkpoint


class Run(Generic[Plan]):
    def __init__(self, task: Task[Plan], schedule: Schedule, device: torch.device) -> None:
        self.task, self.schedule, self.device = task, schedule, device
        self.network = task.network.to(device)
        self.learned = [weight for weight in self.network.parameters() if weight.requires_grad]
        tuned = {
            weight for name, weight in self.network.named_parameters() if name.startswith(TUNED)
        }
        groups = [
            {"params": [w for w in self.learned if w not in tuned], "share": 1.0},
            {"params": [w for w in self.learned if w in tuned], "share": schedule.tuning},
        ]
        self.adam = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        self.log: list[Line] = []
        self.steps = 0
        self.best_weights: dict[str, Tensor] = {}

    @property
    def best(self) -> Line:
        return min(self.log, key=lambda line: line["loss"])

    @property
    def finished(self) -> bool:
        stale = len(self.log) - self.best["epoch"] if self.log else 0
        return len(self.log) >= self.schedule.epochs or stale >= self.schedule.patience

    def epoch(self, progress: bool = False) -> None:
        began, number = time.perf_counter(), len(self.log) + 1
        # All chance comes from the seed and the epoch's number, so a resumed run needs no more.
        chance = np.random.default_rng([self.schedule.seed, number])
        torch.manual_seed(int(chance.integers(2**63)))
        plan = self.task.plan(self.schedule.batch, chance)
        title = f"epoch {number}/{self.schedule.epochs}"
        with tqdm(
            plan, title, leave=False, mininterval=1, disable=None if progress else True
        ) as bar:
            train_loss = self.learn(bar)
        self.network.eval()
        with torch.no_grad(), computing_in(self.schedule.precision, self.device):
            scores = self.task.validate()
        if not math.isfinite(train_loss + scores["loss"]):
            raise InputError(
                f"training diverged in epoch {number}; try a lower rate, in a new folder"
            )
        rate, seconds = self.adam.param_groups[0]["lr"], round(time.perf_counter() - began, 3)
        line = {"epoch": number, "rate": rate, "seconds": seconds, "train_loss": train_loss}
        self.log.append(line | scores)
        if self.best is self.log[-1]:
            self.best_weights = _copied(self.network.state_dict())
        if progress:
            shown = ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
            bar.write(f"{title}: {seconds:.1f} s, validation {shown}", sys.stderr)

    def learn(self, plan: Iterable[Plan]) -> float:
        """One step for each entry. Returns the mean loss."""
        self.network.train()
        total, first = torch.zeros((), device=self.device), self.steps
        losses = [line["loss"] for line in self.log]
        for step in plan:
            for group in self.adam.param_groups:
                group["lr"] = group["share"] * self.schedule.rate_at(losses, self.steps)
            with computing_in(self.schedule.precision, self.device):
                loss = self.task.loss(step)
            loss.backward()
            nn.utils.clip_grad_norm_(self.learned, LONGEST_GRADIENT, foreach=True)
            self.adam.step()
            self.adam.zero_grad()
            total += loss.detach()  # reading it each step would make a GPU wait
            self.steps += 1
        return total.item() / (self.steps - first)

    def saved(self) -> bytes:
        parts = {"now": self.network.state_dict(), "best": self.best_weights}
        parts |= {str(index): state for index, state in self.adam.state_dict()["state"].items()}
        flat = {f"{part}/{key}": value for part in parts for key, value in parts[part].items()}
        return safetensors.torch.save(_copied(flat), {"run": json.dumps([self.steps, self.log])})

    def restore(self, path: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for name, value in read_weights(path).items():
            part, key = name.split("/", 1)
            parts.setdefault(part, {})[key] = value
        with safetensors.safe_open(path, "pt") as file:
            self.steps, self.log = json.loads(file.metadata()["run"])
        self.network.load_state_dict(parts.pop("now"))
        self.best_weights = parts.pop("best")
        moments = {int(index): state for index, state in parts.items()}
        self.adam.load_state_dict(self.adam.state_dict() | {"state": moments})


def by_length(lengths: Sequence[int], batch: int, chance: np.random.Generator) -> list[list[int]]:
    """An epoch's steps, roughly by length in characters: little is padding, and yet texts of one
    source are seldom together."""
    order = np.argsort(lengths + chance.normal(0, 6, len(lengths))).tolist()
    steps = [order[first : first + batch] for first in range(0, len(order), batch)]
    return [steps[at] for at in chance.permutation(len(steps))]


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError):
        raise InputError(f"{path}: is damaged; delete it and repeat the training") from None


def _copied(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """On the processor and each in its own memory, as safetensors wants even tied weights."""
    return {
        name: value.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, value in weights.items()
    }


def _write_log(out: Path, log: list[Line]) -> None:
    series = {name: [line[name] for line in log] for name in log[0]}
    losses = {"training": series.pop("train_loss"), "validation": series.pop("loss")}
    scores = {name: series[name] for name in series if name not in ("epoch", "rate", "seconds")}
    panels = {"loss, by epoch": losses} | (
        {"validation scores, by epoch": scores} if scores else {}
    )
    replace_file(out / LOG, "".join(json.dumps(line) + "\n" for line in log))
    replace_file(out / CURVE, line_charts(panels))
