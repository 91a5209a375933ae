"""Event logs: timelines in words, read from what people and tools write, and written back."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

from butfor.core.errors import InputError
from butfor.core.events import Timeline, logged
from butfor.core.limits import MAX_CAPTIONS, MAX_NESTING, within
from butfor.core.times import parse_seconds
from butfor.files.captions import (
    SUBTITLES,
    Caption,
    captions_in,
    check_sizes,
    read_cues,
    rows_of,
    timed,
)
from butfor.files.epic import read_segments
from butfor.files.log_tables import flaw_of, read_log_records, read_log_table
from butfor.files.paths import new_file
from butfor.files.rows import JSON
from butfor.files.tables import NoHeaderError, write_table
from butfor.files.text import check_nesting, one_line, read_text
from butfor.files.video_folders import stems_of

ELAN = ".eaf"
_CHAPTER = re.compile(r"[\[(]?(\d{1,9}(?::\d\d){1,2}(?:\.\d+)?)[\])]?[\s,;:\u2013-]+([^\W\d].*)")
WRITTEN = (".csv", ".json", ".vtt")
SHOWN = 8  # of the videos or tiers to choose from


def read_log(
    path: Path,
    video: str | None = None,
    fps: float | None = None,
    columns: Mapping[str, str] | None = None,
    only: bool = False,
    content: str | None = None,
) -> Timeline:
    """``video`` picks one of several. ``columns`` names a table's columns, or ELAN's tier.
    With ``only``, a file's only video is taken whatever its name. ``content`` is a JSON
    file's text, if that has been read."""
    suffix = path.suffix.lower()
    rows: Iterable[Caption]
    if suffix in JSON:
        rows = _json(path, content or read_text(path), fps, columns or {})
    elif suffix in SUBTITLES:
        _check_plain(path, fps, columns or {})
        rows = read_cues(path)
    else:
        rows = _elan(path, columns or {}) if suffix == ELAN else _table(path, fps, columns or {})
    videos: dict[str, list[Caption]] = {}
    for count, row in enumerate(rows, 1):
        within(count, MAX_CAPTIONS, "events", path)
        videos.setdefault(one_line(row.video), []).append(row._replace(text=one_line(row.text)))
    chosen = _chosen(videos, None if only and len(videos) == 1 else video, path) if videos else []
    is_timed = any(row.start is not None for row in chosen)
    for number, row in enumerate(chosen, 1):
        check_sizes(row, "event", number, path)
        if problem := is_timed and row.text and flaw_of(row.text, row.start, row.end):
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


def _json(
    path: Path, text: str, fps: float | None, columns: Mapping[str, str]
) -> Iterable[Caption]:
    """An object for each event is as a table's row. One for each video is as in captions."""
    rows = rows_of(path, text)
    records = list(rows.entries.values())
    is_flat = rows.holder not in (None, "sentences") and all(
        isinstance(each, dict)
        and "sentences" not in each
        and any(isinstance(v, str) for v in each.values())
        for each in records
    )
    if records and is_flat:
        return read_log_records(path, records, fps, columns)
    _check_plain(path, fps, columns)
    return captions_in(rows)


def _check_plain(path: Path, fps: float | None, columns: Mapping[str, str]) -> None:
    if columns or fps:
        raise InputError(f"{path}: has no columns to name, and counts no frames")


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
    content = read_text(path)
    if "<!DOCTYPE" in content or "\0" in content:  # only a DOCTYPE can declare an entity
        raise InputError(f"{path}: is not an ELAN file, which is text with no DOCTYPE or entities")
    try:
        root = ElementTree.fromstring(content)
        slots = {
            slot.get("TIME_SLOT_ID"): int(value) / 1000
            for slot in root.iter("TIME_SLOT")
            if (value := slot.get("TIME_VALUE"))
        }
    except (ElementTree.ParseError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is not an ELAN file: {error}") from None
    check_nesting(root, path, iter)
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
            for _ in range(min(len(tiers), MAX_NESTING)):  # a reference leads up at most this far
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
