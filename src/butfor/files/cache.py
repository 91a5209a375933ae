"""Results that are costly to make and can be made again, kept between runs."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from butfor.core.errors import InputError

PATIENCE = 60  # seconds to wait for another process that is writing
Item = TypeVar("Item")


def cached(
    kind: str,
    key: object,
    items: Sequence[Item],
    make: Callable[[list[Item]], Iterable[tuple[int, bytes]]],
) -> list[bytes]:
    """Each item's result. ``make`` gets those that are not known, each once, and yields their
    indices and results in any order; each is stored as it comes.

    ``key`` and an item, as JSON, must hold everything that decides the result.
    """
    names = [
        hashlib.sha256(json.dumps([key, item], default=str).encode()).digest() for item in items
    ]
    with _opened(kind) as store:
        rows = (
            store.execute("SELECT * FROM results WHERE name = ?", [n]).fetchone() for n in names
        )
        known = dict(filter(None, rows))
        missing = {name: item for name, item in zip(names, items, strict=True) if name not in known}
        order = list(missing)
        for index, result in make(list(missing.values())) if missing else ():
            known[order[index]] = result
            store.execute("REPLACE INTO results VALUES (?, ?)", [order[index], result])
    return [known[name] for name in names]


@contextmanager
def _opened(kind: str) -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("BUTFOR_CACHE") or user_cache_path("butfor")) / f"{kind}.sqlite"
    advice = "BUTFOR_CACHE names another folder"
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path.parent}: cannot hold the cache: {error.strerror}; {advice}"
        ) from None
    try:
        with closing(sqlite3.connect(path, PATIENCE, isolation_level=None)) as store:
            store.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS results (name BLOB PRIMARY KEY, result BLOB)"
            )
            yield store
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}; this cache is safe to delete, and {advice}") from None
