"""EPIC-KITCHENS' annotations: the official tables, and RULSTM's, which have no header."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from butfor.core.errors import InputError
from butfor.core.times import parse_seconds
from butfor.files.log_tables import flaw_of
from butfor.files.tables import Table, read_table
from butfor.files.text import one_line

FPS = 30  # of RULSTM's frames
NAMES = "actions.csv"
_BARE = ["narration_id", "video_id", "start_frame", "stop_frame", "verb_class", "noun_class", "id"]
_ROLES = {
    "id": ("narrationid", "uid"),
    "video": ("videoid",),
    "start": ("starttimestamp", "startframe"),
    "end": ("stoptimestamp", "stopframe"),
    "verb": ("verbclass",),
    "noun": ("nounclass",),
    "verb_text": ("verb",),
    "noun_text": ("noun",),
}
_NEEDED = {"id", "video", "start", "end", "verb", "noun"}


class Segment(NamedTuple):
    id: str
    video: str
    start: float
    end: float
    verb: int
    noun: int
    text: str
    """The same for every segment with this verb and noun."""


def read_segments(path: Path) -> list[Segment]:
    """Of a file, or of every such file in a folder. A segment that is in two counts once."""
    paths = [path]
    if path.is_dir():
        usual = re.compile(r"(?:training|validation|EPIC_100_(?:train|validation))\.csv")
        if not (paths := sorted(each for each in path.iterdir() if usual.fullmatch(each.name))):
            raise InputError(f"{path}: has no training.csv, validation.csv or EPIC_100_train.csv")
    folder = path if path.is_dir() else path.parent
    names = _names(folder / NAMES) if (folder / NAMES).exists() else {}
    found = {segment.id: segment for each in paths for segment in _read(each, names)}
    return sorted(found.values(), key=lambda s: (s.video, s.start, s.end, s.id))


def _bare(cells: list[str]) -> list[str] | None:
    is_bare = len(cells) == len(_BARE) and all(cell.strip().isdigit() for cell in cells[2:])
    return _BARE if is_bare and re.fullmatch(r"P\d+_\d+", cells[1].strip()) else None


def _read(path: Path, names: dict[tuple[int, int], str]) -> list[Segment]:
    table = read_table(
        path,
        _ROLES,
        lambda found: set(found) >= _NEEDED,
        "EPIC-KITCHENS' columns narration_id, video_id, start_timestamp, stop_timestamp, "
        "verb_class and noun_class",
        _bare,
    )
    if "frame" in table.headers.get("start", ""):  # the official videos' rates differ
        raise InputError(f"{path}: needs the columns start_timestamp and stop_timestamp")
    rate, columns, found = 1 if table.headers else FPS, table.columns, []
    starts, ends = ((table.numbers(r, parse_seconds) / rate).tolist() for r in ("start", "end"))
    for row, action in enumerate(_actions(table)):
        if action not in names:
            if not {"verb_text", "noun_text"} <= columns.keys():
                raise table.error(row, f"no {NAMES} beside it names verb and noun {action}")
            names[action] = _plain(f"{columns['verb_text'][row]} {columns['noun_text'][row]}")
        if problem := flaw_of(names[action], starts[row], ends[row]):
            raise table.error(row, problem)
        id, video = (columns[role][row].strip() for role in ("id", "video"))
        found.append(Segment(id, video, starts[row], ends[row], *action, names[action]))
    return found


def _names(path: Path) -> dict[tuple[int, int], str]:
    roles = {name: (name,) for name in ("verb", "noun", "action")}
    table = read_table(path, roles, lambda found: len(found) == 3, "the columns verb, noun, action")
    return dict(zip(_actions(table), map(_plain, table.columns["action"]), strict=True))


def _actions(table: Table) -> list[tuple[int, int]]:
    verbs, nouns = table.numbers("verb"), table.numbers("noun")
    if not (whole := (verbs % 1 == 0) & (nouns % 1 == 0)).all():
        raise table.error(int(whole.argmin()), "a verb's and a noun's class are whole numbers")
    return list(zip(map(int, verbs), map(int, nouns), strict=True))


def _plain(text: str) -> str:
    """ "turn-on board:chopping" becomes "turn on chopping board"."""
    words = (" ".join(reversed(word.split(":"))) for word in text.replace("_", " ").split())
    return one_line(" ".join(words).replace("-", " "))
