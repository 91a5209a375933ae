"""A trained network on disk: its settings as JSON, and its weights as safetensors."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from butfor.core.answers import SCHEMA, Displays
from butfor.core.errors import InputError
from butfor.core.limits import MAX_WEIGHT_BYTES, within
from butfor.files.paths import digest_of, replace_file
from butfor.files.schemas import Entry, Pixels, Width, Widths, Written, validated
from butfor.files.text import read_own
from butfor.jobs.folders import started_with

FORMAT = 1
SETTINGS, WEIGHTS = "model.json", "model.safetensors"
LOG, CURVE = "metrics.jsonl", "curve.svg"


class _Stored(Entry):
    butfor_checkpoint: Literal[1]
    settings: dict[str, Any]
    best: dict[str, int | float] = Field(min_length=1)
    epochs_run: int
    weights_sha256: str


class _Build(Written):
    seed: int


class _Data(Written):
    dataset: str = ""
    inputs: str = ""
    encoder: str = ""
    build: _Build | None = None
    visual: Width = 0

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.inputs or self.dataset == "epic-ar") and not (
            self.inputs and self.encoder and self.build
        ):
            raise ValueError("needs its inputs, encoder and build")
        return self


class _Features(Written):
    widths: Widths
    published: bool = False
    appearance: str = ""
    motion: str = ""
    pixels: Pixels | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.published or {"appearance", "motion", "pixels"} <= self.model_fields_set):
            raise ValueError("needs its appearance, motion and pixels")
        return self


class _Inputs(Written):
    """What a network was trained on. Its loader checks its design."""

    data: _Data = _Data()
    features: _Features | None = None


_READ_BACK = dict.fromkeys(("ranker", "answerer", "oracle"), _Inputs)


@dataclass(frozen=True)
class Checkpoint(Displays):
    folder: Path
    settings: dict[str, Any]
    """Everything that decided the weights."""
    best: dict[str, float]
    """The log's line for the epoch whose weights were kept."""
    epochs_run: int
    notes: tuple[str, ...] = ()

    @staticmethod
    def is_in(folder: Path) -> bool:
        """Whether butfor trained there, to the end or not."""
        return (folder / SETTINGS).exists() or "kind" in started_with(folder)

    @classmethod
    def read(cls, folder: Path, kind: str) -> Checkpoint:
        if not (folder / SETTINGS).exists():
            if "kind" in started_with(folder):
                raise InputError(
                    f"{folder}: its training is unfinished; repeat the command to resume"
                )
            raise InputError(f"{folder}: is not a checkpoint: it has no {SETTINGS}")
        content = read_own(folder / SETTINGS, "butfor_checkpoint")
        if (version := content["butfor_checkpoint"]) != FORMAT:
            raise InputError(
                f"{folder}: is in format {version!r}; this butfor reads format {FORMAT}"
            )
        stored = validated(_Stored, content, str(folder / SETTINGS))
        if stored.settings.get("kind") != kind:
            raise InputError(
                f"{folder}: its model is of the kind {stored.settings.get('kind')!r}, not {kind!r}"
            )
        if kind in _READ_BACK:
            validated(_READ_BACK[kind], stored.settings, f"{folder / SETTINGS}: settings")
        if (folder / WEIGHTS).is_file():
            within((folder / WEIGHTS).stat().st_size, MAX_WEIGHT_BYTES, "bytes", folder / WEIGHTS)
        if digest_of(folder / WEIGHTS) != stored.weights_sha256:
            raise InputError(f"{folder / WEIGHTS}: is damaged; delete it and repeat the training")
        return cls(folder, stored.settings, stored.best, stored.epochs_run)

    def write(self, weights: bytes) -> None:
        """The settings go last, so that a folder with them is whole."""
        replace_file(self.folder / WEIGHTS, weights)
        digest = hashlib.sha256(weights).hexdigest()
        content = {"butfor_checkpoint": FORMAT, **self._content, "weights_sha256": digest}
        replace_file(self.folder / SETTINGS, json.dumps(content, indent=1))

    @property
    def _content(self) -> dict[str, Any]:
        return {"settings": self.settings, "best": self.best, "epochs_run": self.epochs_run}

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "out": str(self.folder), **self._content}

    def __str__(self) -> str:
        scores = ", ".join(
            f"{name} {value:.3f}"
            for name, value in self.best.items()
            if name not in ("epoch", "rate", "seconds", "train_loss")
        )
        return (
            f"The checkpoint in {self.folder} has epoch {self.best.get('epoch')} of the "
            f"{self.epochs_run} that ran.\nOn validation: {scores}.\n"
            f"The log is {LOG}, and the curve {CURVE}."
        )
