"""Packed files of numbers. A small one may be vast unpacked, so that size is checked first."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from butfor.core.limits import MAX_ARRAY_BYTES, MAX_ROWS, within
from butfor.files.paths import open_input


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    """Raises ``OSError`` or ``ArrowException`` if it is no such file."""
    with open_input(path) as file:
        within(path.stat().st_size, MAX_ARRAY_BYTES, "bytes", path)
        held = pq.ParquetFile(file)
        groups = list(map(held.metadata.row_group, range(held.num_row_groups)))
        within(sum(group.num_rows for group in groups), MAX_ROWS, "rows", path)
        within(sum(g.total_byte_size for g in groups), MAX_ARRAY_BYTES, "bytes unpacked", path)
        yield held


@contextmanager
def open_npz(path: Path) -> Iterator[Any]:
    """As ``np.load``, with no pickles. Raises ``ValueError`` or ``BadZipFile`` if it is no such
    file."""
    with open_input(path) as file:
        within(path.stat().st_size, MAX_ARRAY_BYTES, "bytes", path)
        with zipfile.ZipFile(file) as packed:
            size = sum(member.file_size for member in packed.infolist())
        within(size, MAX_ARRAY_BYTES, "bytes unpacked", path)
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as held:
                yield held
        except MemoryError:  # an array's header may claim more than its file holds
            raise ValueError(path) from None
