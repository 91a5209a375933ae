"""Scene files: the JSON that docs/scenes.md describes."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from butfor.core.colours import PALETTE, RGB, parse_colour
from butfor.core.errors import InputError
from butfor.core.limits import (
    MAX_CORNERS,
    MAX_FIXED_PARTS,
    MAX_NAME,
    MAX_OBJECTS,
    MAX_POINTS,
    MAX_SAMPLES,
    MAX_SECONDS,
    MAX_STEP_RATE,
    MAX_ZONES,
    within,
)
from butfor.core.shapes import Shape, centroid, sides_of, signed_area
from butfor.core.things import Fixed, Thing, Zone, name_things, printable
from butfor.files.schemas import Entry, first_problem
from butfor.files.text import parse_json, read_text
from butfor.physics.scene import Body, Scene, stepping

VERSION = 1
DEEPEST_START = 0.2  # of an object's girth: how far it may overlap something at the start

Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Length = Annotated[float, Field(ge=1e-6, le=1e9)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Share = Annotated[float, Field(ge=0, le=1)]
ShapeName = Literal["disc", "cube", "triangle", "box", "polygon", "line"]
Pair = tuple[Number, Number]


class _Part(Entry):
    name: (
        Annotated[str, Field(pattern=r"\w", max_length=MAX_NAME), AfterValidator(printable)] | None
    ) = None
    shape: Annotated[ShapeName, BeforeValidator(lambda word: str(word).strip().lower())] = "disc"
    radius: Length | None = None
    size: tuple[Length, Length] | None = None
    points: Annotated[list[Pair], Field(min_length=2, max_length=MAX_FIXED_PARTS)] | None = None
    at: Pair = (0, 0)
    angle: Number = 0
    colour: str | None = None
    bounce: Share | None = None
    friction: Amount | None = None


class _Object(_Part):
    at: Pair
    velocity: Pair = (0, 0)
    spin: Number = 0
    mass: Length | None = None


class _File(Entry):
    butfor_scene: Literal[1]
    size: tuple[Length, Length]
    duration: Length
    gravity: Number = 0
    drag: Amount = 0
    braking: Amount = 0
    bounce: Share = 0.9
    friction: Amount = 0
    density: Length = 1
    rate: Annotated[float, Field(ge=1, le=MAX_STEP_RATE)] | None = None
    substeps: Annotated[int, Field(ge=1, le=256)] | None = None
    objects: Annotated[list[_Object], Field(min_length=1, max_length=MAX_OBJECTS)]
    fixed: Annotated[list[_Part], Field(max_length=MAX_FIXED_PARTS)] = []
    zones: dict[str, tuple[Number, Number, Number, Number]] = {}


def read_scene(path: Path) -> Scene:
    return parse_scene(read_text(path), path)


def parse_scene(text: str, path: object = "scene") -> Scene:
    content = parse_json(text, path)
    try:
        return _scene(_File.model_validate(content))
    except ValidationError as error:
        raise InputError(f"{path}: {_problem(error.errors())}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _problem(errors: list[Any]) -> str:
    for error in errors:
        if error["loc"] == ("butfor_scene",) and error["type"] != "missing":
            return f"is a version {error['input']!r} scene; this butfor reads version {VERSION}"
        if error["loc"] == ("butfor_scene",) or (
            error["type"] == "model_type" and not error["loc"]
        ):
            return f'is not a scene file, which starts with {{"butfor_scene": {VERSION}, ...'
    return first_problem(errors)


def _scene(file: _File) -> Scene:
    within(file.duration, MAX_SECONDS, "seconds", "duration")
    within(len(file.zones), MAX_ZONES, "zones", "zones")
    points = sum(len(entry.points or ()) for entry in (*file.objects, *file.fixed))
    within(points, MAX_POINTS, "points", "objects and fixed")
    shapes = [_moving_shape(entry, f"objects[{i}]") for i, entry in enumerate(file.objects)]
    colours = [_colour(entry.colour) for entry in file.objects]
    looks = zip(file.objects, colours, shapes, strict=True)
    names = iter(name_things([(rgb, shape) for entry, rgb, (shape, _) in looks if not entry.name]))
    bodies = []
    for entry, (shape, middle), colour in zip(file.objects, shapes, colours, strict=True):
        angle = math.radians(entry.angle)
        bodies.append(
            Body(
                Thing(entry.name or next(names), shape, colour),
                at=complex(*entry.at) + middle * complex(math.cos(angle), math.sin(angle)),
                velocity=complex(*entry.velocity),
                angle=angle,
                spin=math.radians(entry.spin),
                mass=entry.mass or file.density * shape.area,
                bounce=file.bounce if entry.bounce is None else entry.bounce,
                friction=file.friction if entry.friction is None else entry.friction,
            )
        )
    fixed = [
        Fixed(
            entry.name or "wall",
            shape,
            _colour(entry.colour) or (0, 0, 0),
            bounce=file.bounce if entry.bounce is None else entry.bounce,
            friction=file.friction if entry.friction is None else entry.friction,
        )
        for index, entry in enumerate(file.fixed)
        for shape in _fixed_shapes(entry, f"fixed[{index}]")
    ]
    within(len(fixed), MAX_FIXED_PARTS, "fixed parts", "fixed")
    _check_start(bodies, fixed)
    zones = tuple(Zone.of(name, corners) for name, corners in file.zones.items())
    scene = Scene(
        tuple(bodies),
        tuple(fixed),
        file.size,
        file.duration,
        file.gravity,
        file.drag,
        file.braking,
        zones=zones,
    )
    fastest = max(abs(body.velocity) for body in bodies)
    rate, substeps = stepping(
        scene.things, math.sqrt(fastest**2 + abs(file.gravity) * file.size[1])
    )
    scene = replace(
        scene,
        rate=file.rate or max(60, rate),
        substeps=file.substeps or (1 if file.gravity else substeps),
    )
    within(scene.rate, MAX_STEP_RATE, "steps a second", "an object is too small for the speeds")
    within(
        scene.rate * (scene.duration + 2) * len(bodies),
        MAX_SAMPLES,
        "steps times objects",
        "duration",
    )
    return scene


def _colour(text: str | None) -> RGB | None:
    colour = parse_colour(text or "")
    if text and not colour:
        raise InputError(f"colour {text!r} is not #RRGGBB or one of {', '.join(PALETTE)}")
    return colour


def _outline(entry: _Part, where: str) -> Shape:
    """The entry's shape about its own origin. A polygon may be concave, and a line long."""
    if entry.shape == "box" and entry.size:
        return Shape.box(*entry.size)
    if entry.shape in ("polygon", "line") and entry.points:
        corners = tuple(complex(*point) for point in entry.points)
        if entry.shape == "line":
            return Shape(corners, entry.radius or 0)
        corners = tuple(a for a, b in sides_of(corners) if a != b)
        if signed_area(corners) == 0:
            raise InputError(f"{where}: the polygon has no area")
        return Shape(corners if signed_area(corners) > 0 else corners[::-1])
    if entry.shape in ("disc", "cube", "triangle") and entry.radius:
        cube, triangle = Shape.box(*[2 * entry.radius] * 2), Shape.regular(3, entry.radius)
        return {"disc": Shape.disc(entry.radius), "cube": cube, "triangle": triangle}[entry.shape]
    key = {"box": "size", "polygon": "points", "line": "points"}.get(entry.shape, "radius")
    raise InputError(f'{where}: a {entry.shape} needs "{key}"')


