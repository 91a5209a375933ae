"""Which networks answer questions, and their settings. This module loads no learning library."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from butfor.cake.settings import ENCODER
from butfor.core.errors import check_choice
from butfor.files.schemas import Entry
from butfor.learning.schedule import Schedule, settled

Model = Literal["hga", "comem", "bert"]
MODELS: tuple[str, ...] = get_args(Model)
KIND = "answerer"  # of its checkpoints
VIDEOS = "videos.json"  # in a checkpoint: those that it learned from
HEADS = 4

_SCHEDULE: dict[str, Any] = {"epochs": 25, "plateau": 2, "batch": 64}
_ADAPTING: dict[str, Any] = {"epochs": 1, "batch": 16, "rate": 5e-5}
_BERT = {"encoder": "google-bert/bert-base-uncased"}
_PAPER = _SCHEDULE | _BERT | {"width": 256, "dropout": 0.3, "rate": 1e-4, "patience": 25}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {"bert": _ADAPTING}
    | {name: _SCHEDULE | {"rate": 1e-3, "patience": 5} for name in ("hga", "comem")},
    "paper": {"bert": _ADAPTING | _BERT}
    | {name: _PAPER | {"joint": True, "without": ["likeness"]} for name in ("hga", "comem")},
}


class Design(Entry):
    model: Model
    encoder: str = Field(ENCODER, min_length=1)
    """A BERT of the hub, or a folder, such as a checkpoint of the model ``bert``."""
    joint: bool = False
    """Whether it reads a question and an option together, or each alone and just once."""
    width: Annotated[int, Field(ge=HEADS, le=2048, multiple_of=HEADS)] = 64
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    without: list[Literal["likeness"]] = Field([])
    """``likeness`` tells each word how close it is to the captions. The paper has no such input."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.model == "bert":
            for name in ("joint", "width", "dropout", "without"):
                if getattr(self, name) != Design.model_fields[name].default:
                    raise ValueError(f"bert has no setting {name}")
        return self


def settle(model: str, preset: str, changes: Mapping[str, Any]) -> tuple[Design, Schedule]:
    check_choice("preset", preset, PRESETS)
    return settled(Design, {"model": model, **PRESETS[preset][model]}, changes)
