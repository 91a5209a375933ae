"""A built EpicKitchen-AR."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa

from butfor.datasets.manifest import Tables

NAME, FORMAT = "epic-ar", 1
SPLITS = ("train", "validation", "test")
_TEXT, _ID, _TIME = pa.string(), pa.int32(), pa.float64()
_COLUMNS: dict[str, dict[str, Any]] = {
    "events": {"video": _TEXT, "id": _ID, "narration_id": _TEXT, "start": _TIME, "end": _TIME}
    | {"verb": _ID, "noun": _ID, "text": _TEXT, "visual": pa.list_(pa.float32())},
    "pairs": {"id": _ID, "video": _TEXT, "split": _TEXT, "target": _ID, "trigger": _ID}
    | {"oracle": _ID},
}
SCHEMAS = {name: pa.schema(each, {"butfor_epic": str(FORMAT)}) for name, each in _COLUMNS.items()}


class EpicAr(Tables):
    """Its tables are ``pairs`` and ``events``."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, NAME, FORMAT, SCHEMAS, SPLITS)

    @property
    def notes(self) -> tuple[str, ...]:
        seen: int = self.counts["videos_seen_by_every_oracle"]
        return (f"{seen:,} videos were left out, since every oracle was trained on them",) * (
            seen > 0
        )

    def __str__(self) -> str:
        counts = self.counts
        sizes = ", ".join(f"{counts[name]:,} {name}" for name in SPLITS)
        return (
            f"Pairs from {counts['videos']:,} videos are in {self.folder}: {sizes}.\n"
            f"Of {counts['targets']:,} targets, the oracle missed {counts['unforeseen']:,}, and "
            f"foresaw {counts['no_trigger']:,} whichever event was masked."
        )
