"""The dataset's tables. docs/carve.md describes each column."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from butfor.core.arrays import Floats
from butfor.datasets.carve.scenes import SETTINGS
from butfor.datasets.manifest import write_table
from butfor.physics.record import ANGLE, CENTRE, SPIN, VELOCITY, Record

FORMAT = 1
STEPS = SETTINGS["duration"] * SETTINGS["rate"] + 1
SPLITS = ("train", "validation", "test")
_ID, _TEXT, _REAL = pa.int32(), pa.string(), pa.float32()
_LOOKS = pa.struct([(key, _TEXT) for key in ("name", "size", "colour", "shape")])
_STATE = {
    "x": CENTRE.start,
    "y": CENTRE.start + 1,
    "vx": VELOCITY.start,
    "vy": VELOCITY.start + 1,
    "angle": ANGLE,
    "spin": SPIN,
}
_COLUMNS: dict[str, dict[str, Any]] = {
    "scenes": {
        "layout": _TEXT,
        "split": _TEXT,
        "layout_split": _TEXT,
        "subset": _TEXT,
        "video": _TEXT,
        "objects": pa.list_(_LOOKS),
        "scene": _TEXT,
    },
    "events": {
        "event_id": _ID,
        "start": pa.float64(),
        "end": pa.float64(),
        "kind": _TEXT,
        "main": _TEXT,
        "partner": _TEXT,
        "main_id": _ID,
        "partner_id": _ID,
        "x": _REAL,
        "y": _REAL,
        "text": _TEXT,
        "previous": pa.list_(_ID),
        "recurrence": pa.float64(),
    },
    "causes": {
        "labels": _TEXT,
        "target": _ID,
        "cause": _TEXT,
        "necessity": pa.float64(),
        "trigger": _ID,
        "touching": pa.bool_(),
    },
    "pairs": {
        "labels": _TEXT,
        "target": _ID,
        "trigger": _ID,
        "causes": pa.list_(_TEXT),
        "necessity": pa.float64(),
    },
    "states": {"object_id": _ID, "step": _ID, **dict.fromkeys(_STATE, _REAL)},
}
SCHEMAS = {
    name: pa.schema({"video_id": _ID, **columns}, {"butfor_carve": str(FORMAT)})
    for name, columns in _COLUMNS.items()
}

Row = dict[str, Any]


def write_rows(path: Path, table: str, rows: list[Row]) -> None:
    if rows:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(path, SCHEMAS[table], rows)


def write_states(path: Path, videos: dict[int, Floats]) -> None:
    """Each video's (steps, objects, 6) states, object by object: smooth runs compress best."""
    if not videos:
        return
    flat = np.concatenate(
        [states.transpose(2, 1, 0).reshape(6, -1) for states in videos.values()],
        axis=1,
        dtype=np.float32,
    )
    indices = np.concatenate(
        [
            np.indices((1, *states.shape[1::-1]), np.int32).reshape(3, -1)
            + np.array([[id], [0], [0]], np.int32)
            for id, states in videos.items()
        ],
        axis=1,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.Table.from_arrays([*indices, *flat[list(_STATE.values())]], schema=SCHEMAS["states"]),
        path,
        compression="zstd",
        use_dictionary=False,
        write_statistics=["video_id"],
        column_encoding={
            name: "BYTE_STREAM_SPLIT" if name in _STATE else "DELTA_BINARY_PACKED"
            for name in SCHEMAS["states"].names
        },
    )


def read_states(path: Path, videos: set[int]) -> Iterator[tuple[int, Record]]:
    """Those of ``videos`` that the file holds."""
    with pq.ParquetFile(path) as file:
        ids = file.read(["video_id"])["video_id"].to_numpy()
        firsts = [0, *(np.flatnonzero(np.diff(ids)) + 1).tolist()]
        if videos.isdisjoint(ids[firsts].tolist()):
            return
        table = file.read(sorted(_STATE, key=_STATE.__getitem__))
    columns = np.array([column.to_numpy() for column in table.columns])
    times = np.arange(STEPS) / SETTINGS["rate"]
    for id, rows in zip(ids[firsts].tolist(), np.split(columns, firsts[1:], axis=1), strict=True):
        if id in videos:
            yield id, Record(times, rows.reshape(6, -1, STEPS).T, ())
