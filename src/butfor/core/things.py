"""What a scene holds: objects that move, fixed parts, and zones."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from butfor.core.arrays import Flags, Points
from butfor.core.colours import RGB, colour_name
from butfor.core.errors import InputError
from butfor.core.limits import MAX_NAME, MAX_NUMBER, within
from butfor.core.shapes import Shape
from butfor.core.views import SQUARE_ON, View

SIZES_DIFFER = 1.2  # the ratio of reaches from which people say "small" and "large"


@dataclass(frozen=True)
class Thing:
    """An object that can move. Its shape is centred on its centre of mass."""

    name: str
    shape: Shape
    colour: RGB | None = None


@dataclass(frozen=True)
class Fixed:
    """One convex part of a wall or an obstacle, in scene coordinates. Parts may share a name."""

    name: str
    shape: Shape
    colour: RGB = (0, 0, 0)
    bounce: float = 1.0
    friction: float = 1.0
    solidity: float = 1.0
    """The probability that it stops an object, and is not a marking on the floor. The engine
    leaves out a part at 0."""
    group: int = 0
    """Parts of one group look alike, so they are solid or open together."""
    error: float = 0.0
    """How far its surface may be from where it is thought to be."""


@dataclass(frozen=True)
class Patch:
    """A region of a background that is not floor: a wall, an obstacle or a marking."""

    parts: tuple[Shape, ...]
    """Its outline within the frame: one disc, or segments with the floor at ``-1j`` times their
    direction."""
    colour: RGB
    area: float
    enclosed: float
    """Its area with any holes in it."""
    box: Zone


@dataclass(frozen=True)
class Zone:
    """A named rectangle. An object enters it when its centre does."""

    name: str
    left: float
    top: float
    right: float
    bottom: float
    view: View = SQUARE_ON
    """From the plane of the objects to the picture in which it is a rectangle."""
    swallows: bool = False
    """Whether it is a pocket or a hole: what enters is gone."""

    @classmethod
    def of(cls, name: str, corners: Sequence[float | str]) -> Zone:
        """A zone from any two opposite corners."""
        try:
            x0, y0, x1, y1 = numbers = [float(corner) for corner in corners]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"zone {name!r} needs four numbers: X0,Y0,X1,Y1") from None
        if not (isinstance(name, str) and any(letter.isalnum() for letter in name)):
            raise InputError("a zone needs a name, as in gate=0,200,20,400")
        if not all(map(math.isfinite, numbers)) or x0 == x1 or y0 == y1:
            raise InputError(f"zone {name!r} has no area: give two opposite corners, X0,Y0,X1,Y1")
        within(len(name), MAX_NAME, "characters in its name", "zone")
        within(max(map(abs, numbers)), MAX_NUMBER, "as a position", f"zone {name!r}")
        return cls(printable(name), min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

    @classmethod
    def parse(cls, text: str) -> Zone:
        name, equals, corners = text.rpartition("=")
        if not equals:
            raise InputError(f"zone {text!r} is not NAME=X0,Y0,X1,Y1, as in gate=0,200,20,400")
        return cls.of(name, corners.strip(" ()[]").replace(",", " ").split())

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def middle(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def flattened(self) -> Zone:
        """The rectangle in the plane that holds it."""
        corners = self.view.flat(
            np.add.outer([self.left, self.right], 1j * np.array([self.top, self.bottom]))
        )
        return (
            Zone(
                self.name,
                corners.real.min(),
                corners.imag.min(),
                corners.real.max(),
                corners.imag.max(),
            )
            if self.view
            else self
        )

    def widened(self, by: float) -> Zone:
        return replace(
            self,
            left=self.left - by,
            top=self.top - by,
            right=self.right + by,
            bottom=self.bottom + by,
        )

    def overlap(self, other: Zone) -> float:
        """The area that the two share."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(0.0, across) * max(0.0, down)

    def holds(self, points: Points) -> Flags:
        points = self.view.shown(points)
        x, y = points.real, points.imag
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)

    def entries(self, path: Points) -> list[float]:
        """The fractional indices at which ``path`` comes in, even if it is out by the next one."""
        shown = self.view.shown(path)
        before, move = shown[:-1], np.diff(shown)
        first, last = np.zeros(len(move)), np.ones(len(move))
        with np.errstate(divide="ignore", invalid="ignore"):
            for start, step, low, high in (
                (before.real, move.real, self.left, self.right),
                (before.imag, move.imag, self.top, self.bottom),
            ):
                near, far = (low - start) / step, (high - start) / step
                first = np.maximum(first, np.minimum(near, far))
                last = np.minimum(last, np.maximum(near, far))
        steps = np.flatnonzero((first <= last) & ~self.holds(path[:-1]))
        return [float(step + first[step]) for step in steps]


def name_things(
    looks: Sequence[tuple[RGB | None, Shape]], striped: Sequence[bool] = ()
) -> list[str]:
    """Distinct names by colour and shape, with a size or a number where those are not enough."""
    plain = [f"{colour_name(rgb)} {shape.noun}" if rgb else shape.noun for rgb, shape in looks]
    plain = [
        f"striped {name}" if any(striped[at : at + 1]) else name for at, name in enumerate(plain)
    ]
    sized = []
    for name, (_, shape) in zip(plain, looks, strict=True):
        reaches = [
            other.reach for same, (_, other) in zip(plain, looks, strict=True) if same == name
        ]
        low, high = min(reaches), max(reaches)
        size = "small " if shape.reach**2 < low * high else "large "
        sized.append(size + name if high > SIZES_DIFFER * low else name)
    return numbered(sized)


def printable(name: str) -> str:
    """Without stray spaces, or codes that would steer a terminal."""
    codes = r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]"
    return " ".join(re.sub(codes, "", name).split())


def numbered(names: Sequence[str]) -> list[str]:
    """``names``, with 1, 2, ... after each one that repeats."""
    total, so_far = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        so_far[name] += 1
        distinct.append(f"{name} {so_far[name]}" if total[name] > 1 else name)
    return distinct
