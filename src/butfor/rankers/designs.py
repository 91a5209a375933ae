"""Which networks there are, and their settings. This module loads no learning library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from butfor.core.errors import InputError, check_choice
from butfor.files.schemas import Entry
from butfor.learning.schedule import Schedule, settled

Model = Literal["cern", "ripple", "echo", "node", "lstm", "bilstm", "transformer"]
Part = Literal["temporal", "semantic", "penalty", "message-skip", "layer-skip", "timestamps"]
MODELS: tuple[str, ...] = get_args(Model)
KIND = "ranker"  # of its checkpoints
TUNING_EPOCHS = 4  # by default, with a backbone to train
HEADS = 8  # of the Transformer

_PAPER = {"width": 144, "epochs": 100, "patience": 100, "rate": 1e-4, "batch": 128}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {
        "cern": {"layers": 4},
        "ripple": {"width": 64, "epochs": 12, "batch": 256, "rate": 3e-3, "weight_decay": 0.05},
        "echo": {"width": 48, "epochs": 10, "rate": 3e-3, "dropout": 0.2, "weight_decay": 0.1},
        "node": {},
        "lstm": {},
        "bilstm": {"sample": 4},
        "transformer": {"layers": 6, "sample": 4, "rate": 1e-3},
    },
    "paper": {
        "cern": _PAPER | {"layers": 4},
        "node": _PAPER,
        "lstm": _PAPER,
        "bilstm": _PAPER,
        "transformer": _PAPER | {"layers": 6, "width": 512, "dropout": 0.1},
    },
}


class Design(Entry):
    model: Model
    width: Annotated[int, Field(ge=2, le=1024)] = 32
    layers: Annotated[int, Field(ge=1, le=24)] = 1
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    without: list[Part] = Field([])
    """The ablations of Table 2."""
    sample: Annotated[int, Field(ge=0)] = 0
    """The most targets of one video in an epoch; 0 is all."""
    backbone: str | None = None
    """A pretrained model that describes events by their pixels, in place of their objects."""
    finetune: bool = False
    pixels: Annotated[int, Field(ge=16, le=1024)] | None = None
    """The side of the frames that the backbone gets; by default its own."""

    @property
    def fewest_weights(self) -> int:
        """That its network can have."""
        return max(self.layers, self.width if self.model == "cern" else 1) * self.width**2

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        self.without = sorted(set(self.without))
        if self.model != "cern" and (parts := set(self.without) - {"timestamps"}):
            raise ValueError(f"only cern can do without {min(parts)}")
        if self.model == "ripple" and self.without:
            raise ValueError("ripple needs the timestamps")
        if self.model in ("node", "ripple", "echo") and self.layers != 1:
            raise ValueError(f"{self.model} has no layers to set")
        if {"temporal", "semantic"} <= set(self.without):
            raise ValueError("cern needs either temporal or semantic edges")
        if self.model == "cern" and self.width > 256:
            raise ValueError("cern's weights grow as the cube of its width, which is at most 256")
        if self.model == "transformer" and self.width % HEADS:
            raise ValueError(f"the transformer's width must be a multiple of its {HEADS} heads")
        if not self.backbone and (self.finetune or self.pixels):
            raise ValueError("finetune and pixels need a backbone")
        return self


def settle(
    model: str, preset: str, changes: Mapping[str, Any], logs: bool = False
) -> tuple[Design, Schedule]:
    """A preset's settings for ``model``, with those ``changes`` that are not None."""
    check_choice("preset", preset, PRESETS)
    if model not in PRESETS[preset]:
        raise InputError(f"{model} is not in the paper, so it has no {preset} preset")
    slow = {"epochs": TUNING_EPOCHS} if changes.get("finetune") and preset == "default" else {}
    shallow = {"layers": 2} if logs and model == "cern" else {}  # as in the paper's Table 3
    return settled(Design, {"model": model, **PRESETS[preset][model], **slow, **shallow}, changes)
