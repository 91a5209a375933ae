"""A built set of questions."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from butfor.datasets.manifest import Tables

FORMAT = 1
SPLITS = ("train", "validation")
HELD_OUT = 10  # one video in this many
_TEXT, _ID, _TIME = pa.string(), pa.int32(), pa.float64()
_SOURCE: dict[str, Any] = {
    "caption_id": _ID,
    "video": _TEXT,
    "start": _TIME,
    "end": _TIME,
    "caption": _TEXT,
    "split": _TEXT,
    "kind": _TEXT,
    "question": _TEXT,
}
_COLUMNS: dict[str, dict[str, Any]] = {
    "questions": {
        "qid": _ID,
        **_SOURCE,
        "options": pa.list_(_TEXT),
        "answer": _ID,
        "reasons": pa.list_(_TEXT),
        "reason": _ID,
    },
    "replies": {
        **_SOURCE,
        "event": _TEXT,
        "reply": _TEXT,
        "reason": _TEXT,
        "seen": pa.bool_(),
        "dropped": _TEXT,
    },
}
SCHEMAS = {
    name: pa.schema(columns, {"butfor_cake": str(FORMAT)}) for name, columns in _COLUMNS.items()
}


_ADVICE = {  # for when a reason drops more than is kept
    "empty": "many replies are empty; a model that reasons first needs a higher --max-tokens",
    "unfinished": "many replies are cut off; raise --max-tokens, or give --shots",
    "ungrammatical": (
        "many captions are no plain English clause; --no-filters asks about them anyway"
    ),
    "unsure": (
        "the model is unsure of most replies; --min-probability 0 keeps them, and more are wrong"
    ),
    "no-distractors": (
        "distractors are other captions' answers, so questions need more captions, on more topics"
    ),
}


def split_of(video: str) -> str:
    """By the name alone, so that a video is on the same side in every set."""
    return SPLITS[hashlib.sha256(video.encode()).digest()[0] % HELD_OUT == 0]


class Cake(Tables):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "cake", FORMAT, SCHEMAS, SPLITS)

    def table(self, name: str = "questions", *, split: str | None = None) -> pa.Table:
        """``questions``, or ``replies``, which has the dropped ones too."""
        return super().table(name, split=split)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if unseen := self.counts["captions_without_video"]:
            notes.append(
                f"{unseen:,} captions have no video that can be read, so no picture checked them"
            )
        for reason, advice in _ADVICE.items():
            if self.counts["dropped"].get(reason, 0) > self.counts["questions"]:
                notes.append(advice)
        return tuple(notes)

    def __str__(self) -> str:
        counts = self.counts
        dropped = ", ".join(
            f"{count:,} {reason}" for reason, count in counts["dropped"].items() if count
        )
        return (
            f"{counts['questions']:,} questions from {counts['captions']:,} captions are in "
            f"{self.folder}.\n"
            f"Of {counts['replies']:,} replies, these were dropped: {dropped or 'none'}.\n"
            f"The summary is {self.folder / 'README.md'}."
        )
