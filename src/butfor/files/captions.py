"""Captions of videos, in the forms that datasets and subtitle tools write."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pysubs2

from butfor.core.errors import InputError
from butfor.core.limits import MAX_CAPTION, MAX_CAPTIONS, within
from butfor.core.times import parse_seconds
from butfor.files.tables import read_table, roles_of
from butfor.files.text import read_text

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
_LISTS = {**ROLES, "text": (*ROLES["text"], "captions")}  # in JSON, where no title can be mistaken


class Caption(NamedTuple):
    video: str
    text: str
    start: float | None = None
    end: float | None = None


def read_captions(path: Path) -> list[Caption]:
    """In the file's order. Where it names no video, its own name stands for one."""
    readers = {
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
    if (reader := readers.get(path.suffix.lower())) is None:
        raise InputError(
            f"{path}: a file of captions must end in {', '.join(filter(None, readers))}"
        )
    captions: list[Caption] = []
    for video, text, start, end in reader(path):
        # A control character is no part of a caption, and half of a surrogate pair cannot be
        # stored.
        if text := " ".join(re.sub("[\0-\x1f\ud800-\udfff\ufeff]", " ", text).split()):
            within(len(text), MAX_CAPTION, f"characters in caption {len(captions) + 1}", path)
            if start is not None and end is not None and end < start:
                start = end = None  # its text is still of use
            captions.append(
                Caption(
                    video.encode(errors="replace").decode().strip() or path.stem, text, start, end
                )
            )
    if not captions:
        raise InputError(f"{path}: holds no captions")
    within(len(captions), MAX_CAPTIONS, "captions", path)
    return captions


def _lines(path: Path) -> Iterator[Caption]:
    for line in read_text(path).splitlines():
        yield Caption("", re.sub(r"^\s*(?:[-*\u2022]|\d+[.)])\s+", "", line))


def _subtitles(path: Path) -> Iterator[Caption]:
    text, form = "\n".join(read_text(path).splitlines()), path.suffix.lower()[1:]
    if form == "vtt":  # pysubs2 would take notes and the names of cues for text
        text = "\n\n".join(re.findall(r"^.*-->.*(?:\n.+)*", text, re.MULTILINE))
    for cue in pysubs2.SSAFile.from_string(text, form):
        yield Caption("", cue.plaintext, cue.start / 1000, cue.end / 1000)


def _table(path: Path) -> Iterator[Caption]:
    table = read_table(
        path, ROLES, lambda found: "text" in found, "a column named caption, sentence or text"
    )
    texts = table.columns["text"]
    starts, ends = (
        [None if math.isnan(time) else time for time in table.numbers(role, parse_seconds).tolist()]
        if role in table.columns
        else [None] * len(texts)
        for role in ("start", "end")
    )
    return map(Caption, table.columns.get("video", [""] * len(texts)), texts, starts, ends)


def _json_lines(path: Path) -> Iterator[Caption]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield from _entry(_parsed(line, f"{path}, line {number}"), "", f"{path}, line {number}")


def _json(path: Path) -> Iterator[Caption]:
    content = _parsed(read_text(path), str(path))
    if isinstance(content, dict):  # MSR-VTT lists its captions under one of these
        content = content.get("sentences", content.get("annotations", content))
    if not isinstance(content, dict | list):
        raise InputError(f"{path}: holds no captions")
    for key, entry in content.items() if isinstance(content, dict) else enumerate(content):
        yield from _entry(entry, key if isinstance(key, str) else "", f"{path}, entry {key}")


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: is not JSON: {error}") from None


def _entry(entry: Any, video: str, where: str) -> Iterator[Caption]:
    """A caption, a list of them, or an object with either; ActivityNet's has ``timestamps`` too."""
    if isinstance(entry, list) and not any(isinstance(each, list) for each in entry):
        for each in entry:
            yield from _entry(each, video, where)
        return
    entry = entry if isinstance(entry, Mapping) else {"caption": entry}
    values = list(entry.values())
    found = {role: values[at] for role, at in roles_of(list(entry), _LISTS).items()}
    if "text" not in found:
        raise InputError(
            f"{where}: has no caption, sentence or text; its keys are {list(entry)[:8]}"
        )
    texts = found["text"] if isinstance(found["text"], list) else [found["text"]]
    if not all(isinstance(text, str | None) for text in texts):
        raise InputError(f"{where}: a caption must be text")
    spans = entry.get("timestamps") or [(found.get("start"), found.get("end"))] * len(texts)
    try:
        times = [
            [None if t in (None, "") else parse_seconds(str(t)) for t in span] for span in spans
        ]
        yield from [
            Caption(str(found.get("video", video)), text or "", start, end)
            for text, (start, end) in zip(texts, times, strict=True)
        ]
    except (ValueError, TypeError):
        raise InputError(
            f"{where}: its times are not a start and an end for each caption"
        ) from None
