"""Training and scoring rankers on the dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.core.limits import MAX_VIDEOS
from butfor.core.scores import Evaluation, Tally
from butfor.datasets.carve.build import SUBSETS, place_of
from butfor.datasets.carve.cases import read_cases
from butfor.datasets.carve.dataset import SPLIT_COLUMNS, Carve
from butfor.files.schemas import Entry, validated
from butfor.learning.checkpoints import SETTINGS, Checkpoint
from butfor.learning.schedule import Schedule
from butfor.rankers.cases import Case
from butfor.rankers.designs import Design
from butfor.rankers.metrics import tally
from butfor.rankers.rules import rules


class _Build(BaseModel):
    videos: int = Field(le=MAX_VIDEOS)
    seed: int
    layouts: list[str] = Field(min_length=1)


class _Trained(Entry):
    """What a checkpoint says of its data."""

    dataset: Literal["carve"]
    labels: Literal["paper", "robust"]
    by: Literal["video", "layout"]
    subset: str
    build: _Build

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> _Trained:
        return validated(
            cls, checkpoint.settings.get("data"), f"{checkpoint.folder / SETTINGS}: data"
        )


@dataclass(frozen=True)
class Benchmark:
    """One way to use a dataset: which labels, how it is split, and how much of it."""

    carve: Carve
    labels: str
    by: str = "video"
    subset: str = "all"

    def __post_init__(self) -> None:
        self.carve.check(labels=self.labels, by=self.by, subset=self.subset)

    @classmethod
    def like(
        cls,
        carve: Carve,
        checkpoint: Checkpoint | None,
        labels: str | None,
        by: str | None,
        subset: str = "all",
    ) -> Benchmark:
        """What is not given follows the checkpoint's training."""
        trained = _Trained.of(checkpoint).model_dump() if checkpoint else {}
        usual = [name for name in carve.settings["labels"] if name == trained.get("labels")]
        return cls(
            carve,
            labels or [*usual, *carve.settings["labels"]][0],
            by or trained.get("by", "video"),
            subset,
        )

    @property
    def spare_main(self) -> bool:
        return self.labels == "robust"

    @property
    def setting(self) -> dict[str, str]:
        return {"dataset": "carve", "labels": self.labels, "by": self.by, "subset": self.subset}

    @property
    def training_data(self) -> dict[str, Any]:
        """For a checkpoint: enough to tell later which videos it has seen."""
        return self.setting | {"build": self.carve.settings}

    def cases(self, split: str, features: bool = True) -> list[Case]:
        return read_cases(self.carve, split, self.labels, self.by, self.subset, features)

    def train(
        self, design: Design, schedule: Schedule, out: Path, device: str | None, progress: bool
    ) -> Checkpoint:
        with optional_imports():
            from butfor.rankers.learned import train_ranker
        if design.backbone and not self.carve.settings["video"]:
            raise InputError(
                f"{self.carve.folder}: was built without videos, which a backbone needs"
            )
        read = partial(self.cases, features=not design.backbone)
        return train_ranker(design, schedule, self.training_data, read, out, device, progress)

    def baselines(self, cases: Sequence[Case]) -> dict[str, Tally]:
        return {name: tally(cases, rule(cases)) for name, rule in rules(self.spare_main).items()}

    def evaluation(
        self,
        model: str,
        split: str,
        cases: Sequence[Case],
        scores: Sequence[Floats],
        notes: Sequence[str],
    ) -> Evaluation:
        targets = sum(len(case.targets) for case in cases)
        setting = self.setting | {"split": split}
        return Evaluation(
            model, targets, setting, tally(cases, scores), self.baselines(cases), tuple(notes)
        )

    def check_unseen(self, checkpoint: Checkpoint, split: str) -> list[str]:
        """Refuse to pass off what a checkpoint was trained on as held out. Returns notes."""
        trained, notes = _Trained.of(checkpoint), []
        if trained.labels != self.labels:
            notes.append(f"{checkpoint.folder} was trained on {trained.labels} labels")
        if split == "train":
            return [*notes, "these are training videos, so the scores say nothing about new ones"]
        build, ours = (
            trained.build,
            self.carve.table("scenes", split=split, by=self.by, subset=self.subset),
        )
        seen = {
            id: place["layout"]
            for id in range(min(build.videos, SUBSETS.get(trained.subset, build.videos)))
            if (place := place_of(id, build.layouts))[SPLIT_COLUMNS[trained.by]] == "train"
        }
        layouts = ours["layout"].to_numpy().tolist()
        if self.by == "layout" and (shared := set(layouts) & set(seen.values())):
            raise InputError(
                f"{checkpoint.folder} was trained on layouts of this {split} split, such as "
                f"{min(shared)}, "
                "so they are not held out; train with --by layout"
            )
        # A video is decided by the seed, its id and its layout.
        if build.seed == self.carve.settings["seed"] and (
            repeats := sum(
                seen.get(id) == name
                for id, name in zip(ours["video_id"].to_numpy().tolist(), layouts, strict=True)
            )
        ):
            raise InputError(
                f"{checkpoint.folder} was trained on {repeats:,} videos of this {split} split; "
                f"score it with --by {trained.by} on its own dataset, or on one with "
                "another seed"
            )
        return notes
