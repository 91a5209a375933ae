"""The rows of a JSON or JSON Lines file, for captions and logs alike."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from butfor.core.errors import InputError
from butfor.core.limits import MAX_CAPTIONS, within
from butfor.files.text import parse_json

JSON = (".json", ".jsonl", ".ndjson")
_HOLDERS = ("events", "sentences", "segments", "annotations", "chunks", "data")


class Rows(NamedTuple):
    path: Path
    entries: dict[Any, Any]
    """By a line's number, a place in a list, or a video's name."""
    counting: str
    holder: str | None
    """The key that held their list: empty if the file is that list, and None if there is none."""

    def where(self, key: object) -> str:
        return f"{self.path}, {self.counting} {key}"


def json_rows(path: Path, text: str, is_row: Callable[[list[str]], bool]) -> Rows:
    """``is_row`` tells by its keys an object that is one row from one that has a row a key."""
    if path.suffix.lower() != ".json":
        lines = {n: line for n, line in enumerate(io.StringIO(text, None), 1) if line.strip()}
        within(len(lines), MAX_CAPTIONS, "rows", path)
        entries = {n: parse_json(line, f"{path}, line {n}") for n, line in lines.items()}
        return Rows(path, entries, "line", "")
    content, holder = parse_json(text, path), None
    if isinstance(content, list):
        holder = ""
    elif isinstance(content, dict):
        holder = next((k for k in _HOLDERS if k in content and "timestamps" not in content), None)
        content = content[holder] if holder else [content] if is_row(list(content)) else content
    if not isinstance(content, dict | list):
        return Rows(path, {}, "entry", None)
    within(len(content), MAX_CAPTIONS, "rows", path)
    if isinstance(content, list):
        return Rows(path, dict(enumerate(content)), "entry", holder)
    if len({isinstance(each, str) for each in content.values()}) > 1:
        raise InputError(f"{path}: it is not clear which of {list(content)[:8]} holds the captions")
    return Rows(path, content, "entry", None)
