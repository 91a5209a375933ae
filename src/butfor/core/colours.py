"""Colours and the words for them."""

import colorsys
import re
from itertools import product

RGB = tuple[int, int, int]

PALETTE: dict[str, RGB] = {
    "gray": (87, 87, 87),
    "red": (173, 35, 35),
    "blue": (42, 75, 215),
    "green": (29, 105, 20),
    "purple": (129, 38, 192),
    "brown": (129, 74, 25),
    "cyan": (41, 208, 208),
    "yellow": (255, 238, 51),
    "orange": (245, 135, 20),
    "pink": (250, 140, 180),
    "black": (15, 15, 15),
    "white": (245, 245, 245),
}

SYNONYMS: dict[str, tuple[str, ...]] = {
    "gray": ("silver",),
    "red": ("maroon", "crimson"),
    "blue": ("navy",),
    "green": ("lime", "olive"),
    "purple": ("violet", "magenta"),
    "brown": ("tan", "beige", "orange", "red"),
    "cyan": ("turquoise", "teal", "aqua"),
    "yellow": ("gold",),
    "pink": ("magenta",),
    "white": ("cream", "cue"),
}

_HUES = (  # upper bound in degrees
    (11, "red"),
    (42, "orange"),
    (70, "yellow"),
    (165, "green"),
    (197, "cyan"),
    (256, "blue"),
    (305, "purple"),
    (342, "pink"),
    (361, "red"),
)


def colour_name(colour: RGB) -> str:
    """The key of ``PALETTE`` that a person would most likely use."""
    return _name(*colorsys.rgb_to_hsv(*(channel / 255 for channel in colour)))


def fair_names(colour: RGB) -> set[str]:
    """Every word that someone might fairly use: synonyms, and both sides of a close boundary."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in colour))
    nudges = product((-10 / 360, 0, 10 / 360), (-0.08, 0, 0.08), (-0.08, 0, 0.08))
    names = {_name((hue + h) % 1, saturation + s, value + v) for h, s, v in nudges}
    return names.union(*(SYNONYMS.get(name, ()) for name in names))


def _name(hue: float, saturation: float, value: float) -> str:
    if saturation < 0.18 or saturation * value < 0.11:
        return "black" if value < 0.27 else "white" if value > 0.82 else "gray"
    name = next(name for bound, name in _HUES if hue * 360 < bound)
    if name == "cyan" and value < 0.62:  # nobody calls a dark colour cyan
        return "green" if hue * 360 < 182 else "blue"
    if name == "orange" and hue * 360 < 20 and value < 0.6:
        return "red"
    if name in ("orange", "yellow") and value < (0.68 if name == "orange" else 0.5):
        return "brown"
    if name == "red" and saturation < 0.5 and value > 0.85:
        return "pink"
    return name


def parse_colour(text: str) -> RGB | None:
    """A key of ``PALETTE``, or ``#RRGGBB``; None for anything else."""
    word = text.strip().lower().replace("grey", "gray")
    if re.fullmatch("#[0-9a-f]{6}", word):
        red, green, blue = bytes.fromhex(word[1:])
        return red, green, blue
    return PALETTE.get(word)
