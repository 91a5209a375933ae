"""The options that say how an input is read, as people type them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import NamedTuple, TypedDict

import numpy as np

from butfor.core.arrays import Points, as_points
from butfor.core.errors import InputError
from butfor.core.limits import MAX_NUMBER, MAX_TYPED, MAX_ZONES, within
from butfor.core.things import Zone
from butfor.core.times import parse_seconds
from butfor.core.views import View

Zones = Mapping[str, Sequence[float]] | Iterable[Zone | str] | str | None
Columns = Mapping[str, str] | Iterable[str] | str | None
Corners = str | Sequence[float] | Sequence[Sequence[float]]
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_LENGTH = rf"([\d.,]*)\s*({'|'.join(METRES)})"


class Reading(TypedDict, total=False):
    """The keywords of ``Clip``, which ``events``, ``why`` and ``what_if`` pass on."""

    zones: Zones
    fps: float | None
    video: str | os.PathLike[str] | None
    columns: Columns
    start: float | str | None
    end: float | str | None
    corners: Corners | None
    scale: float | str | None
    capture_fps: float | None


class Scale(NamedTuple):
    metres: float
    pixels: float | Points
    """How many that is; or the two ends of something of that length."""

    @classmethod
    def of(cls, given: float | str) -> Scale:
        text = str(given).strip().lower()
        within(len(text), MAX_TYPED, "characters", "scale")
        try:
            if per := re.fullmatch(
                rf"(\d*[.,]?\d+(?:e\+?\d+)?)\s*(?:px|pixels)?\s*(?:[/=]\s*{_LENGTH})?", text
            ):
                metres, pixels = _metres(per[2], per[3] or "m"), float(per[1].replace(",", "."))
                if _is_fair(metres / pixels):
                    return cls(metres, pixels)
            if ends := re.fullmatch(rf"(.+)=\s*{_LENGTH}", text):
                first, last = points = _points(ends[1])
                if _is_fair((metres := _metres(ends[2], ends[3])) / abs(complex(last - first))):
                    return cls(metres, points)
        except (ValueError, ZeroDivisionError):
            pass
        raise InputError(
            f"scale {text[:60]!r} is not pixels a metre (340), a length in pixels (34px=10cm), or "
            "the two ends of something (120,400,154,400=10cm)"
        )

    def per_unit(self, view: View, middle: complex) -> float:
        """Metres to a unit of the plane. A count of pixels is taken to hold at its ``middle``."""
        if isinstance(self.pixels, float):
            return self.metres / self.pixels * float(view.zoom(middle))
        return self.metres / float(np.abs(np.diff(view.flat(self.pixels)))[0])


def _is_fair(ratio: float) -> bool:
    return 1 / MAX_NUMBER <= ratio <= MAX_NUMBER


def check_rate(name: str, given: float | None) -> None:
    """Frames a second."""
    if given is not None and not (isinstance(given, Real) and given > 0):
        raise InputError(f"{name} must be above 0, not {given}")
    if given is not None and not _is_fair(given):
        raise InputError(f"{name} must be from {1 / MAX_NUMBER:g} to {MAX_NUMBER:g}")


def _metres(number: str | None, unit: str) -> float:
    return float((number or "1").replace(",", ".")) * METRES[unit]


def _points(given: Corners) -> Points:
    numbers = np.array(
        re.sub(r"[(),;\[\]]", " ", given).split() if isinstance(given, str) else given, float
    )
    if not (np.abs(numbers) <= MAX_NUMBER).all():
        raise ValueError(given)
    return as_points(numbers.reshape(-1, 2))


def corners_of(given: Corners, size: tuple[float, float]) -> Points:
    try:
        corners = _points(given).reshape(4)
    except (TypeError, ValueError, OverflowError):
        raise InputError("corners needs eight numbers: X,Y for each of a surface's four") from None
    corners = corners[np.argsort(np.angle(corners - corners.mean()))]
    sides = np.roll(corners, -1) - corners
    if not ((np.roll(sides, 1).conj() * sides).imag > 1e-3 * math.prod(size)).all():
        raise InputError(
            "corners do not outline a rectangle in view; give them in pixels, of a frame "
            f"{size[0]:g} wide and {size[1]:g} high"
        )
    if np.abs(corners - complex(*size) / 2).max() > 2 * max(size):
        raise InputError(
            f"corners are far outside the frame, which is {size[0]:g} wide and {size[1]:g} high"
        )
    return corners


def span_of(start: float | str | None, end: float | str | None) -> tuple[float, float]:
    def seconds(name: str, given: float | str | None, usual: float) -> float:
        if given is None:
            return usual
        try:
            time = parse_seconds(str(given).removeprefix("@"))
        except ValueError:
            raise InputError(f"{name} {given!r} is not a time, as in 4.2 or 1:05") from None
        within(abs(time), MAX_NUMBER, "seconds", name)
        return time

    first, last = seconds("start", start, -math.inf), seconds("end", end, math.inf)
    if first >= last:
        raise InputError(f"start, at {first:g} s, is not before end, at {last:g} s")
    return first, last


def as_options(reading: Reading) -> list[str]:
    """How the command would be told to read an input so."""
    options = [
        f"--zone={z.name}={z.left:.10g},{z.top:.10g},{z.right:.10g},{z.bottom:.10g}"
        for z in zones_of(reading.get("zones"))
    ]
    options += [
        f"--column={role}={name}" for role, name in columns_of(reading.get("columns")).items()
    ]
    for name, value in reading.items():
        if value is not None and name not in ("zones", "columns"):
            text = os.path.basename(str(value)) if name == "video" else value  # noqa: PTH119
            typed = text if isinstance(text, str) else ",".join(f"{n:.10g}" for n in np.ravel(text))  # type: ignore[call-overload]
            options.append(f"--{name.replace('_', '-')}={typed}")
    return options


def columns_of(columns: Columns) -> dict[str, str]:
    if isinstance(columns, Mapping):
        return dict(columns)
    pairs = [
        each.partition("=") for each in ([columns] if isinstance(columns, str) else columns or ())
    ]
    if not all(map(all, pairs)):
        raise InputError("name a column as in start=Onset, or text=What happened")
    return {role.strip().lower(): name for role, _, name in pairs}


def backward_zones(zones: Zones) -> list[str]:
    """A note for each valid zone whose second corner may have been meant as a width and height."""
    typed = zones if isinstance(zones, list | tuple) else [zones]
    pairs = [each.rpartition("=")[::2] for each in typed if isinstance(each, str)]
    notes = []
    for name, corners in zones.items() if isinstance(zones, Mapping) else pairs:
        x0, y0, x1, y1 = np.array(
            re.findall(r"[^\s,()\[\]]+", corners) if isinstance(corners, str) else corners, float
        )
        if x1 < x0 or y1 < y0:
            notes.append(
                f"zone {name!r} is taken to run from {x1:g},{y1:g} to {x0:g},{y0:g}: its numbers "
                "are two corners, not a corner and a size"
            )
    return notes


def zones_of(zones: Zones) -> list[Zone]:
    if isinstance(zones, Mapping):
        listed = [Zone.of(name, corners) for name, corners in zones.items()]
    else:
        given = zones if isinstance(zones, Iterable) and not isinstance(zones, str) else [zones]
        listed = [z if isinstance(z, Zone) else Zone.parse(str(z)) for z in given if z is not None]
    within(len(listed), MAX_ZONES, "zones", "zones")
    names = [zone.name.casefold() for zone in listed]
    for zone in listed:
        if names.count(zone.name.casefold()) > 1:
            raise InputError(f"two zones are named {zone.name!r}")
    return listed
