"""Event logs as tables: a row an event, with its times spelled in any usual way."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.errors import InputError, check_choice
from butfor.core.times import parse_seconds
from butfor.files.captions import Caption
from butfor.files.tables import Table, from_text, plain_name, read_table
from butfor.files.text import one_line

_UNITS = (
    *("", "time", "timestamp", "s", "sec", "secs", "seconds", "times", "timesec", "timeseconds"),
    *("ms", "timems", "millis", "milliseconds", "timemsec", "at", "frame", "frames"),
)


def _with_units(*names: str) -> tuple[str, ...]:
    plain = tuple(name + unit for unit in _UNITS for name in names)
    return (*plain, *(first + name for first in ("t", "time", "frame") for name in names))


ROLES = {
    "text": (
        *("text", "narration", "description", "eventdescription", "eventtext", "sentence"),
        *("caption", "event", "eventname", "action", "activity", "label", "annotation", "what"),
        *("whathappened", "whathappens", "message", "behavior", "behaviour", "note", "notes"),
        *("comment", "title", "name"),
    ),
    "start": (
        *_with_units("start", "begin", "onset", "from"),
        *("started", "in", "t0", "time", "timestamp", "timecode", "datetime", "t", "seconds"),
        *("times", "timems", "when", "frame"),
    ),
    "end": (*_with_units("end", "stop", "finish", "offset", "to"), "ended", "until", "out", "t1"),
    "duration": _with_units("duration", "length"),
    "video": ("videoid", "video", "videoname", "vid", "clipid", "clip", "filename", "file"),
}
_SCALES = {
    r"(?:^|[\W_]|time|start|end|stop)(?:ms|msec|millis|milliseconds)\W*$": 0.001,
    r"[(\[](?:min|mins|minutes)[)\]]": 60,
    r"[(\[](?:h|hr|hours)[)\]]": 3600,
}
_DAY = re.compile(
    r"^\s*(\w{1,9}[/. -]+\w{1,9}[/., -]+(?:\d\d){1,2})(?<!\d{4}-\d\d-\d\d),? (?=\d+:)"
)
_DAY_FORMS = [
    f"{order} {year}"
    for year in ("%Y", "%y")
    for order in ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d")
]
_SPANS = re.compile(r"(?:([\d.]+)h)?(?:([\d.]+)m(?:in)?)?(?:([\d.]+)s(?:ec)?)?")


def read_log_table(path: Path, fps: float | None, columns: Mapping[str, str]) -> list[Caption]:
    """``columns`` gives some roles' headers, where they are not the usual ones."""
    for role in columns:
        check_choice("a column's role", role, ROLES)
    own = {role: (plain_name(name),) for role, name in columns.items()}
    roles = {
        role: own.get(role) or [name for name in names if (name,) not in own.values()]
        for role, names in ROLES.items()
    }
    wanted = ", ".join(f"{name!r}" for name in columns.values())
    table = read_table(
        path,
        roles,
        lambda found: {"start", "text", *own} <= set(found),
        f"the columns start and text{f', and {wanted}' if own else ''}; name yours as in "
        "--column start=Onset",
        _headless,
    )
    texts = [one_line(from_text(cell)) for cell in table.columns["text"]]
    dates: list[datetime] = []
    _spell_dates_alike(table)
    starts = _seconds(table, "start", fps, dates)
    ends = starts
    if "end" in table.columns:
        ends = _seconds(table, "end", fps, dates)
    elif "duration" in table.columns:
        ends = starts + _seconds(table, "duration", fps, dates)
    ends = np.where(np.isnan(ends), starts, ends)
    if dates:
        starts, ends = (np.round(each - np.nanmin(starts), 6) for each in (starts, ends))
    found = []
    videos = table.columns.get("video", [""] * len(texts))
    for row, (video, text, start, end) in enumerate(
        zip(videos, texts, starts.tolist(), ends.tolist(), strict=True)
    ):
        if problem := text and flaw_of(text, start, end):
            raise table.error(row, problem)
        if text.count(",") > 3 and table.columns["text"][row].count("\n") > 1:
            raise table.error(row, "a text runs over several rows up to here; is a quote open?")
        found.append(Caption(video, text, start, end))
    return found


