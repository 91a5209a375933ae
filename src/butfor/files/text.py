"""Text files, in whatever encoding they were saved."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from butfor.core.errors import InputError
from butfor.core.limits import (
    MAX_DIGITS,
    MAX_NESTING,
    MAX_ROWS,
    MAX_SETTINGS_BYTES,
    MAX_TEXT_BYTES,
    within,
)
from butfor.files.paths import open_input

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path, most_bytes: int = MAX_TEXT_BYTES) -> str:
    with open_input(path) as file:
        within(path.stat().st_size, most_bytes, "bytes", path)
        found = list(from_bytes(file.read(), cp_isolation=ENCODINGS, threshold=1.0))
    if not found:
        raise InputError(f"{path}: is not a text file")
    # Any bytes are Windows-1252, but they are UTF-8 only by design.
    is_utf_8 = any(each.encoding == "utf_8" for each in found)
    text = str(next(each for each in found if not (is_utf_8 and each.encoding == "cp1252")))
    within(max(map(text.count, "\r\n")), MAX_ROWS, "lines", path)
    return text


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def read_own(path: Path, *keys: str) -> dict[str, Any]:
    """Settings that butfor wrote, which are known by their ``keys``."""
    content = parse_json(read_text(path, MAX_SETTINGS_BYTES), f"{path}: is damaged")
    damaged = f"{path}: is damaged, or is not butfor's"
    if not (isinstance(content, dict) and content.keys() >= set(keys)):
        raise InputError(damaged)
    try:
        json.dumps(content, allow_nan=False, ensure_ascii=False).encode()  # as --json will show it
    except ValueError:
        raise InputError(damaged) from None
    return content


def parse_json(text: str, where: object) -> Any:
    def whole(digits: str) -> int:
        within(len(digits), MAX_DIGITS, "digits in a number", where)
        return int(digits)

    try:
        content = json.loads(text, parse_int=whole)
    except RecursionError:
        raise too_deep(where) from None
    except json.JSONDecodeError as error:
        raise InputError(f"{where}: is not JSON: {error}") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        check_nesting(content, where)
    return content


def _containers_in(node: Any) -> Iterator[Any]:
    inner = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return (each for each in inner if isinstance(each, dict | list))


def check_nesting(
    root: Any, where: object, inside: Callable[[Any], Iterable[Any]] = _containers_in
) -> None:
    level = [root]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in inside(node)]
    if level:
        raise too_deep(where)


def too_deep(where: object) -> InputError:
    return InputError(f"{where}: its nesting is past the limit of {MAX_NESTING} levels")


def bare_words(text: str) -> str:
    """Without case or marks, as texts are compared."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def one_line(text: str) -> str:
    """With single spaces, and no colour code, control character or half of a surrogate pair."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", text)
    return " ".join(re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff]", " ", plain).split())
