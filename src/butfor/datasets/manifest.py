"""The file that says what a built dataset is. It is written last."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from butfor.core.answers import SCHEMA, Displays
from butfor.core.errors import InputError, check_choice
from butfor.datasets.counts import MANIFESTS
from butfor.files.arrays import open_parquet
from butfor.files.schemas import Written, validated
from butfor.files.text import read_own
from butfor.jobs.folders import started_with
from butfor.jobs.shards import MANIFEST as MANIFEST


def write_manifest(folder: Path, settings: Mapping[str, Any], counts: Mapping[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps({**settings, "counts": counts}, indent=1), "utf-8")


def write_table(path: Path, schema: pa.Schema, rows: list[dict[str, Any]]) -> None:
    pq.write_table(pa.Table.from_pylist(rows, schema), path, compression="zstd")


def read_manifest(
    folder: Path, formats: Mapping[str, int]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and the counts of a dataset of one of these kinds and formats."""
    if not (folder / MANIFEST).exists():
        if "dataset" in started_with(folder):
            raise InputError(f"{folder}: its build is unfinished; repeat the command to resume")
        raise InputError(f"{folder}: is not a dataset: it has no {MANIFEST}")
    settings = read_own(folder / MANIFEST, "dataset", "format", "counts")
    kind, version = settings["dataset"], settings["format"]
    if (kind, version) not in list(formats.items()):
        wanted = " or ".join(f"{name} in format {number}" for name, number in formats.items())
        raise InputError(f"{folder}: is {kind} in format {version}; this needs {wanted}")
    validated(MANIFESTS.get(kind, Written), settings, f"{folder / MANIFEST}: is damaged")
    counts = settings.pop("counts")
    return settings, counts


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise FileNotFoundError(path)
    with open_parquet(path):
        pass


class Dataset(Displays):
    """A built dataset of any kind."""

    def __init__(self, folder: Path, kind: str, version: int) -> None:
        self.folder = folder
        self.settings, self.counts = read_manifest(folder, {kind: version})

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "out": str(self.folder),
            "settings": self.settings,
            "counts": self.counts,
        }

    def read_parts(
        self, name: str, schema: pa.Schema, rows: Any = None, columns: list[str] | None = None
    ) -> pa.Table:
        """A table that is a folder, with a file for each shard."""
        paths = [self.folder / name / f"{n:05}.parquet" for n in range(self.counts["shards"])]
        try:
            for path in paths:
                _check_size(path)
            return pq.read_table(paths, schema=schema, filters=rows, columns=columns)
        except (OSError, pa.ArrowException):
            raise InputError(
                f"{self.folder}: a file is missing or damaged; repeat the command that wrote it"
            ) from None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"


class Tables(Dataset):
    """One whose tables are each a Parquet file."""

    def __init__(
        self,
        folder: Path,
        kind: str,
        version: int,
        schemas: Mapping[str, pa.Schema],
        splits: Sequence[str],
    ) -> None:
        super().__init__(folder, kind, version)
        self.schemas, self.splits = schemas, splits

    def table(self, name: str, *, split: str | None = None) -> pa.Table:
        check_choice("table", name, self.schemas)
        if split is not None:
            check_choice("split", split, self.splits)
            if "split" not in self.schemas[name].names:
                raise InputError(f"the table {name} has no splits")
        path = self.folder / f"{name}.parquet"
        try:
            _check_size(path)
            table = pq.read_table(path, schema=self.schemas[name])
        except (OSError, pa.ArrowException):
            raise InputError(
                f"{self.folder / name}.parquet: is missing or damaged; repeat the build's command"
            ) from None
        return table.filter(pc.field("split") == split) if split else table
