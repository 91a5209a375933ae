"""Array types. A point or a vector in the plane is a complex number, x + iy, with y down."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Points = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Image = NDArray[Any]
"""(height, width, 3) RGB bytes, or a (height, width) mask."""


def as_points(xy: Any) -> Points:
    """(..., 2) coordinates as (...) points."""
    return np.ascontiguousarray(xy, dtype=np.float64).view(np.complex128)[..., 0]


def as_xy(points: Any) -> Floats:
    """(...) points as (..., 2) coordinates."""
    return np.stack([np.real(points), np.imag(points)], axis=-1)


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The half-open index ranges over which ``flags`` is true."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
