"""A trained network on disk: its settings as JSON, and its weights as safetensors."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from butfor.core.answers import SCHEMA, Displays
from butfor.core.errors import InputError
from butfor.files.text import read_text
from butfor.jobs.folders import STATE

FORMAT = 1
SETTINGS, WEIGHTS = "model.json", "model.safetensors"
LOG, CURVE = "metrics.jsonl", "curve.svg"


@dataclass(frozen=True)
class Checkpoint(Displays):
    folder: Path
    settings: dict[str, Any]
    """Everything that decided the weights."""
    best: dict[str, float]
    """The log's line for the epoch whose weights were kept."""
    epochs_run: int
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, folder: Path, kind: str) -> Checkpoint:
        if not (folder / SETTINGS).exists():
            if (folder / STATE).is_dir() and not (folder / "dataset.json").exists():
                raise InputError(
                    f"{folder}: its training is unfinished; repeat the command to resume"
                )
            raise InputError(f"{folder}: is not a checkpoint: it has no {SETTINGS}")
        try:
            content = json.loads(read_text(folder / SETTINGS))
            version = content["butfor_checkpoint"]
            if version == FORMAT:
                found = cls(
                    folder, dict(content["settings"]), content["best"], content["epochs_run"]
                )
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{folder / SETTINGS}: is damaged, or is not butfor's") from None
        if version != FORMAT:
            raise InputError(f"{folder}: is in format {version}; this butfor reads format {FORMAT}")
        if found.settings.get("kind") != kind:
            raise InputError(f"{folder}: holds a {found.settings.get('kind')}, not a {kind}")
        return found

    @property
    def content(self) -> Mapping[str, Any]:
        """What ``SETTINGS`` holds."""
        stored = {"settings": self.settings, "best": self.best, "epochs_run": self.epochs_run}
        return {"butfor_checkpoint": FORMAT, **stored}

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "out": str(self.folder), **self.content}

    def __str__(self) -> str:
        scores = ", ".join(
            f"{name} {100 * value:.1f}%"
            for name, value in self.best.items()
            if name not in ("epoch", "rate", "seconds", "train_loss", "loss")
        )
        return (
            f"The checkpoint in {self.folder} has epoch {self.best['epoch']} of the "
            f"{self.epochs_run} that ran.\nOn validation: {scores}.\n"
            f"The log is {LOG}, and the curve {CURVE}. `butfor evaluate` sets it beside baselines."
        )
