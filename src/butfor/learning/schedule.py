"""How a network is trained. This module loads no learning library."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from butfor.files.schemas import Entry, Kind, validated

WARM_UP = 100  # steps


class Schedule(Entry):
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 20
    batch: Annotated[int, Field(ge=1, le=100_000)] = 128
    """Examples a step."""
    rate: Annotated[float, Field(gt=0, le=1)] = 2e-3
    """Adam's learning rate in the first epoch."""
    tuning: Annotated[float, Field(gt=0, le=1)] = 0.025
    """The share of that rate for a pretrained part within a new network."""
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0.0
    patience: Annotated[int, Field(ge=1)] = 6
    """Epochs without a lower validation loss, after which training stops."""
    plateau: Annotated[int, Field(ge=0)] | None = None
    """Epochs without a lower validation loss, past which the rate is halved, as by PyTorch's
    ReduceLROnPlateau. With none, the rate falls each epoch along a cosine."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "full", "mixed"] = "auto"
    """``auto`` is mixed on a GPU, and full on a processor."""

    def rate_at(self, losses: Sequence[float], step: int) -> float:
        """``losses`` are the validation's in each epoch so far. Steps count from 0."""
        rate = min(1.0, (step + 1) / WARM_UP) * self.rate
        if self.plateau is None:
            return rate * (1 + math.cos(math.pi * len(losses) / self.epochs)) / 2
        best, stale = math.inf, 0
        for loss in losses:
            best, stale = min(best, loss), 0 if loss < best else stale + 1
            if stale > self.plateau:
                rate, stale = rate / 2, 0
        return rate


def settled(
    design: type[Kind], preset: Mapping[str, Any], changes: Mapping[str, Any]
) -> tuple[Kind, Schedule]:
    """A preset's settings, with those ``changes`` that are not None."""
    given = {**preset, **{name: value for name, value in changes.items() if value is not None}}
    if isinstance(given.get("without"), str):
        given["without"] = [given["without"]]
    timing = {key: given.pop(key) for key in Schedule.model_fields if key in given}
    return validated(design, given), validated(Schedule, timing)
