"""A random scene from a layout, with the constants of CRAFT, the simulator behind CARVE."""

from __future__ import annotations

import math
import random
from itertools import product
from typing import Any

from butfor.core.colours import PALETTE
from butfor.core.errors import InputError
from butfor.core.shapes import Shape
from butfor.core.things import Thing, numbered
from butfor.datasets.carve.layouts import Group, Layout
from butfor.physics.scene_file import VERSION

WORLD = 50.0
GROUND = 49.5  # the height of its surface
SETTINGS: dict[str, Any] = {
    "size": [WORLD, WORLD],
    "duration": 10,
    "rate": 60,
    "substeps": 1,
    "gravity": 15,
}
MATERIAL = {"friction": 0.1, "bounce": 0.2, "density": 50}
PLANK = (16.0, 1.0)  # a platform or a ramp
BUTTON = 3.0  # radius
BASKET = 7.0  # width and height
BASKET_SIDE = 0.15  # half the thickness
CLEARANCE = 0.25  # kept between things at the start, so that a nudge seldom makes an overlap
TRIES = 60  # places an object, and then again for the whole scene

COLOURS = ("gray", "red", "blue", "green", "purple", "brown", "cyan", "yellow")
RADII = {
    "small": {"cube": 1, "triangle": 2.5, "circle": 1},
    "large": {"cube": 2, "triangle": 3.5, "circle": 2},
}
VARIANTS = list(product(RADII, COLOURS, RADII["small"]))
"""Size, colour and shape. An object's name is these three words."""
_SHAPES = {
    (size, kind): {
        "cube": Shape.box(2 * r, 2 * r),
        "triangle": Shape.regular(3, r),
        "circle": Shape.disc(r),
    }[kind]
    for size, radii in RADII.items()
    for kind, r in radii.items()
}
THINGS = {
    f"{size} {colour} {kind}": Thing(
        f"{size} {colour} {kind}", _SHAPES[size, kind], PALETTE[colour]
    )
    for size, colour, kind in VARIANTS
}
_SURROUND = [
    {"name": "ground", "shape": "box", "size": [70, 10], "at": [25, GROUND + 5]},
    {"name": "left wall", "shape": "box", "size": [10, 150], "at": [-4.5, -20]},
    {"name": "right wall", "shape": "box", "size": [10, 150], "at": [54.5, -20]},
]
Content = dict[str, Any]


def random_scene(name: str, layout: Layout, seed: str) -> Content:
    """The content of a scene file. No two things overlap, and no two objects look alike."""
    chance = random.Random(seed)
    for _ in range(TRIES):
        fixed, zones, taken = _elements(layout, chance)
        groups = [group for group in layout.objects for _ in range(chance.randint(*group.count))]
        objects = []
        for group, variant in zip(groups, chance.sample(VARIANTS, len(groups)), strict=True):
            if (placed := _object(group, variant, fixed, taken, chance)) is None:
                break
            objects.append(placed)
        else:
            chance.shuffle(objects)  # an object's index must not give away its part in the layout
            return {
                "butfor_scene": VERSION,
                **SETTINGS,
                **MATERIAL,
                "objects": objects,
                "fixed": fixed,
                "zones": zones,
            }
    raise InputError(
        f"layout {name!r} has no room for its objects; widen their ranges, or ask for fewer"
    )


def _draw(chance: random.Random, bounds: tuple[float, float]) -> float:
    return round(chance.uniform(*bounds), 3)


def _elements(layout: Layout, chance: random.Random) -> tuple[list[Content], Content, list[Shape]]:
    """The fixed entries, the zones, and the shapes that objects must keep clear of."""
    fixed: list[Content] = list(_SURROUND)
    zones, taken = {}, []
    for kind, places in (
        ("ramp", layout.ramp),
        ("platform", layout.platform),
        ("button", layout.button),
    ):
        for name, place in zip(numbered([kind] * len(places)), places, strict=True):
            x, y = _draw(chance, place.x), _draw(chance, place.y)
            angle = _draw(chance, getattr(place, "angle", (0, 0)))
            form = (
                {"radius": BUTTON}
                if kind == "button"
                else {"shape": "box", "size": PLANK, "angle": angle}
            )
            fixed.append({"name": name, **form, "at": [x, y]})
            shape = Shape.disc(BUTTON) if kind == "button" else Shape.box(*PLANK)
            taken.append(shape.moved(complex(x, y), math.radians(angle)))
    for name, basket in zip(numbered(["basket"] * len(layout.basket)), layout.basket, strict=True):
        left = round(_draw(chance, basket.x) - BASKET / 2, 3)
        zones[name] = [left, GROUND - BASKET, left + BASKET, GROUND]
        for x in (left, left + BASKET):  # the ground is its floor
            points = [[x, GROUND - BASKET], [x, GROUND]]
            fixed.append({"name": name, "shape": "line", "points": points, "radius": BASKET_SIDE})
        taken.append(
            Shape.box(BASKET + 2 * BASKET_SIDE, BASKET).moved(
                complex(left + BASKET / 2, GROUND - BASKET / 2)
            )
        )
    return fixed, zones, taken


def _object(
    group: Group,
    variant: tuple[str, str, str],
    fixed: list[Content],
    taken: list[Shape],
    chance: random.Random,
) -> Content | None:
    size, colour, kind = variant
    shape = _SHAPES[size, kind]
    surface = next((entry for entry in fixed if entry["name"] == group.on), None)
    for _ in range(TRIES):
        if surface is None:
            x, y = _draw(chance, group.x or (0, 0)), _draw(chance, group.y or (0, 0))
        else:
            middle, span = (0, (0, WORLD)) if group.on == "ground" else (surface["at"][0], (-7, 7))
            x = round(middle + _draw(chance, group.x or span), 3)
            y = round(surface["at"][1] - surface["size"][1] / 2 - shape.bounds[3], 3)
        placed = shape.moved(complex(x, y))
        left, top, right, bottom = placed.bounds
        # What it stands on is the one thing that it may touch, so the test is made just above.
        lifted = shape.moved(complex(x, y - (1.01 * CLEARANCE if surface else 0)))
        inside = (
            min(left, WORLD - right) >= 0.5 + CLEARANCE and top >= 0 and bottom <= GROUND + 1e-3
        )
        if inside and not any(lifted.nearer_than(other, CLEARANCE) for other in taken):
            taken.append(placed)
            return {
                "name": " ".join(variant),
                "shape": "disc" if kind == "circle" else kind,
                "radius": RADII[size][kind],
                "colour": colour,
                "at": [x, y],
                "velocity": [_draw(chance, group.vx), _draw(chance, group.vy)],
            }
    return None
