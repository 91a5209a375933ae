"""Event logs as tables: a row an event, with its times spelled in any usual way."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.errors import InputError, check_choice
from butfor.core.times import parse_seconds
from butfor.files import captions
from butfor.files.captions import Caption
from butfor.files.tables import (
    SEPARATORS,
    NoHeaderError,
    Table,
    plain_id,
    plain_letters,
    plain_name,
    read_table,
    roles_of,
)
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
        *("trialtype", "comment", "title", "name"),
    ),
    "start": (
        *_with_units("start", "begin", "onset", "from"),
        *("started", "in", "t0", "time", "timestamp", "timecode", "datetime", "t", "seconds"),
        *("times", "timems", "when", "frame"),
    ),
    "end": (*_with_units("end", "stop", "finish", "offset", "to"), "ended", "until", "out", "t1"),
    "duration": _with_units("duration", "length"),
    "video": (*captions.ROLES["video"], "observationid"),
    "date": ("startdate", "date", "day"),
    "enddate": ("enddate", "stopdate"),
}
DAY = 86_400  # seconds
CALENDAR = 1e8  # seconds, past which a time counts from 1970 and not from a video's start
_PAIRS = ("timestamp", "timestamps", "segment", "span", "interval", "time")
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
    roles, needed = _roles(columns), {"start", "text", *columns}
    wanted = f"{_wanted(columns)}; name yours as in --column start=Von --column text=Was"
    # Split at its spaces, "she puts a note in a book" would pass for a header.
    marks = SEPARATORS.replace(" ", "")
    table = read_table(path, roles, lambda found: needed <= set(found), wanted, _headless, marks)
    return _events(table, fps)


def read_log_records(
    path: Path, records: Sequence[Mapping[str, Any]], fps: float | None, columns: Mapping[str, str]
) -> list[Caption]:
    """JSON objects, whose keys are as a table's headers. A start and an end may be one pair."""
    rows = []
    for record in records:
        pair = next((record[key] for key in _PAIRS if isinstance(record.get(key), list)), ())
        rows.append({**record, **dict(zip(("start", "end"), pair, strict=False))})
    keys = list({key: None for row in rows for key in row})
    found = {role: keys[at] for role, at in roles_of(keys, _roles(columns)).items()}
    if not {"start", "text", *columns} <= found.keys():
        raise NoHeaderError(f"{path}: needs {_wanted(columns)}; its keys are {keys[:12]}")
    cells = {
        role: ["" if row.get(key) is None else str(row[key]) for row in rows]
        for role, key in found.items()
    }
    headers = {role: key.casefold() for role, key in found.items()}
    return _events(Table(path, cells, headers, list(range(1, len(rows) + 1)), "event"), fps)


def _roles(columns: Mapping[str, str]) -> dict[str, Sequence[str]]:
    for role in columns:
        check_choice("a column's role", role, ROLES)
    own = {role: (plain_name(name),) for role, name in columns.items()}
    return {
        role: own.get(role) or [name for name in names if (name,) not in own.values()]
        for role, names in ROLES.items()
    }


def _wanted(columns: Mapping[str, str]) -> str:
    names = {"start": "start", "text": "text"} | {role: repr(n) for role, n in columns.items()}
    return f"the columns {' and '.join(names.values())}"


def _events(table: Table, fps: float | None) -> list[Caption]:
    for role in table.columns.keys() - {"text", "video"}:
        table.columns[role][:] = map(plain_letters, table.columns[role])
    _join_dates(table)
    _spell_dates_alike(table)
    with np.errstate(over="ignore", invalid="ignore"):  # what is out of range is refused later
        starts, ends = _spans(table, fps)
    found, video = [], ""
    for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        cell = table.columns["text"][row]
        if (text := one_line(cell)) and (problem := flaw_of(text, start, end)):
            raise table.error(row, problem)
        if table.counting == "line" and text.count(",") > 3 and cell.count("\n") > 1:
            raise table.error(row, "a text runs over several rows up to here; is a quote open?")
        if "video" in table.columns:  # a merged cell is saved in its first row alone
            video = plain_id(table.columns["video"][row]) or video
        found.append(Caption(video, text, start, end))
    return found


