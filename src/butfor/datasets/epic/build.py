"""Building EpicKitchen-AR, as a job for the shard runner."""

from __future__ import annotations

import hashlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from butfor.core.errors import InputError
from butfor.datasets.epic.dataset import FORMAT, NAME, SCHEMAS, SPLITS
from butfor.datasets.epic.labels import NONE, UNFORESEEN, triggers_of
from butfor.datasets.epic.oracles import Named, Seer, seer_of
from butfor.datasets.epic.sequences import PAST, Sequences
from butfor.datasets.manifest import write_manifest, write_table
from butfor.jobs.folders import STATE
from butfor.jobs.shards import Counts, Job, sizes_of

SHARD = 64  # videos
PARTS = Path(STATE) / "pairs"
GENERATOR = 1  # raised by any change that gives an oracle other labels
SHARES = (0.7, 0.8)  # of the videos, up to which they are for training, and for validation
PRESETS = {"default": None, "paper": {"train": 900, "validation": 100, "test": 259}}


def draw_of(video: str, purpose: object) -> float:
    """From 0 to 1, by the name alone."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {video}".encode()).digest()[:6]) / 2**48


@dataclass(frozen=True)
class EpicBuild(Job):
    sequences: Sequences
    oracles: Mapping[str, Any]
    """What decides the ``seers``."""
    named: Sequence[Named]
    train: Callable[[], None] | None
    """Makes the ``named`` oracles, if they are the build's own."""
    device: str | None
    preset: str
    seed: int
    out: Path

    @cached_property
    def seers(self) -> Sequence[Seer]:
        return [seer_of(each, self.sequences, self.device) for each in self.named]

    def prepare(self) -> None:
        if self.train:
            self.train()

    @property
    def settings(self) -> dict[str, Any]:
        visual = self.sequences.visual
        return {
            "dataset": NAME,
            "format": FORMAT,
            "generator": GENERATOR,
            "preset": self.preset,
            "seed": self.seed,
            "visual": 0 if visual is None else visual.shape[1],
            "events_sha256": self.sequences.digest,
            "oracles": self.oracles,
        }

    @property
    def sizes(self) -> list[int]:
        return sizes_of(len(self.sequences.videos), SHARD)

    def run(self, shard: int, folder: Path) -> Counts:
        sequences, counts, pairs = self.sequences, Counts(), []
        left = list(sequences.videos)[shard * SHARD : (shard + 1) * SHARD]
        for number, seer in enumerate(self.seers):
            ours = [video for video in left if video not in seer.trained_on]
            left = [video for video in left if video in seer.trained_on]
            targets = np.array([at for v in ours for at in sequences.videos[v][PAST:]], int)
            places = triggers_of(seer.oracle, sequences, targets)
            counts.update(
                targets=len(targets),
                unforeseen=int((places == UNFORESEEN).sum()),
                no_trigger=int((places == NONE).sum()),
            )
            for target, place in zip(targets.tolist(), places.tolist(), strict=True):
                if place >= 0:
                    video, id = sequences.events[target].video, int(sequences.places[target]) + 1
                    pair = {"video": video, "target": id, "trigger": id - PAST + place}
                    pairs.append(pair | {"oracle": number})
        (folder / PARTS).mkdir(parents=True)
        write_table(folder / PARTS / f"{shard:05}.parquet", SCHEMAS["pairs"], pairs)
        counts.update(videos_seen_by_every_oracle=len(left))
        return counts

    def finish(self, counts: Counts, folder: Path) -> None:
        parts = (self.out / PARTS / f"{shard:05}.parquet" for shard in range(len(self.sizes)))
        splits: dict[str, list[dict[str, Any]]] = {name: [] for name in SPLITS}
        for pair in (row for part in parts for row in pq.read_table(part).to_pylist()):
            name = SPLITS[np.searchsorted(SHARES, draw_of(pair["video"], self.seed))]
            splits[name].append(pair | {"split": name})
        if not any(splits.values()):
            raise InputError(
                f"there is no pair: a target needs {PAST} events before it, in a video that some "
                "oracle was not trained on"
            )
        for name, size in (PRESETS[self.preset] or {}).items():
            if len(splits[name]) < size:
                raise InputError(
                    f"the {self.preset} preset needs {size} {name} pairs, but there are only "
                    f"{len(splits[name])}"
                )
            splits[name] = random.Random(self.seed).sample(splits[name], size)
        pairs = [pair for split in splits.values() for pair in split]
        pairs.sort(key=lambda pair: (pair["video"], pair["target"]))
        write_table(
            folder / "pairs.parquet", SCHEMAS["pairs"], [p | {"id": n} for n, p in enumerate(pairs)]
        )
        sequences, videos = self.sequences, {pair["video"] for pair in pairs}
        kept = [at for at, event in enumerate(sequences.events) if event.video in videos]
        events = [
            sequences.events[at]._asdict()
            | {"narration_id": sequences.events[at].id, "id": int(sequences.places[at]) + 1}
            | {"visual": None if sequences.visual is None else sequences.visual[at]}
            for at in kept
        ]
        write_table(folder / "events.parquet", SCHEMAS["events"], events)
        summed = {"videos": len(videos), **counts} | {n: len(s) for n, s in splits.items()}
        write_manifest(folder, self.settings, summed)
