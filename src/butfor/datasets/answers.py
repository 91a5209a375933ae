"""What `why` said of each video in a folder."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from butfor.core.answers import Explanation
from butfor.core.errors import check_choice
from butfor.datasets.manifest import Dataset, write_table
from butfor.files import tables

NAME, FORMAT = "answers", 1
VERDICTS = ("explained", "no-cause", "cannot-tell", "error")
_TYPES: dict[str, Any] = (
    dict.fromkeys(("video", "verdict", "target"), pa.string())
    | {"happened": pa.bool_(), "time": pa.float64()}
    | dict.fromkeys(("cause", "relation"), pa.string())
    | {"probability": pa.float64()}
    | dict.fromkeys(("trigger", "other_causes", "method"), pa.string())
    | {"tested": pa.bool_()}
    | dict.fromkeys(("reason", "json"), pa.string())
)
SCHEMA = pa.schema(_TYPES)
SHEET = SCHEMA.names[:-1]
Row = dict[str, Any]


def row_of(answer: Explanation) -> Row:
    """The likeliest cause has columns of its own."""
    whole, texts = answer.to_dict(), {event.id: event.text for event in answer.events}
    row = {name: whole[name] for name in ("verdict", "method", "tested", "reason")}
    row |= whole["target"] | {"target": answer.target.text or None, "json": json.dumps(whole)}
    if answer.causes:
        names = [" + ".join(c.objects) or texts.get(c.trigger or 0) for c in answer.causes]
        first, *others = answer.causes
        row |= {
            "cause": names[0],
            "relation": first.relation,
            "probability": first.probability,
            "trigger": texts.get(first.trigger or 0),
            "other_causes": "; ".join(
                f"{name} ({cause.relation}, {cause.probability:.2f})"
                for name, cause in zip(names[1:], others, strict=True)
                if names.index(name) == answer.causes.index(cause)  # a ranker may give two triggers
            )
            or None,
        }
    return row


def part_of(folder: Path, shard: int) -> Path:
    return folder / NAME / f"{shard:05}.parquet"


def write_part(folder: Path, shard: int, rows: list[Row]) -> None:
    (folder / NAME).mkdir()
    write_table(part_of(folder, shard), SCHEMA, rows)


def write_sheet(folder: Path, parts: Iterable[Path]) -> None:
    def rows() -> Iterator[Iterable[object]]:
        yield SHEET
        for part in parts:
            yield from (row.values() for row in pq.ParquetFile(part).read(SHEET).to_pylist())

    tables.write_table(folder / f"{NAME}.csv", rows())


class Answers(Dataset):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, NAME, FORMAT)

    def table(self, *, columns: list[str] | None = None) -> pa.Table:
        """A row for each video. ``json`` holds its whole answer, as ``why --json`` prints it."""
        for column in columns or ():
            check_choice("column", column, SCHEMA.names)
        return self.read_parts(NAME, SCHEMA, columns=columns)

    @property
    def notes(self) -> tuple[str, ...]:
        """The commonest errors, and the files that have no row."""
        notes, videos = [], defaultdict[str, list[str]](list)
        if self.counts["error"]:
            failed = self.read_parts(NAME, SCHEMA, [("verdict", "=", "error")], ["video", "reason"])
            for row in failed.to_pylist():
                videos[row["reason"].partition("; choose from")[0]].append(row["video"])
        for reason, (first, *more) in sorted(videos.items(), key=lambda each: -len(each[1]))[:3]:
            notes.append(f"{first}{f' and {len(more):,} more' if more else ''}: {reason}")
        if others := self.counts["passed_over"]:
            notes.append(f"files that are not named as videos have no row: {', '.join(others)}")
        return tuple(notes)

    def __str__(self) -> str:
        counts = ", ".join(
            f"{self.counts[name]:,} {name}" for name in VERDICTS if self.counts[name]
        )
        return f"{self.folder / NAME}.csv has a row for each video: {counts}."
