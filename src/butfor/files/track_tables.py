"""Tracks from other trackers: a table with a row a sighting, or MOT text."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.colours import RGB, colour_name, parse_colour
from butfor.core.errors import InputError
from butfor.core.limits import MAX_FRAMES, MAX_NAME, MAX_NUMBER, MAX_OBJECTS, MAX_SAMPLES, within
from butfor.core.shapes import Shape
from butfor.core.things import Thing, numbered, printable
from butfor.core.times import parse_seconds
from butfor.core.tracks import Tracks
from butfor.files.tables import Table, plain_id, plain_letters, read_table

USUAL_FPS = 30.0
ROLES = {
    "time": (
        "time",
        "t",
        "seconds",
        "sec",
        "times",
        "timesec",
        "timems",
        "timestamp",
        "timestampms",
        "ms",
    ),
    "frame": ("frame", "frameid", "framenumber", "frameno", "frameindex", "frameidx"),
    "id": (
        "trackid",
        "trackerid",
        "objectid",
        "particle",
        "id",
        "track",
        "object",
        "name",
        "ball",
        "label",
    ),
    "x": (
        "x",
        "cx",
        "xc",
        "centrex",
        "centerx",
        "xcentre",
        "xcenter",
        "positionx",
        "posx",
        "xpos",
        "xpx",
    ),
    "y": (
        "y",
        "cy",
        "yc",
        "centrey",
        "centery",
        "ycentre",
        "ycenter",
        "positiony",
        "posy",
        "ypos",
        "ypx",
    ),
    "left": ("left", "bbleft", "bboxleft", "xmin", "x1"),
    "top": ("top", "bbtop", "bboxtop", "ymin", "y1"),
    "right": ("right", "xmax", "x2"),
    "bottom": ("bottom", "ymax", "y2"),
    "width": ("width", "w", "bbwidth", "bboxwidth"),
    "height": ("height", "h", "bbheight", "bboxheight"),
    "radius": ("radius", "r", "radiuspx"),
    "diameter": ("diameter", "size"),
    "colour": ("colour", "color"),
    "shape": ("shape",),
    "angle": ("angle",),
    "handled": ("handled",),
}
SIDES = {"cube": 4, "square": 4, "triangle": 3}
MOT = ["frame", "id", "left", "top", "width", "height"]
_WANTED = "the columns time (or frame), id, x and y, or MOT text"


def read_tracks(path: Path, fps: float | None = None) -> tuple[Tracks, list[str]]:
    """The tracks, with a radius of 0 where none is given, and notes for the user."""
    table = read_table(path, ROLES, _complete, _WANTED, _mot_columns)
    with np.errstate(over="ignore", invalid="ignore"):  # what is out of range is refused below
        times, notes = _times(table, fps)
        centres, radii = _discs(table)
        fair = np.abs(times) + np.abs(centres) < MAX_NUMBER
    spelt = {cell: plain_id(printable(cell)) for cell in set(table.columns["id"])}
    within(max(map(len, spelt.values())), MAX_NAME, "characters in an id", path)
    labels = [spelt[cell] for cell in table.columns["id"]]
    rows = np.flatnonzero(~np.isnan(centres))
    if not len(rows):
        raise InputError(f"{path}: no row has a position")
    for row in rows.tolist():
        if not labels[row]:
            raise table.error(row, "the id is missing")
        if not fair[row]:
            raise table.error(row, "the time is missing, or a number is out of range")
    moments, moment = np.unique(times[rows].round(6), return_inverse=True)
    ids, firsts, column = np.unique(
        [plain_letters(labels[row]).casefold() for row in rows],
        return_index=True,
        return_inverse=True,
    )
    within(len(ids), MAX_OBJECTS, "objects", path)
    within(len(moments), MAX_FRAMES, "moments", path)
    within(len(ids) * len(moments), MAX_SAMPLES, "moments times objects", path)
    grid = np.full((len(moments), len(ids)), np.nan, complex)
    grid[moment, column] = centres[rows]
    for row in rows[grid[moment, column] != centres[rows]][:1]:
        raise table.error(
            row,
            f"id {labels[row]!r} is in two places at one time; each object needs an id of its own",
        )

    things = []
    names = [labels[rows[first]] for first in firsts]
    order = sorted(
        range(len(ids)),
        key=lambda index: (len(names[index]) if names[index].isdigit() else 99, ids[index]),
    )
    for index in order:
        sizes = radii[rows[column == index]]
        radius = float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 0.0
        word, colour = _colour(table, rows[firsts[index]], names[index])
        numeric = re.fullmatch(r"-?\d+", names[index])
        name = (
            f"{word} ball"
            if word and (numeric or word == ids[index])
            else f"object {names[index]}"
            if numeric
            else names[index]
        )
        sides = (
            SIDES.get(table.columns["shape"][rows[firsts[index]]].strip().lower())
            if {"shape", "angle"} <= table.columns.keys()
            else None
        )
        things.append(
            (name, Shape.regular(sides, radius) if sides and radius else Shape.disc(radius), colour)
        )
    distinct = numbered([name for name, _, _ in things])
    named = tuple(
        Thing(name, shape, colour)
        for name, (_, shape, colour) in zip(distinct, things, strict=True)
    )
    if moments[0] > 1e6:  # a wall clock
        moments = moments - moments[0]
    rounded = bool((2 * centres[rows] == (2 * centres[rows]).round()).all())
    tracks = replace(Tracks.of(named, moments, grid[:, order]), pixel=float(rounded))
    angles, handled = np.zeros((2, *grid.shape))
    if {"shape", "angle"} <= table.columns.keys():
        turned = np.nan_to_num(table.numbers("angle")[rows])
        for row in rows[np.abs(turned) > MAX_NUMBER][:1]:
            raise table.error(row, "the angle is out of range")
        angles[moment, column] = turned * (1 if "rad" in table.headers["angle"] else np.pi / 180)
    if "handled" in table.columns:
        handled[moment, column] = np.nan_to_num(table.numbers("handled")[rows])
    return replace(
        tracks,
        angles=angles[:, order],
        handled=handled[:, order] > 0,
        in_metres=table.headers.get("x", "").endswith(("(m)", "[m]")),
    ), notes


def _complete(roles: Collection[str]) -> bool:
    placed = ({"x", "y"}, {"left", "top", "width", "height"}, {"left", "top", "right", "bottom"})
    return (
        "id" in roles
        and ("time" in roles or "frame" in roles)
        and any(p <= set(roles) for p in placed)
    )


def _mot_columns(cells: list[str]) -> list[str] | None:
    numeric = all(re.fullmatch(r"\s*-?[\d.,]+(e[-+]?\d+)?\s*", cell.lower()) for cell in cells[:6])
    return MOT if len(cells) >= 6 and numeric else None


def _times(table: Table, fps: float | None) -> tuple[Floats, list[str]]:
    if "time" in table.columns and not (fps and "frame" in table.columns):
        milli = re.search(r"ms\W*$|millisec", table.headers["time"])
        return table.numbers("time", parse_seconds) / (1000 if milli else 1), []
    frames = table.numbers("frame") - (0 if table.headers else 1)  # MOT counts from 1
    notes = (
        []
        if fps
        else [
            f"the table counts frames, and times assume {USUAL_FPS:g} a second; set --fps if "
            "that is wrong"
        ]
    )
    return frames / (fps or USUAL_FPS), notes


def _discs(table: Table) -> tuple[np.ndarray, Floats]:
    """Each row's centre and radius."""
    has = table.columns.keys()

    def lengths(role: str) -> Floats:
        values = table.numbers(role)
        return np.where(np.abs(values) < 1 / MAX_NUMBER, 0, values)  # its square would vanish

    def pair(across: str, down: str) -> np.ndarray:
        return lengths(across) + 1j * lengths(down)

    box = np.zeros(len(table.lines), complex)
    if has >= {"width", "height"}:
        box = pair("width", "height")
    elif has >= {"left", "top", "right", "bottom"}:
        box = pair("right", "bottom") - pair("left", "top")
    radii = (box.real + box.imag) / 4
    if "radius" in has or "diameter" in has:
        radii = lengths("radius") if "radius" in has else lengths("diameter") / 2
    for row in np.flatnonzero((radii < 0) | (radii > MAX_NUMBER))[:1]:
        raise table.error(row, "the size is out of range")
    return pair("x", "y") if has >= {"x", "y"} else pair("left", "top") + box / 2, radii


def _colour(table: Table, row: int, label: str) -> tuple[str | None, RGB | None]:
    """The word for an object's colour, from its own column or else from its id; and the colour."""
    colour = parse_colour(table.columns["colour"][row] if "colour" in table.columns else label)
    return colour and colour_name(colour), colour
