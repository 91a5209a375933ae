"""Building the questions, as a job for the shard runner."""

from __future__ import annotations

import csv
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from butfor.cake.distractors import OPTIONS, Answers, Dealer
from butfor.cake.filters import REASONS
from butfor.cake.kinds import KINDS
from butfor.cake.replies import Writer
from butfor.cake.settings import Recipe
from butfor.core.errors import InputError
from butfor.datasets.cake.card import card
from butfor.datasets.cake.dataset import FORMAT, SCHEMAS, SPLITS, split_of
from butfor.datasets.manifest import write_manifest, write_table
from butfor.files.captions import Caption
from butfor.files.tables import as_text
from butfor.files.video_folders import VideoFolder
from butfor.jobs.folders import STATE
from butfor.jobs.shards import Counts, Job, sizes_of

SHARD = 256  # captions
PARTS = Path(STATE) / "replies"
GENERATOR = 1  # raised by any change to the prompts, the grammar or the filters
NEXTQA = ["video", "frame_count", "width", "height", "question", "answer", "qid", "type"]
Row = dict[str, Any]


@dataclass(frozen=True)
class CakeBuild(Job):
    captions: Sequence[Caption]
    first_id: int
    recipe: Recipe
    device: str | None
    concurrency: int
    out: Path

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.recipe, self.device, self.concurrency)

    @cached_property
    def videos(self) -> VideoFolder | None:
        if (folder := self.recipe.videos) is None:
            return None
        found = VideoFolder(Path(folder))
        if not any(found.find(caption.video) for caption in self.captions):
            raise InputError(
                f"{folder}: holds no video named as a caption's, such as "
                f"{self.captions[0].video}.mp4"
            )
        return found

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            "dataset": "cake",
            "format": FORMAT,
            "generator": GENERATOR,
            **self.recipe.model_dump(),
            **self.writer.model.backend.identity,
            "skip": self.first_id,
            "captions": len(self.captions),
            "captions_sha256": hashlib.sha256(json.dumps(self.captions).encode()).hexdigest(),
        }

    @cached_property
    def _one_video(self) -> bool:
        return len({caption.video for caption in self.captions}) == 1

    @property
    def sizes(self) -> list[int]:
        return sizes_of(len(self.captions), SHARD)

    def run(self, shard: int, folder: Path) -> Counts:
        first = shard * SHARD
        found = self.writer.rows(
            self.captions[first : first + SHARD], self.first_id + first, self.videos
        )
        (folder / PARTS).mkdir(parents=True)
        write_table(
            folder / PARTS / f"{shard:05}.parquet",
            SCHEMAS["replies"],
            [
                vars(row) | {"split": split_of(row.caption if self._one_video else row.video)}
                for row in found
            ],
        )
        return Counts(unseen=len({row.caption_id for row in found if self.videos and not row.seen}))

    def finish(self, counts: Counts, folder: Path) -> None:
        parts = (self.out / PARTS / f"{shard:05}.parquet" for shard in range(len(self.sizes)))
        rows = [row for part in parts for row in pq.read_table(part).to_pylist()]
        chance = np.random.default_rng(self.recipe.seed)
        choices: dict[int, Row] = defaultdict(dict)
        for kind in self.recipe.kinds:
            for column, names in (
                ("reply", ("options", "answer")),
                ("reason", ("reasons", "reason")),
            ):
                ours = [
                    row
                    for row in rows
                    if row["kind"] == kind and row[column] and not row["dropped"]
                ]
                for row, choice in self._deal(ours, column, chance):
                    choices[id(row)] |= dict(zip(names, choice, strict=True))
        kept = [row for row in rows if not row["dropped"]]
        questions = [row | {"qid": qid} | choices[id(row)] for qid, row in enumerate(kept)]
        write_table(folder / "replies.parquet", SCHEMAS["replies"], rows)
        write_table(folder / "questions.parquet", SCHEMAS["questions"], questions)
        _write_nextqa(folder / "nextqa.csv", questions)
        dropped = Counts(row["dropped"] for row in rows)
        summed = {
            "captions": len(self.captions),
            "captions_without_video": counts["unseen"],
            "replies": len(rows),
            "questions": len(questions),
            "dropped": {reason: dropped[reason] for reason in REASONS},
        }
        (folder / "README.md").write_text(card(self.settings, rows, questions), "utf-8")
        write_manifest(folder, self.settings, summed)

    def _deal(
        self, rows: list[Row], column: str, chance: np.random.Generator
    ) -> Iterator[tuple[Row, tuple[list[str], int]]]:
        """Each row with its options and the right one's index. A row with none is dropped."""
        if not rows:
            return
        texts, writer = [row[column] for row in rows], self.writer
        meanings = writer.encoder.embed(texts)
        features = meanings if writer.clusterer is writer.encoder else writer.clusterer.embed(texts)
        # Captions that say the same have the same right answers.
        _, events = np.unique([row["event"].casefold() for row in rows], return_inverse=True)
        dealer = Dealer(
            Answers(texts, [row["question"] for row in rows], events, meanings, features), chance
        )
        # Within a split, or the training questions would give the held-out answers away.
        splits = np.array([row["split"] for row in rows])
        options = {
            at: hand
            for split in SPLITS
            for at, hand in dealer.deal(np.flatnonzero(splits == split)).items()
        }
        for at, row in enumerate(rows):
            if at in options:
                yield row, ([texts[other] for other in options[at]], options[at].index(at))
            else:
                row["dropped"] = "no-distractors"


def _write_nextqa(path: Path, questions: list[Row]) -> None:
    """The videos' sizes are not known, so they are 0."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*NEXTQA, *(f"a{at}" for at in range(OPTIONS))])
        for row in questions:
            video, question, *options = map(
                as_text, (row["video"], row["question"].rstrip("?"), *row["options"])
            )
            writer.writerow(
                [
                    video,
                    0,
                    0,
                    0,
                    question,
                    row["answer"],
                    row["qid"],
                    KINDS[row["kind"]].nextqa if row["kind"] in KINDS else "DO",
                    *options,
                ]
            )
