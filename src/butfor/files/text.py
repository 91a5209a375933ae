"""Text files, in whatever encoding they were saved."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from butfor.core.errors import InputError
from butfor.core.limits import MAX_TEXT_BYTES, within
from butfor.files.paths import open_input

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path) -> str:
    with open_input(path) as file:
        within(path.stat().st_size, MAX_TEXT_BYTES, "bytes", path)
        found = list(from_bytes(file.read(), cp_isolation=ENCODINGS, threshold=1.0))
    if not found:
        raise InputError(f"{path}: is not a text file")
    # Any bytes are Windows-1252, but they are UTF-8 only by design.
    is_utf_8 = any(each.encoding == "utf_8" for each in found)
    return str(next(each for each in found if not (is_utf_8 and each.encoding == "cp1252")))


def read_json(path: Path) -> Any:
    return _parsed(read_text(path), str(path))


def read_json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each entry, after where it is."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield (where := f"{path}, line {number}"), _parsed(line, where)


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: is not JSON: {error}") from None


def bare_words(text: str) -> str:
    """Without case or marks, as texts are compared."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def one_line(text: str) -> str:
    """With single spaces, and no control character or half of a surrogate pair."""
    return " ".join(re.sub("[\0-\x1f\x7f\ud800-\udfff\ufeff]", " ", text).split())
