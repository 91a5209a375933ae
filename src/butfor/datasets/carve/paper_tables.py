"""Measured scores, laid out as the paper's Tables 1 and 2 and beside its figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from butfor.core.answers import SCHEMA, Displays
from butfor.core.scores import Tally, text_table
from butfor.rankers.metrics import METRICS
from butfor.rankers.rules import RULES

HELD_OUT = ("validation", "test")
TABLE_1 = {  # the paper's accuracy at each size, on validation and then on test
    "random": "0.60 0.60 0.60 0.60 0.60 0.60",
    "first-collision": "8.72 8.72 8.72 9.30 9.30 9.30",
    "first-meeting": "",
    "contact-walk": "",
    "node": "18.92 25.66 32.36 18.08 27.65 32.62",
    "lstm": "29.29 31.22 38.03 27.17 33.62 38.42",
    "bilstm": "28.21 32.06 38.02 27.42 34.15 37.90",
    "transformer": "24.36 31.73 41.28 23.29 34.24 41.75",
    "cern": "32.05 37.90 44.38 30.90 40.50 43.86",
    "ripple": "",
}
ABLATIONS: dict[str, tuple[str, dict[str, Any], float]] = {  # title, settings, the paper's accuracy
    "temporal-only": ("only temporal relations", {"without": ["semantic"]}, 27.46),
    "semantic-only": ("only semantic relations", {"without": ["temporal"]}, 40.27),
    "2-layers": ("2 layers", {"layers": 2}, 42.90),
    "no-message-skip": ("no message skips", {"without": ["message-skip"]}, 42.05),
    "no-layer-skip": ("no layer skips", {"without": ["layer-skip"]}, 41.93),
    "no-skips": ("no skips", {"without": ["message-skip", "layer-skip"]}, 41.20),
    "no-penalty": ("no distance penalty", {"without": ["penalty"]}, 40.41),
}
PIXEL_ROWS = {
    "pixels-frozen": ("frozen backbone, with timestamps", 23.26),
    "pixels-finetuned": ("fine-tuned backbone, no timestamps", 5.89),
}
FULL_MODEL = 44.38


@dataclass(frozen=True)
class Reproduction(Displays):
    folder: Path
    scores: Mapping[tuple[str, str], Tally]
    """By run and split. A rule's name ends in its labels."""
    sizes: Mapping[str, int]
    """The videos in each subset."""
    settings: Mapping[str, Any]
    """The preset, and what was changed in it."""

    @property
    def notes(self) -> tuple[str, ...]:
        saved = f"these tables are in {self.folder / 'tables.md'}, beside each run's checkpoint"
        pixels = ("pixels-frozen", "test") in self.scores
        return (saved,) if pixels else (saved, "Table 2's rows of pixels need --backbone")

    def to_dict(self) -> dict[str, Any]:
        runs: dict[str, dict[str, Any]] = {}
        for (name, split), tally in self.scores.items():
            runs.setdefault(name, {})[split] = {
                "metrics": tally.metrics,
                "intervals": tally.intervals(),
            }
        return {
            "schema": SCHEMA,
            "out": str(self.folder),
            "settings": self.settings,
            "sizes": self.sizes,
            "runs": runs,
        }

    def __str__(self) -> str:
        ablations = {
            f"cern-{name}": (title, paper) for name, (title, _, paper) in ABLATIONS.items()
        }
        seeds = {
            name: (f"full, {name[5:].replace('-', ' ')}", None)
            for name, _ in self.scores
            if "-seed-" in name
        }
        sizes = [
            "model",
            *(f"{count:,} videos" for count in self.sizes.values()),
            "the paper's, at 1K, 5K, 10K",
        ]
        changes = [
            "CERN",
            "hit_at_1",
            "its change",
            "f1",
            "its change",
            "the paper's, on validation",
        ]
        tables = [
            *(
                (
                    f"Table 1: hit_at_1 on {split}, by the size of the dataset",
                    sizes,
                    self._sizes(split),
                )
                for split in HELD_OUT
            ),
            (
                "Table 2: CERN's parts, on test",
                changes,
                self._changes("cern-all", "full", seeds | ablations),
            ),
            (
                "Table 2: features of events, on test",
                changes,
                self._changes("pixels-objects", "objects", PIXEL_ROWS),
            ),
            (
                "All metrics: paper labels, on test",
                ["model", *METRICS],
                self._metrics("paper", "all"),
            ),
            (
                "All metrics: robust labels, on held-out layouts",
                ["model", *METRICS],
                self._metrics("robust", "robust"),
            ),
        ]
        settings = ", ".join(f"{name} {value}" for name, value in self.settings.items())
        parts = [f"Settings: {settings}. Scores are in percent, with 95% intervals over videos."]
        for title, header, rows in tables:
            if listed := list(rows):
                parts += [f"### {title}", text_table(header, listed)]
        return "\n\n".join(parts)

    def _of(self, model: str, labels: str, ending: str, split: str = "test") -> Tally | None:
        return self.scores.get(
            (f"{model}-{labels}" if model in RULES else f"{model}-{ending}", split)
        )

    def _sizes(self, split: str) -> Iterator[list[str]]:
        for model, paper in TABLE_1.items():
            tallies = [self._of(model, "paper", size, split) for size in self.sizes]
            if any(tallies):
                theirs = ", ".join(paper.split()[3 * HELD_OUT.index(split) :][:3])
                yield [
                    model,
                    *(tally.cell("hit_at_1") if tally else "" for tally in tallies),
                    theirs,
                ]

    def _changes(
        self, base: str, title: str, rows: Mapping[str, tuple[str, float | None]]
    ) -> Iterator[list[str]]:
        if not (full := self.scores.get((base, "test"))):
            return
        yield [title, full.cell("hit_at_1"), "", full.cell("f1"), "", f"{FULL_MODEL:.2f}"]
        for name, (title, paper) in rows.items():
            if tally := self.scores.get((name, "test")):
                cells = [
                    tally.cell(metric, less)
                    for metric in ("hit_at_1", "f1")
                    for less in (None, full)
                ]
                yield [title, *cells, f"{paper:.2f}" if paper else ""]

    def _metrics(self, labels: str, ending: str) -> Iterator[list[str]]:
        for model in TABLE_1:
            if tally := self._of(model, labels, ending):
                yield [model, *map(tally.cell, METRICS)]
