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
ENOUGH = 20_000  # generated questions seen, past which a network only learns their habits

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
    blanking: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of training questions whose words are hidden, which leaves only the video."""
    without: list[Literal["likeness"]] = Field([])
    """``likeness`` tells an option's words how close they are to the captions. The paper has no
    such input."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.model == "bert":
            for name in ("joint", "width", "dropout", "blanking", "without"):
                if getattr(self, name) != Design.model_fields[name].default:
                    raise ValueError(f"bert has no setting {name}")
        return self


def settle(
    model: str, preset: str, changes: Mapping[str, Any], generated: int
) -> tuple[Design, Schedule]:
    """``generated`` counts the questions, if none is a person's. Such a question restates its
    caption, so a network must be held back from answering by the question alone."""
    check_choice("preset", preset, PRESETS)
    given = {"model": model, **PRESETS[preset][model]}
    if generated and preset == "default" and model != "bert":
        epochs = min(max(round(ENOUGH / generated), 1), given["epochs"])
        given |= {"epochs": epochs, "dropout": 0.5, "blanking": 0.5}
    return settled(Design, given, changes)