def _is_convex(shape: Shape) -> bool:
    return all(
        ((b - a).conjugate() * (corner - a)).imag >= -1e-9 * abs(b - a) ** 2
        for a, b in sides_of(shape.corners)
        for corner in shape.corners
    )


def _moving_shape(entry: _Part, where: str) -> tuple[Shape, complex]:
    """The shape about its centre of mass, and where that centre is."""
    shape = _outline(entry, where)
    within(len(shape.corners), MAX_CORNERS, "corners", where)
    if entry.shape == "line" or not _is_convex(shape):
        raise InputError(f"{where}: an object must be a disc or a convex polygon")
    middle = centroid(shape.corners) if entry.shape == "polygon" else 0j
    return Shape(tuple(corner - middle for corner in shape.corners), shape.radius), middle


def _fixed_shapes(entry: _Part, where: str) -> list[Shape]:
    local = _outline(entry, where)
    corners = local.moved(complex(*entry.at), math.radians(entry.angle)).corners
    if entry.shape != "line" and _is_convex(local):
        return [Shape(corners, local.radius)]
    sides = pairwise(corners) if entry.shape == "line" else sides_of(corners)
    return [Shape((a, b), local.radius) for a, b in sides if a != b]


def _check_start(bodies: list[Body], fixed: list[Fixed]) -> None:
    placed = [(part.name, part.shape) for part in fixed]
    names = {part.name.lower() for part in fixed}
    for body in bodies:
        name, shape = body.thing.name, body.thing.shape.moved(body.at, body.angle)
        if name.lower() in names:
            raise InputError(f"two things are named {name!r}")
        for other, outline in placed:
            if shape.nearer_than(outline, -DEEPEST_START * body.thing.shape.girth):
                raise InputError(f"{name!r} starts inside {other!r}")
        names.add(name.lower())
        placed.append((name, shape))
