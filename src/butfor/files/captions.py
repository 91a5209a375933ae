"""Captions of videos, in the forms that datasets and subtitle tools write."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from butfor.core.errors import InputError
from butfor.core.limits import MAX_CAPTION, MAX_CAPTIONS, within
from butfor.core.times import parse_seconds
from butfor.files.tables import read_table, roles_of
from butfor.files.text import one_line, read_json, read_json_lines, read_text

ROLES = {
    "text": ("caption", "sentence", "text", "description", "narration", "captiontext", "sentences"),
    "video": (
        "videoid",
        "video",
        "videoname",
        "vid",
        "clipid",
        "clip",
        "imageid",
        "filename",
        "file",
    ),
    "start": ("start", "starttime", "starttimestamp", "begin", "from"),
    "end": ("end", "endtime", "stop", "stoptime", "stoptimestamp", "endtimestamp", "to"),
}
_LISTS = {
    **ROLES,
    "text": (*ROLES["text"], "captions"),
}  # in JSON, where no title can be mistaken


_TURN = re.compile(r"^(?:>+ *|-+ *(?![\d.]))")  # marks a new speaker
_HOLDERS = ("sentences", "annotations", "segments", "data")  # of the list, as in MSR-VTT


class Caption(NamedTuple):
    video: str
    text: str
    start: float | None = None
    end: float | None = None


def read_captions(path: Path) -> list[Caption]:
    """In the file's order. Where it names no video, its own name stands for one."""
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise InputError(
            f"{path}: a file of captions must end in {', '.join(filter(None, READERS))}"
        )
    captions: list[Caption] = []
    for video, text, start, end in reader(path):
        if text := one_line(text):
            within(len(text), MAX_CAPTION, f"characters in caption {len(captions) + 1}", path)
            if start is not None and end is not None and end < start:
                start = end = None  # its text is still of use
            captions.append(Caption(one_line(video) or path.stem, text, start, end))
    if not captions:
        raise InputError(f"{path}: holds no captions")
    within(len(captions), MAX_CAPTIONS, "captions", path)
    return captions


def timed(captions: Sequence[Caption]) -> list[Caption]:
    """One video's captions in order, each with both times. With none, they are one a second."""
    found, start = [], 0.0
    for caption in captions:
        start = start if caption.start is None else caption.start
        found.append(caption._replace(start=start, end=max(start, caption.end or start + 1)))
        start = found[-1].end or 0.0
    return sorted(found, key=lambda caption: caption.start or 0.0)


def _lines(path: Path) -> Iterator[Caption]:
    for line in read_text(path).splitlines():
        yield Caption("", re.sub(r"^\s*(?:[-*\u2022]|\d+[.)])\s+", "", line))


def _subtitles(path: Path) -> Iterator[Caption]:
    import pysubs2  # it is slow to load, and few files need it

    text, form = "\n".join(read_text(path).splitlines()), path.suffix.lower()[1:]
    rolling = 0
    if form == "vtt":  # pysubs2 would take notes, the names of cues and words' times for text
        text, rolling = re.subn(
            r"<[\d:.]+>", "", "\n\n".join(re.findall(r"^.*-->.*(?:\n.+)*", text, re.MULTILINE))
        )
    shown: list[str] = []
    for cue in pysubs2.SSAFile.from_string(text, form):
        lines = [_TURN.sub("", one_line(n)) for n in html.unescape(cue.plaintext).splitlines()]
        # Automatic captions, which time each word, repeat a line as it scrolls up.
        fresh, shown = [line for line in lines if not (rolling and line in shown)], lines or shown
        yield Caption("", " ".join(fresh), cue.start / 1000, cue.end / 1000)


def _table(path: Path) -> Iterator[Caption]:
    table = read_table(
        path, ROLES, lambda found: "text" in found, "a column named caption, sentence or text"
    )
    texts = table.columns["text"]
    for row, text in enumerate(texts):
        if text.count("\n") > 1 or ("\n" in text and "\t" in text):
            raise table.error(
                row, "a caption runs over several rows up to here; is a quote left open?"
            )
    starts, ends = (
        [None if math.isnan(time) else time for time in table.numbers(role, parse_seconds).tolist()]
        if role in table.columns
        else [None] * len(texts)
        for role in ("start", "end")
    )
    return map(Caption, table.columns.get("video", [""] * len(texts)), texts, starts, ends)


def _json_lines(path: Path) -> Iterator[Caption]:
    for where, entry in read_json_lines(path):
        yield from _entry(entry, "", where)


def _json(path: Path) -> Iterator[Caption]:
    content = read_json(path)
    if isinstance(content, dict):
        inner = (content[key] for key in _HOLDERS if key in content and "timestamps" not in content)
        content = next(inner, [content] if "text" in roles_of(list(content), _LISTS) else content)
    if not isinstance(content, dict | list):
        raise InputError(f"{path}: holds no captions")
    if isinstance(content, dict) and len({isinstance(each, str) for each in content.values()}) > 1:
        raise InputError(f"{path}: it is not clear which of {list(content)[:8]} holds the captions")
    for key, entry in content.items() if isinstance(content, dict) else enumerate(content):
        yield from _entry(entry, key if isinstance(key, str) else "", f"{path}, entry {key}")


def _entry(entry: Any, video: str, where: str) -> Iterator[Caption]:
    """A caption, a list of them, or an object with either; ActivityNet's has ``timestamps`` too."""
    if isinstance(entry, list) and not any(isinstance(each, list) for each in entry):
        for each in entry:
            yield from _entry(each, video, where)
        return
    entry = entry if isinstance(entry, Mapping) else {"caption": entry}
    values = list(entry.values())
    found = {role: values[at] for role, at in roles_of(list(entry), _LISTS).items()}
    if "text" not in found and values and all(isinstance(each, Mapping) for each in values):
        for name, inner in entry.items():  # as in MECD, a list of objects with one video each
            yield from _entry(inner, name, where)
        return
    if "text" not in found:
        raise InputError(
            f"{where}: has no caption, sentence or text; its keys are {list(entry)[:8]}"
        )
    texts = found["text"] if isinstance(found["text"], list) else [found["text"]]
    if not all(isinstance(text, str | None) for text in texts):
        raise InputError(f"{where}: a caption must be text")

    def column(role: str) -> list[Any]:
        value = found.get(role)
        return value if isinstance(value, list) else [value] * len(texts)

    try:
        spans = entry.get("timestamps") or list(zip(column("start"), column("end"), strict=True))
        for name, text, (start, end) in zip(column("video"), texts, spans, strict=True):
            yield Caption(
                video if name is None else str(name), text or "", _time(start), _time(end)
            )
    except (ValueError, TypeError):
        raise InputError(
            f"{where}: needs a start and an end, as numbers, for each caption"
        ) from None


def _time(given: object) -> float | None:
    return None if str(given).lower() in ("none", "nan", "") else parse_seconds(str(given))


READERS = {
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".csv": _table,
    ".tsv": _table,
    ".srt": _subtitles,
    ".vtt": _subtitles,
    ".txt": _lines,
    "": _lines,
}
