"""Metres and real seconds, for a video's pixels and its own clock."""

from __future__ import annotations

from typing import Any, NamedTuple

# The powers of length and of time in each of a twin's fitted values that has a unit.
DIMENSIONS = {"gravity": (1, -2), "braking": (1, -2), "drag": (0, -1)}


class Units(NamedTuple):
    metres: float | None = None
    """To one unit of the plane; None where that is not known."""
    seconds: float = 1.0
    """Real ones, to one of the video's."""

    @property
    def length(self) -> str:
        return "m" if self.metres else "px"

    def factor(self, length: int = 0, time: int = 0) -> float:
        return float((self.metres or 1) ** length * self.seconds**time)

    def fit(self, fit: dict[str, Any] | None) -> dict[str, Any] | None:
        """A twin's summary in these units."""
        if fit is None:
            return None
        real = {
            key: {
                part: float(f"{value * self.factor(*powers):.4g}")
                for part, value in fit[key].items()
            }
            for key, powers in DIMENSIONS.items()
            if fit.get(key)
        }
        return fit | real | {"length_unit": self.length}