def flaw_of(text: str, start: float | None, end: float | None) -> str | None:
    if start is None or math.isnan(start):
        return f"{text[:40]!r} has no start"
    if end is not None and end < start:
        return f"{text[:40]!r} ends at {end:g} s, before its start at {start:g} s"
    return None


def _headless(cells: list[str]) -> list[str] | None:
    """As Audacity writes its labels."""
    timely = [bool(re.fullmatch(r"\s*\d[\d:.,]*\s*", cell)) for cell in cells]
    return ["start", "end", "text"] if timely == [True, True, False] else None


def _spell_dates_alike(table: Table) -> None:
    """Year first. Only the time between events counts, so a lone day needs no telling apart."""
    columns = [table.columns[role] for role in ("start", "end") if role in table.columns]
    days = {day[1] for cells in columns for cell in cells if (day := _DAY.match(cell))}
    readings = []
    for form in _DAY_FORMS if days else ():
        with suppress(ValueError):
            readings.append({d: datetime.strptime(re.sub(r"\W+", " ", d), form) for d in days})
    if len({tuple(day - min(each.values()) for day in each.values()) for each in readings}) > 1:
        raise InputError(
            f"{table.path}: in {max(days)!r} the day or the month could come first; write dates "
            "as in 2026-03-14"
        )
    for cells in columns if readings else ():
        cells[:] = [_DAY.sub(lambda day: f"{readings[0][day[1]]:%Y-%m-%d} ", c) for c in cells]


def _seconds(table: Table, role: str, fps: float | None, dates: list[datetime]) -> Floats:
    header = table.headers.get(role, "")
    if "frame" in header and not fps:
        raise InputError(f"{table.path}: its column {header!r} counts frames; give --fps")
    scale = next((scale for words, scale in _SCALES.items() if re.search(words, header)), None)
    cells = [cell.strip() for cell in table.columns[role]]
    if not any(re.search(r"\d[^\d]*[:a-zA-Z]", cell) for cell in cells):
        stated = re.search(r"sec|[\W_]s\W*$", header)
        return table.numbers(role) * (scale or (1 / fps if fps and not stated else 1))
    if any(re.fullmatch(r"\d+(?::\d\d){2}[:;]\d\d", cell) for cell in cells) and not fps:
        raise InputError(f"{table.path}: its times end in a count of frames; give --fps")
    count = len(dates)
    found = table.numbers(role, partial(_spelled, fps or 1, dates), "a time")
    if len(dates) - count not in (0, (~np.isnan(found)).sum()) or (count and len(dates) == count):
        raise InputError(f"{table.path}: some of its times have a date, and some have none")
    return found


def _spelled(fps: float, dates: list[datetime], text: str) -> float:
    """``text`` comes with no spaces."""
    text = text.lower()
    if dated := re.fullmatch(r"(\d{4})[-/](\d\d)[-/](\d\d)t?(\d\d?:.*)", text):
        year, month, day, clock = dated.groups()
        if clock.rstrip(".").endswith("m"):
            clock = str(timedelta(seconds=_spelled(fps, dates, clock)))
        hour, rest = clock.split(":", 1)
        moment = datetime.fromisoformat(f"{year}-{month}-{day}T{hour:0>2}:{rest.upper()}")
        dates.append(moment)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if half := re.fullmatch(r"(\d\d?)(:\d\d)(:[\d.]+)?([ap])\.?m\.?", text):
        hours = int(half[1]) % 12 + 12 * (half[4] == "p")
        return parse_seconds(f"{hours}{half[2]}{half[3] or ':0'}")
    if code := re.fullmatch(r"(\d+:\d\d:\d\d)[:;](\d\d)", text):
        return parse_seconds(code[1]) + int(code[2]) / fps
    if (spans := _SPANS.fullmatch(text)) and not text.endswith("ms"):
        return parse_seconds(":".join(part or "0" for part in spans.groups()))
    return parse_seconds(text)