def _spans(table: Table, fps: float | None) -> tuple[Floats, Floats]:
    cells = [c for role in ("start", "end") for c in table.columns.get(role, ()) if c.strip()]
    for mark, what in ((r"(?i)\d *[ap]\.?m\b", "AM or PM"), (r"\d{4}[-/]\d", "a date")):
        if len(set(map(bool, map(re.compile(mark).search, cells)))) > 1:
            raise InputError(f"{table.path}: some of its times have {what}, and some have none")
    starts = ends = _seconds(table, "start", fps)
    if "end" in table.columns:
        ends = _seconds(table, "end", fps)
    elif "duration" in table.columns:
        ends = starts + _seconds(table, "duration", fps)
    ends, known = np.where(np.isnan(ends), starts, ends), np.sort(starts[~np.isnan(starts)])
    if len(known) and known[0] > CALENDAR:
        unit = 1000 if known[0] > 1000 * CALENDAR else 1
        return np.round((starts - known[0]) / unit, 6), np.round((ends - known[0]) / unit, 6)
    is_clock = len(known) > 1 and ":" in cells[0] and known[-1] < DAY
    if is_clock and known[-1] - known[0] > DAY * 3 / 4 and np.diff(known).max() > DAY / 2:
        raise InputError(f"{table.path}: its times may run past midnight; add a date column")
    # 12:58 and then 1:05 is an afternoon, or else rows that were never in order.
    falls = np.flatnonzero(np.diff(starts) < 0)
    if is_clock and len(falls) == 1 and starts[-1] < starts[0]:
        before, after = (cells[row].strip() for row in falls[0] + np.arange(2))
        if re.fullmatch(r"1[12]:[\d:]+ 0?[12]:[\d:]+", f"{before} {after}"):
            problem = f"{after} follows {before}; if that is the afternoon, count hours up to 24"
            raise table.error(falls[0] + 1, problem)
    return starts, ends


def _join_dates(table: Table) -> None:
    """A day in a column of its own. The end's is the start's, unless it has one too."""
    for role, own in (("start", "date"), ("end", "enddate")):
        cells, day = table.columns.get(role, []), ""
        days = table.columns.get(own) or table.columns.get("date", [])
        for row, (cell, given) in enumerate(zip(cells, days, strict=False)):
            day = _as_date(plain_id(given)) or day
            if re.fullmatch(r"(?i)\d\d?:[\d:.,]+ *(?:[ap]\.?m\.?)?", cell.strip()):
                if re.fullmatch(r"[\d.,]+", day) and day.count(".") != 2:
                    raise table.error(row, f"{day[:40]!r} is not a date, as in 2026-03-14")
                cells[row] = f"{day} {cell.strip()}"


def _as_date(day: str) -> str:
    """Digits alone are YYYYMMDD, or else count days, as a spreadsheet's dates do."""
    if re.fullmatch(r"\d{1,5}", day):
        return f"{datetime(2000, 1, 1) + timedelta(int(day)):%Y-%m-%d}"
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", day)


def flaw_of(text: str, start: float | None, end: float | None) -> str | None:
    if start is None or math.isnan(start):
        return f"{text[:40]!r} has no start"
    if end is not None and end < start:
        return f"{text[:40]!r} ends at {end:g} s, before its start at {start:g} s"
    return None


def _headless(cells: list[str]) -> list[str] | None:
    """As Audacity writes its labels."""
    timely = tuple(bool(re.fullmatch(r"\s*\d[\d:.,]*\s*", cell)) for cell in cells)
    return ["start", "end", "text"] if timely == (True, True, False) else None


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


def _seconds(table: Table, role: str, fps: float | None) -> Floats:
    header = table.headers.get(role, "")
    if header == "duration":  # with no unit of its own, it has the start's
        header = table.headers["start"]
    if "frame" in header and not fps:
        raise InputError(f"{table.path}: its column {header!r} counts frames; give --fps")
    cells = table.columns[role]
    if not any(map(re.compile(r"\d\D*[:a-zA-Z]").search, cells)):
        scale = next((scale for words, scale in _SCALES.items() if re.search(words, header)), None)
        is_frames = "frame" in header or not re.search(r"sec|time|[\W_]s\W*$", header)
        return table.numbers(role) * (scale or (1 / fps if fps and is_frames else 1))
    if not fps and any(re.fullmatch(r"\d+(?::\d\d){2}[:;]\d\d", cell.strip()) for cell in cells):
        raise InputError(f"{table.path}: its times end in a count of frames; give --fps")
    if re.search(r"h:mm(?!:)", header):
        cells[:] = [re.sub(r"^\s*\d+:\d\d(?=\s*$)", r"\g<0>:00", cell) for cell in cells]
    return table.numbers(role, partial(_spelled, fps or 1), "a time")


def _spelled(fps: float, text: str) -> float:
    """``text`` comes with no spaces."""
    text = text.lower()
    if dated := re.fullmatch(r"(\d{4})[-/](\d\d)[-/](\d\d)t?(\d\d?:.*)", text):
        year, month, day, clock = dated.groups()
        if clock.rstrip(".").endswith("m"):
            clock = str(timedelta(seconds=parse_seconds(clock)))
        hour, rest = clock.split(":", 1)
        moment = datetime.fromisoformat(f"{year}-{month}-{day}T{hour:0>2}:{rest.upper()}")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if code := re.fullmatch(r"(\d+:\d\d:\d\d)[:;](\d\d)", text):
        return parse_seconds(code[1]) + int(code[2]) / fps
    if (spans := _SPANS.fullmatch(text)) and not text.endswith("ms"):
        return parse_seconds(":".join(part or "0" for part in spans.groups()))
    return parse_seconds(text)
