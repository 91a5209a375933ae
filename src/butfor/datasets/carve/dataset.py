"""A built dataset."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from numbers import Integral
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from butfor.causes.words import objects_listed
from butfor.core.errors import InputError, check_choice
from butfor.datasets.carve.build import PIXELS, SUBSETS, episode_of, film
from butfor.datasets.carve.tables import FORMAT, SCHEMAS, SPLITS, read_states
from butfor.datasets.manifest import Dataset
from butfor.physics.record import Record
from butfor.physics.replay import replay
from butfor.physics.scene import Scene
from butfor.physics.scene_file import parse_scene

SPLIT_COLUMNS = {"video": "split", "layout": "layout_split"}


class Carve(Dataset):
    notes: tuple[str, ...] = ()

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "carve", FORMAT)
        if (found := self._files("scenes").count_rows()) != sum(self.counts["videos"].values()):
            raise InputError(f"{folder}: holds {found:,} of its videos' scenes; files are missing")

    def table(
        self,
        name: str,
        *,
        split: str | None = None,
        by: str = "video",
        subset: str = "all",
        labels: str | None = None,
    ) -> pa.Table:
        """The rows of a table in order of video: of one ``split``, ``by`` video or by layout."""
        self.check(table=name, split=split, by=by, subset=subset, labels=labels)
        wanted = pc.field("video_id") < SUBSETS.get(subset, self.settings["videos"])
        if split:
            in_split = pc.field(SPLIT_COLUMNS[by]) == split
            wanted &= pc.field("video_id").isin(
                self._files("scenes").to_table(["video_id"], in_split)["video_id"]
            )
        if labels and "labels" in SCHEMAS[name].names:
            wanted &= pc.field("labels") == labels
        return self._files(name).to_table(filter=wanted).sort_by("video_id")

    def check(self, **chosen: str | None) -> None:
        options = {
            "table": SCHEMAS,
            "split": SPLITS,
            "by": SPLIT_COLUMNS,
            "subset": (*SUBSETS, "all"),
            "labels": self.settings["labels"],
        }
        for what, value in chosen.items():
            if value is not None:
                check_choice(what, value, options[what])

    def scene(self, video_id: int) -> Scene:
        """A video's scene, which ``butfor.why`` and the others take as their input."""
        if not isinstance(video_id, Integral):
            raise InputError(f"a video's id is a whole number, not {video_id!r}")
        rows = self._files("scenes").to_table(["scene"], pc.field("video_id") == video_id)
        if not len(rows):
            raise InputError(
                f"{self.folder}: has no video {video_id}; it was dropped, or never built"
            )
        return parse_scene(rows["scene"][0].as_py(), f"video {video_id}")

    def records(self, video_ids: Collection[int]) -> Iterator[tuple[int, Record]]:
        """The stored motion of some videos, without contacts, a shard at a time."""
        wanted = set(video_ids)
        for file in self._paths("states"):
            yield from read_states(file, wanted)

    def draw(
        self,
        video_id: int,
        out: str | os.PathLike[str],
        without: str | Iterable[str] = (),
        pixels: int = PIXELS,
    ) -> None:
        """Write a video, as it is or as it would have been without some objects."""
        scene = self.scene(video_id)
        episode = episode_of(scene)
        words = [without] if isinstance(without, str) else list(without)
        gone = dict.fromkeys(objects_listed(words, episode), 0)
        film(scene, replay(scene, episode.record, gone).record, Path(out), pixels)

    def _files(self, table: str) -> ds.Dataset:
        return ds.dataset(list(map(str, self._paths(table))), SCHEMAS[table], "parquet")

    def _paths(self, table: str) -> list[Path]:
        """Every table has a file for each one of the scenes', so that a lost one is noticed."""
        shards = sorted((self.folder / "scenes").glob("*/*.parquet"))
        files = [self.folder / table / shard.parent.name / shard.name for shard in shards]
        for file in files:
            if not file.is_file():
                raise InputError(f"{file}: is missing; repeat the build's command to make it again")
        return files

    def __str__(self) -> str:
        counts = self.counts
        lines = [
            f"{sum(counts['videos'].values()):,} videos and "
            f"{sum(counts['events'].values()):,} events are in {self.folder}; "
            f"{counts['dropped']:,} had no pair and were dropped."
        ]
        for name in self.settings["labels"]:
            pairs = counts[name]["pairs"]
            by_split = ", ".join(f"{count:,} {split}" for split, count in pairs.items())
            lines.append(f"{name} labels: {sum(pairs.values()):,} pairs ({by_split}).")
        return "\n".join([*lines, f"The card is {self.folder / 'README.md'}."])
