"""Layouts: where a scene's fixed elements and objects may go."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from butfor.core.errors import InputError
from butfor.core.limits import MAX_NAME, MAX_NESTING, MAX_SETTINGS_BYTES, within
from butfor.core.things import numbered
from butfor.files.schemas import Count, Entry, first_problem
from butfor.files.text import check_nesting, read_text, too_deep

BUILT_IN = Path(__file__).with_name("layouts.toml")
MOST_OBJECTS = 20
MOST_ELEMENTS = 20  # of one kind
# tomllib's time and memory grow as the square of the parts of a dotted key.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_NESTING}}}"""
)


def _as_range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _in_order(bounds: tuple[float, float]) -> tuple[float, float]:
    return min(bounds), max(bounds)


_Value = Annotated[float, Field(ge=-360, le=360)]
Range = Annotated[tuple[_Value, _Value], BeforeValidator(_as_range), AfterValidator(_in_order)]
Counts = Annotated[tuple[Count, Count], BeforeValidator(_as_range), AfterValidator(_in_order)]


class Basket(Entry):
    x: Range


class Placed(Basket):
    y: Range


class Ramp(Placed):
    angle: Range


class Group(Entry):
    """Objects that start alike."""

    count: Counts = (1, 1)
    on: str | None = None
    x: Range | None = None
    y: Range | None = None
    vx: Range = (0, 0)
    vy: Range = (0, 0)

    @model_validator(mode="after")
    def _has_a_place(self) -> Group:
        if (self.y is not None) if self.on else (self.x is None or self.y is None):
            raise ValueError('give "x" and "y", or "on" and perhaps "x"')
        return self


class Layout(Entry):
    ramp: Annotated[list[Ramp], Field(max_length=MOST_ELEMENTS)] = []
    platform: Annotated[list[Placed], Field(max_length=MOST_ELEMENTS)] = []
    button: Annotated[list[Placed], Field(max_length=MOST_ELEMENTS)] = []
    basket: Annotated[list[Basket], Field(max_length=MOST_ELEMENTS)] = []
    objects: list[Group]

    @model_validator(mode="after")
    def _is_possible(self) -> Layout:
        surfaces = ["ground", *numbered(["platform"] * len(self.platform))]
        for group in self.objects:
            if group.on and group.on not in surfaces:
                raise ValueError(
                    f"objects cannot be on {group.on!r}; choose from {', '.join(surfaces)}"
                )
        fewest, most = (sum(group.count[end] for group in self.objects) for end in (0, 1))
        if fewest < 1 or most > MOST_OBJECTS:
            raise ValueError(
                f"a scene needs from 1 to {MOST_OBJECTS} objects, not {fewest} to {most}"
            )
        return self


_LAYOUTS = TypeAdapter(dict[str, Layout])


def read_layouts(path: Path) -> dict[str, Layout]:
    text = read_text(path, MAX_SETTINGS_BYTES)
    if _DEEP_KEY.search(text):
        raise too_deep(path)
    try:
        content = tomllib.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML: {error}") from None
    check_nesting(content, path)
    try:
        layouts = _LAYOUTS.validate_python(content)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error.errors())}") from None
    if not layouts:
        raise InputError(f"{path}: holds no layout")
    for name in layouts:
        within(len(name), MAX_NAME, "characters in a name", path)
        if not re.fullmatch(r"\w[\w -]*", name):
            raise InputError(
                f"{path}: the name {name!r} may hold only letters, digits, spaces and hyphens"
            )
    return layouts


def choose_layouts(choices: Iterable[str | Path] = ()) -> dict[str, Layout]:
    """Each choice is ``all``, a built-in layout's name, or a TOML file. None at all means
    ``all``."""
    built_in = read_layouts(BUILT_IN)
    chosen: dict[str, Layout] = {}
    for choice in list(choices) or ["all"]:
        if choice == "all":
            more = built_in
        elif isinstance(choice, str) and choice in built_in:
            more = {choice: built_in[choice]}
        elif Path(choice).suffix or Path(choice).exists():
            more = read_layouts(Path(choice))
        else:
            raise InputError(
                f"no layout is named {choice!r}; give a .toml file, or all, or one of: "
                f"{', '.join(built_in)}"
            )
        for name, layout in more.items():
            if chosen.setdefault(name, layout) != layout:
                raise InputError(f"two different layouts are named {name!r}")
    return chosen
