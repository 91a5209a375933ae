"""Predictions files, by which any model can be scored: one row a target and a candidate."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.files.arrays import open_parquet
from butfor.files.paths import new_file
from butfor.files.tables import read_table, roles_of
from butfor.rankers.cases import Case

ROLES = {
    "video_id": ("videoid", "video"),
    "target": ("target", "targetid", "targetevent"),
    "candidate": ("candidate", "candidateid", "trigger", "triggerid", "eventid", "event"),
    "score": ("score", "probability", "prob", "confidence"),
}
WANTED = "the columns video_id, target, candidate and score"
WRITTEN = (".csv", ".parquet")


def write_predictions(path: Path, cases: Sequence[Case], scores: Sequence[Floats]) -> None:
    columns = []
    for case, values in zip(cases, scores, strict=True):
        rows, places = np.nonzero(case.candidates)
        columns.append(
            (np.full(len(rows), case.id), case.targets[rows] + 1, places + 1, values[rows, places])
        )
    table = pa.table(dict(zip(ROLES, map(np.concatenate, zip(*columns, strict=True)), strict=True)))
    with new_file(path) as scratch:
        (pq.write_table if path.suffix.lower() == ".parquet" else pyarrow.csv.write_csv)(
            table, scratch
        )


def read_predictions(path: Path, cases: Sequence[Case]) -> tuple[list[Floats], list[str]]:
    """Each case's scores, with 0 where the file has no row; and notes on what did not match."""
    rows = _parquet_rows(path) if path.suffix.lower() == ".parquet" else _text_rows(path)

    def refuse(bad: Any, problem: str) -> None:
        if bad.any():
            video, target, candidate, score = rows[bad.argmax()]
            raise InputError(
                f"{path}: video {video:.10g}, target {target:.10g}, candidate "
                f"{candidate:.10g}, score {score:g}: {problem}"
            )

    refuse(np.isnan(rows).any(1), "a value is blank")
    whole = rows[:, :3].round().clip(-(2**31), 2**31) == rows[:, :3]
    refuse(~whole.all(1), "ids are whole numbers")
    refuse(rows[:, 2] < 1, "the ids of events count from 1")
    refuse(rows[:, 2] >= rows[:, 1], "a candidate must come before its target")
    refuse((rows[:, 3] < 0) | (rows[:, 3] > 1), "a score is a probability, from 0 to 1")
    rows = rows[np.lexsort(rows[:, 2::-1].T)]
    steps = np.diff(rows, axis=0, append=np.nan)
    refuse(~steps[:, :3].any(1) & (steps[:, 3] != 0), "another row gives this pair another score")

    ids = np.array([case.id for case in cases])
    found, used, answered = [], 0, 0
    for case, first, stop in zip(cases, *np.searchsorted(rows[:, 0], [ids, ids + 1]), strict=True):
        ours = rows[first:stop][np.isin(rows[first:stop, 1], case.targets + 1)]
        asked = np.searchsorted(case.targets + 1, ours[:, 1])
        found.append(np.zeros(case.truth.shape))
        found[-1][asked, ours[:, 2].astype(int) - 1] = ours[:, 3]
        used, answered = used + len(ours), answered + len(set(asked.tolist()))
    if not used:
        raise InputError(f"{path}: no row is about a target of this split and these labels")
    targets, notes = sum(len(case.targets) for case in cases), []
    if used < len(rows):
        notes.append(
            f"{len(rows) - used:,} rows are about no target of this split and these labels, "
            "and were left out"
        )
    if answered < targets:
        notes.append(
            f"{targets - answered:,} of {targets:,} targets have no row, and count as wrong; "
            "--labels, --by and --split must be those that the file was made for"
        )
    return found, notes


def _text_rows(path: Path) -> Floats:
    table = read_table(path, ROLES, lambda found: len(found) == len(ROLES), WANTED)
    rows = np.column_stack([table.numbers(role, _share) for role in ROLES])
    if (blank := np.isnan(rows).any(1)).any():
        raise table.error(int(blank.argmax()), "a value is blank")
    return rows


def _share(text: str) -> float:
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _parquet_rows(path: Path) -> Floats:
    try:
        with open_parquet(path) as file:
            names = file.schema_arrow.names
            found = {role: names[at] for role, at in roles_of(names, ROLES).items()}
            if len(found) < len(ROLES):
                raise InputError(f"{path}: needs {WANTED}; its columns are {names}")
            table = file.read(list(found.values()))
        return np.column_stack([table[found[role]].cast(pa.float64()).to_numpy() for role in ROLES])
    except (pa.ArrowException, OSError, KeyError, UnicodeError):
        raise InputError(f"{path}: is not a Parquet table of numbers") from None
