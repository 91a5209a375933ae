"""How a network is trained. This module loads no learning library."""

import math
from typing import Annotated, Literal

from pydantic import Field

from butfor.files.schemas import Entry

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
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    precision: Literal["auto", "full", "mixed"] = "auto"
    """``auto`` is mixed on a GPU, and full on a processor."""

    def rate_at(self, epoch: int, step: int) -> float:
        """It falls each epoch, along a cosine. Epochs and steps count from 0."""
        warm = min(1.0, (step + 1) / WARM_UP)
        return warm * self.rate * (1 + math.cos(math.pi * epoch / self.epochs)) / 2
