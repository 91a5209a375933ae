"""The plane in which things move, as a camera sees it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from butfor.core.arrays import Floats, Points


@dataclass(frozen=True, eq=False)
class View:
    matrix: Floats | None = None
    """(3, 3), from the plane to the picture's pixels. None where the two are the same."""

    def __bool__(self) -> bool:
        return self.matrix is not None

    def shown(self, points: Points | complex) -> Points:
        """Where points of the plane are in the picture."""
        return _mapped(self.matrix, points)

    def flat(self, points: Points | complex) -> Points:
        return _mapped(self._inverse, points)

    def zoom(self, points: Points | complex) -> Floats:
        """Pixels to a unit of the plane, along the direction that is not foreshortened."""
        across, down = (
            self.shown(points + step) - self.shown(points - step) for step in (0.5, 0.5j)
        )
        return np.asarray((np.abs(across - 1j * down) + np.abs(across + 1j * down)) / 2)

    def scaled(self, plane: float, picture: float) -> View:
        """With the plane's numbers, and the picture's, multiplied."""
        if self.matrix is None and plane == picture:
            return self
        matrix = np.eye(3) if self.matrix is None else self.matrix
        return View(matrix * np.outer([picture, picture, 1], [1 / plane, 1 / plane, 1]))

    @cached_property
    def _inverse(self) -> Floats | None:
        return None if self.matrix is None else np.linalg.inv(self.matrix)


def _mapped(matrix: Floats | None, points: Points | complex) -> Points:
    if matrix is None:
        return np.asarray(points)
    x, y, depth = (row[0] * np.real(points) + row[1] * np.imag(points) + row[2] for row in matrix)
    return np.asarray(x / depth + 1j * (y / depth))


SQUARE_ON = View()
