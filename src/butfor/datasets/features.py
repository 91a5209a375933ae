"""Videos' features on disk: a folder that butfor built, or NExT-QA's published HDF5 file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from butfor.core.errors import BadVideoError, InputError
from butfor.core.extras import optional_imports
from butfor.datasets.manifest import MANIFEST, Dataset, write_manifest
from butfor.files.paths import open_input
from butfor.files.video_folders import listing_of, stems_of
from butfor.jobs.shards import Counts, Job, sizes_of
from butfor.videoqa.quizzes import Footage, Streams

if TYPE_CHECKING:
    from butfor.vision.streams import Extractor

FORMAT = 1
BACKBONE = "microsoft/resnet-50"
SHARD = 16  # videos
WORTH = 4  # shards, which take about as long as a worker's loading of the backbones
STREAMS = ("appearance", "motion")
SCHEMA = pa.schema(
    {"video": pa.string(), "problem": pa.string()}
    | dict.fromkeys(STREAMS, pa.list_(pa.list_(pa.float16()))),
    {"butfor_features": str(FORMAT)},
)


@cache  # a worker keeps its backbones from one shard to the next
def extractor(appearance: str, motion: str, pixels: int | None, device: str | None) -> Extractor:
    with optional_imports("language"):
        from butfor.vision.streams import Extractor
    return Extractor(appearance, motion, pixels, device)


@dataclass(frozen=True)
class FeaturesBuild(Job):
    videos: Sequence[Path]
    appearance: str
    motion: str
    pixels: int | None
    device: str | None

    @property
    def extractor(self) -> Extractor:
        return extractor(self.appearance, self.motion, self.pixels, self.device)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            "dataset": "features",
            "format": FORMAT,
            "appearance": self.appearance,
            "motion": self.motion,
            "pixels": self.pixels,
            "segments": self.extractor.segments,
            "widths": [backbone.width for backbone in self.extractor.backbones],
            "revisions": self.extractor.revisions,
            "videos_sha256": listing_of([path.name for path in self.videos], self.videos),
        }

    @property
    def sizes(self) -> list[int]:
        return sizes_of(len(self.videos), SHARD)

    def run(self, shard: int, folder: Path) -> Counts:
        rows: list[dict[str, Any]] = []
        for path in self.videos[shard * SHARD : (shard + 1) * SHARD]:
            try:
                row: dict[str, Any] = dict(
                    zip(STREAMS, map(list, self.extractor(path)), strict=True)
                )
            except BadVideoError as error:
                row = {"problem": str(error).removeprefix(f"{path}: ")}
            rows.append(row | {"video": path.stem})
        (folder / "features").mkdir()
        table = pa.Table.from_pylist(rows, SCHEMA)
        pq.write_table(table, folder / "features" / f"{shard:05}.parquet", use_dictionary=False)
        return Counts("broken" if "problem" in row else "videos" for row in rows)

    def finish(self, counts: Counts, folder: Path) -> None:
        summed = {"videos": counts["videos"], "broken": counts["broken"], "shards": len(self.sizes)}
        write_manifest(folder, self.settings, summed)


class Features(Dataset):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "features", FORMAT)

    def table(self, videos: Collection[str] | None = None) -> pa.Table:
        """A row for each video, or for each of ``videos``. A broken one has only its
        ``problem``."""
        return self.read_parts(
            "features", SCHEMA, None if videos is None else pc.field("video").isin(list(videos))
        )

    def footage(self, videos: Collection[str]) -> Footage:
        stems = {stem: name for name in videos for stem in stems_of(name)}
        table = self.table(stems).filter(pc.field("problem").is_null())
        try:
            streams = [
                pc.list_flatten(table[name], recursive=True)
                .to_numpy()
                .reshape(len(table), self.settings["segments"], width)
                for name, width in zip(STREAMS, self.settings["widths"], strict=True)
            ]
        except ValueError:
            raise InputError(f"{self.folder}: its features do not fit its {MANIFEST}") from None
        names = [stems[str(stem)] for stem in table["video"].to_pylist()]
        source = {key: self.settings[key] for key in (*STREAMS, "pixels", "widths")}
        return Footage({}, dict(zip(names, zip(*streams, strict=True), strict=True)), source)

    @property
    def notes(self) -> tuple[str, ...]:
        if not (count := self.counts["broken"]):
            return ()
        first = self.read_parts(
            "features", SCHEMA, pc.field("problem").is_valid(), ["video", "problem"]
        ).to_pylist()[0]
        return (f"{count:,} videos were skipped, such as {first['video']}: {first['problem']}",)

    def __str__(self) -> str:
        return f"The features of {self.counts['videos']:,} videos are in {self.folder}."


def read_features(path: Path, videos: Collection[str]) -> Footage:
    """Of those ``videos`` that it has."""
    return Features(path).footage(videos) if path.is_dir() else _published(path, videos)


def _published(path: Path, videos: Collection[str]) -> Footage:
    """``feat`` is (videos, segments, width), whose first half is appearance; ``ids`` names them."""
    with optional_imports("language"):
        import h5py
    found: dict[str, Streams] = {}
    try:
        with open_input(path) as file, h5py.File(file) as held:
            ids, features = held["ids"], held["feat"]
            count, _, width = features.shape
            if width % 2 or ids.shape != (count,) or features.external or ids.external:
                raise ValueError(path)
            for row, id in enumerate(ids[:].tolist()):
                if (name := id.decode() if isinstance(id, bytes) else f"{id:.0f}") in videos:
                    both = features[row].astype(np.float32)
                    if np.isfinite(both).all():
                        found[name] = both[:, : width // 2], both[:, width // 2 :]
    except InputError:
        raise
    except (OSError, KeyError, ValueError, AttributeError):
        raise InputError(
            f"{path}: is neither a folder from `butfor build features` nor an HDF5 file with ids "
            "and feat, as NExT-QA's app_mot_val.h5 is"
        ) from None
    return Footage({}, found, {"published": True, "widths": [width // 2] * 2})
