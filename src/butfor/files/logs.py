"""Event logs: timelines in words, read from what people and tools write, and written back."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from butfor.core.errors import InputError
from butfor.core.events import Timeline, logged
from butfor.core.limits import MAX_CAPTION, MAX_CAPTIONS, within
from butfor.core.times import parse_seconds
from butfor.files.captions import READERS, Caption, timed
from butfor.files.epic import read_segments
from butfor.files.log_tables import flaw_of, read_log_records, read_log_table
from butfor.files.paths import new_file
from butfor.files.tables import NoHeaderError, write_table
from butfor.files.text import one_line, read_json, read_json_lines, read_text
from butfor.files.video_folders import stems_of

JSON, SUBTITLES, ELAN = (".json", ".jsonl", ".ndjson"), (".srt", ".vtt"), ".eaf"  # or else a table
_HOLDERS = ("events", "segments", "annotations", "chunks", "data")
_CHAPTER = re.compile(r"[\[(]?(\d+(?::\d\d){1,2}(?:\.\d+)?)[\])]?[\s,;:\u2013-]+([^\W\d].*)")
WRITTEN = (".csv", ".json", ".vtt")
SHOWN = 8  # of the videos or tiers to choose from


def read_log(
    path: Path,
    video: str | None = None,
    fps: float | None = None,
    columns: Mapping[str, str] | None = None,
    only: bool = False,
) -> Timeline:
    """``video`` picks one of several. ``columns`` names a table's columns, or ELAN's tier.
    With ``only``, a file's only video is taken whatever its name."""
    suffix = path.suffix.lower()
    rows: Iterable[Caption]
    if suffix in JSON and (records := _records(path)):
        rows = read_log_records(path, records, fps, columns or {})
    elif suffix in (*JSON, *SUBTITLES):
        if columns or fps:
            raise InputError(f"{path}: has no columns to name, and counts no frames")
        rows = READERS[suffix](path)
    else:
        rows = _elan(path, columns or {}) if suffix == ELAN else _table(path, fps, columns or {})
    videos: dict[str, list[Caption]] = {}
    for count, row in enumerate(rows, 1):
        within(count, MAX_CAPTIONS, "events", path)
        videos.setdefault(one_line(row.video), []).append(row._replace(text=one_line(row.text)))
    chosen = _chosen(videos, None if only and len(videos) == 1 else video, path) if videos else []
    is_timed = any(row.start is not None for row in chosen)
    for number, (_, text, start, end) in enumerate(chosen, 1):
        within(len(text), MAX_CAPTION, f"characters in event {number}", path)
        if problem := is_timed and text and flaw_of(text, start, end):
            raise InputError(f"{path}, event {number}: {problem}")
    told = [row for row in (chosen if is_timed else timed(chosen)) if row.text]
    if not told:
        raise InputError(f"{path}: holds no events")
    return timeline_of(told)


def timeline_of(captions: Iterable[Caption]) -> Timeline:
    """Events with the same times stay as they were listed, unless the list runs backwards."""
    spans = [(c.start or 0.0, c.end or c.start or 0.0, c.text) for c in captions]
    if spans and spans[0][0] > spans[-1][0] and all(a[0] >= b[0] for a, b in pairwise(spans)):
        spans.reverse()
    spans.sort(key=lambda span: span[:2])
    return tuple(logged(id, *span) for id, span in enumerate(spans, 1))


def _records(path: Path) -> list[dict[str, Any]]:
    """If it lists an object for each event, and not one for each video."""
    if path.suffix.lower() == ".json":
        content = read_json(path)
    else:
        content = [entry for _, entry in read_json_lines(path)]
    if isinstance(content, dict):
        content = next((content[key] for key in _HOLDERS if key in content), None)
    is_flat = isinstance(content, list) and all(
        isinstance(each, dict)
        and "sentences" not in each
        and any(isinstance(v, str) for v in each.values())
        for each in content
    )
    return content if is_flat else []


def _table(path: Path, fps: float | None, columns: Mapping[str, str]) -> list[Caption]:
    try:
        return read_log_table(path, fps, columns)
    except NoHeaderError:
        if not columns:
            with suppress(NoHeaderError):
                return [Caption(s.video, s.text, s.start, s.end) for s in read_segments(path)]
            lines = [
                _CHAPTER.fullmatch(n.strip()) for n in read_text(path).splitlines() if n.strip()
            ]
            if all(lines[1:]) and (chapters := list(filter(None, lines))):  # after any title
                return [Caption("", each[2], parse_seconds(each[1])) for each in chapters]
        raise


def _chosen(videos: Mapping[str, list[Caption]], video: str | None, path: Path) -> list[Caption]:
    if len(videos) == 1 and (video is None or "" in videos or Path(video).is_file()):
        return next(iter(videos.values()))
    wanted = {*stems_of(video), *stems_of(Path(video).name)} if video else set()
    near = [name for name in videos if wanted & {*stems_of(name), *stems_of(Path(name).name)}]
    if len(near := [name for name in near if name == video] or near) == 1:
        return videos[near[0]]
    problem = f"has no one video {video!r}" if video else f"has {len(videos):,} videos"
    advice = "it has" if video else "choose with --video from"
    raise InputError(f"{path}: {problem}; {advice}: {_some(near or videos)}")


def _some(names: Iterable[str]) -> str:
    listed = [name or "''" for name in names]
    return ", ".join(listed[:SHOWN]) + (", ..." if len(listed) > SHOWN else "")


def _elan(path: Path, columns: Mapping[str, str]) -> Iterator[Caption]:
    """Every tier that has times of its own; or the one named as the text, such as a translation."""
    try:
        root = ElementTree.fromstring(read_text(path))
        slots = {
            slot.get("TIME_SLOT_ID"): int(value) / 1000
            for slot in root.iter("TIME_SLOT")
            if (value := slot.get("TIME_VALUE"))
        }
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: is not an ELAN file: {error}") from None
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.iter("TIER") if len(tier)}
    chosen = [name for name, tier in tiers.items() if not tier.get("PARENT_REF")]
    if columns:
        chosen = [columns.get("text", "")]
        if len(columns) > 1 or chosen[0] not in tiers:
            raise InputError(f"{path}: name a tier as --column text=TIER, from: {_some(tiers)}")
    every = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    for name in chosen:
        for own in tiers[name].iterfind("ANNOTATION/*"):
            aligned = own
            for _ in tiers:  # a reference leads up at most this far
                aligned = every.get(aligned.get("ANNOTATION_REF", ""), aligned)
            start, end = (slots.get(aligned.get(f"TIME_SLOT_REF{side}")) for side in (1, 2))
            text = own.findtext("ANNOTATION_VALUE", "").strip()
            yield Caption("", f"{name}: {text}" if text and len(chosen) > 1 else text, start, end)


def write_log(path: Path, timeline: Timeline, whole: object) -> None:
    """A JSON file gets the ``whole`` answer. Each form is one that ``read_log`` takes."""
    if path.suffix.lower() == ".csv":
        rows = ((e.id, round(e.start, 3), round(e.end, 3), e.text) for e in timeline)
        write_table(path, [("id", "start", "end", "text"), *rows])
        return
    with new_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() == ".json":
            json.dump(whole, file, indent=2, ensure_ascii=False)
        else:
            if timeline and timeline[0].start < 0:
                raise InputError(f"{path}: VTT has no times before 0; write CSV or JSON")
            file.write("WEBVTT\n")
            for event in timeline:
                span, text = f"{_clock(event.start)} --> {_clock(event.end)}", event.text
                file.write(f"\n{event.id}\n{span}\n{html.escape(text, quote=False)}\n")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
