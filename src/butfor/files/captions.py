"""Captions of videos, in the forms that datasets and subtitle tools write."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from butfor.core.errors import InputError
from butfor.core.limits import MAX_CAPTION, MAX_CAPTIONS, MAX_CUE, MAX_NUMBER, within
from butfor.core.times import parse_seconds
from butfor.files.rows import JSON, Rows, json_rows
from butfor.files.tables import plain_id, read_table, roles_of
from butfor.files.text import one_line, read_text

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
SUBTITLES = (".srt", ".vtt")
_TIMING = re.compile(r"\s*+\S*:\d[\d.,]*+\s*+-->|\s*+\S*?\s*+-->\s*+\d+:\d")
_SOUND_TIMING = {
    form: re.compile(rf"\s*{time}\s*-->\s*{time}(?!\S)")
    for form, time in {
        "srt": r"\d\d?:\d\d?:\d\d?[.,]\d{1,3}",
        "vtt": r"(?:\d{1,4}:)?\d\d:\d\d\.\d{3}",
    }.items()
}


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
            check_sizes(Caption(video, text, start, end), "caption", len(captions) + 1, path)
            if start is not None and end is not None and end < start:
                start = end = None  # its text is still of use
            captions.append(Caption(one_line(video) or path.stem, text, start, end))
    if not captions:
        raise InputError(f"{path}: holds no captions")
    return captions


def check_sizes(caption: Caption, what: str, number: int, path: Path) -> None:
    within(number, MAX_CAPTIONS, f"{what}s", path)
    within(len(caption.text), MAX_CAPTION, f"characters in {what} {number}", path)
    for time in (caption.start, caption.end):
        within(abs(time or 0), MAX_NUMBER, f"seconds in {what} {number}", path)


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


def read_cues(path: Path) -> Iterator[Caption]:
    import pysubs2  # it is slow to load, and few files need it

    text, form = "\n".join(read_text(path).splitlines()), path.suffix.lower()[1:]
    rolling = 0
    if form == "vtt":  # pysubs2 would take notes, the names of cues and words' times for text
        text, rolling = re.subn(
            r"<[\d:.]+>", "", "\n\n".join(re.findall(r"^.*-->.*(?:\n.+)*", text, re.MULTILINE))
        )
    cues = text.split("-->")
    within(len(cues) - 1, MAX_CAPTIONS, "cues", path)
    within(max(map(len, cues)), MAX_CUE, "characters in a cue", path)
    shown: list[str] = []
    for line in text.splitlines():  # pysubs2 would take a faulty one for text
        if _TIMING.match(line) and not _SOUND_TIMING[form].match(line):
            raise InputError(f"{path}: {line[:60]!r} is not as in 00:01:02.500 --> 00:01:04.000")
    try:
        parsed = pysubs2.SSAFile.from_string(text, form)
    except ValueError:
        raise InputError(f"{path}: a cue's text has a faulty time in it") from None
    for cue in parsed:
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
    videos = map(plain_id, table.columns.get("video", [""] * len(texts)))
    return map(Caption, videos, texts, starts, ends)


def rows_of(path: Path, text: str) -> Rows:
    return json_rows(path, text, lambda keys: "text" in roles_of(keys, _LISTS))


def captions_in(rows: Rows) -> Iterator[Caption]:
    for key, entry in rows.entries.items():
        yield from _entry(entry, key if isinstance(key, str) else "", rows.where(key))


def _json(path: Path) -> Iterator[Caption]:
    return captions_in(rows_of(path, read_text(path)))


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
    **dict.fromkeys(JSON, _json),
    ".csv": _table,
    ".tsv": _table,
    **dict.fromkeys(SUBTITLES, read_cues),
    ".txt": _lines,
    "": _lines,
}
