"""Building the dataset, as a job for the shard runner."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from butfor.causes.episode import Episode
from butfor.causes.graph import EventGraph
from butfor.causes.timeline import Cast
from butfor.core.arrays import Floats
from butfor.datasets.carve import labels
from butfor.datasets.carve.card import write_card
from butfor.datasets.carve.layouts import Layout
from butfor.datasets.carve.scenes import random_scene
from butfor.datasets.carve.tables import FORMAT, SPLITS, Row, write_rows, write_states
from butfor.jobs.folders import started_with
from butfor.jobs.shards import Counts, Job, sizes_of
from butfor.physics.engine import simulate
from butfor.physics.record import Record
from butfor.physics.scene import Scene
from butfor.physics.scene_file import parse_scene

SHARD, LEAST_SHARD = 50, 4  # videos
FEWEST_SHARDS = 16  # where they are slow, so that a small build too has work for every core
PIXELS = 256
FRAME_RATE = 30
QUALITY = 20  # x264's CRF
SUBSETS = {"1k": 1_000, "5k": 5_000}
_FIFTHS = ("train", "validation", "train", "test", "train")
GENERATOR = 1  # raised by any change that gives a seed other scenes or labels


@dataclass(frozen=True)
class CarveBuild(Job):
    videos: int
    seed: int
    layouts: dict[str, Layout]
    label_sets: tuple[str, ...]
    video: bool
    full_rerun: bool
    shard: int = SHARD

    def sharded_for(self, out: Path) -> CarveBuild:
        """A folder keeps the size of shard that it was started with."""
        slow = self.video or "robust" in self.label_sets
        size = min(max(self.videos // FEWEST_SHARDS, LEAST_SHARD), SHARD) if slow else SHARD
        started = started_with(out)
        resumed = started.get("videos") == self.videos
        return replace(self, shard=started.get("shard", SHARD) if resumed else size)

    @property
    def settings(self) -> dict[str, Any]:
        described = json.dumps(
            [(name, layout.model_dump()) for name, layout in self.layouts.items()]
        )
        return {
            "dataset": "carve",
            "format": FORMAT,
            "generator": GENERATOR,
            "pymunk": version("pymunk"),
            "videos": self.videos,
            "seed": self.seed,
            "labels": list(self.label_sets),
            "video": self.video,
            "full_rerun": self.full_rerun,
            "layouts": list(self.layouts),
            "layouts_sha256": hashlib.sha256(described.encode()).hexdigest(),
        } | ({} if self.shard == SHARD else {"shard": self.shard})

    @property
    def sizes(self) -> list[int]:
        return sizes_of(self.videos, self.shard)

    def scene_row(self, id: int) -> Row:
        place = place_of(id, list(self.layouts))
        name = place["layout"]
        content = random_scene(name, self.layouts[name], f"{self.seed} {id}")
        looks = [entry["name"].split() for entry in content["objects"]]
        return {
            "video_id": id,
            **place,
            "subset": next((subset for subset, size in SUBSETS.items() if id < size), "all"),
            "video": f"videos/{id // 1000:03}/{id:06}.mp4" if self.video else None,
            "objects": [
                {"name": " ".join(look), "size": look[0], "colour": look[1], "shape": look[2]}
                for look in looks
            ],
            "scene": json.dumps(content),
        }

    def run(self, shard: int, folder: Path) -> Counts:
        counts = Counts()
        rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
        states: dict[str, dict[int, Floats]] = {split: {} for split in SPLITS}
        for id in range(shard * self.shard, min((shard + 1) * self.shard, self.videos)):
            row = self.scene_row(id)
            scene = parse_scene(row["scene"])
            episode = episode_of(scene)
            tables = self.label(id, scene, episode)
            if not tables["pairs"]:
                counts["dropped"] += 1
                continue
            for table, more in ({"scenes": [row]} | tables).items():
                rows[table, row["split"]] += more
            states[row["split"]][id] = episode.record.states
            counts.update(_tally(row, tables))
            if self.video:
                film(scene, episode.record, folder / row["video"])
        for (table, split), content in rows.items():
            write_rows(folder / table / split / f"{shard:05}.parquet", table, content)
        for split, videos in states.items():
            write_states(folder / "states" / split / f"{shard:05}.parquet", videos)
        return counts

    def label(self, id: int, scene: Scene, episode: Episode) -> dict[str, list[Row]]:
        """One video's rows of the tables of events, causes and pairs."""
        bodies: dict[str | None, int] = {
            thing.name: body for body, thing in enumerate(scene.things)
        }
        graph = EventGraph(episode.timeline, [thing.name for thing in scene.things])
        found = {}
        recurrence: dict[int, float] = {}
        if "paper" in self.label_sets:
            counterfactual = labels.by_full_rerun if self.full_rerun else labels.by_replay
            found["paper"] = list(labels.paper_labels(scene, episode, graph, counterfactual))
        if "robust" in self.label_sets:
            recurrence, found["robust"] = labels.robust_labels(
                scene, episode, graph, self.seed << 32 | id
            )
        causes = []
        pairs: dict[tuple[str, int, int], Row] = {}
        for name, labelled in found.items():
            for label in sorted(labelled, key=lambda label: label.target):
                key = {"video_id": id, "labels": name}
                causes.append(key | label._asdict())
                if label.trigger is not None:
                    fresh = key | {
                        "target": label.target,
                        "trigger": label.trigger,
                        "causes": [],
                        "necessity": 0.0,
                    }
                    pair = pairs.setdefault((name, label.target, label.trigger), fresh)
                    pair["causes"].append(label.cause)
                    pair["necessity"] = max(pair["necessity"], label.necessity)
        events = [
            {
                "video_id": id,
                "event_id": event.id,
                "start": event.start,
                "end": event.end,
                "kind": event.kind,
                "main": event.main,
                "partner": event.partner,
                "main_id": bodies[event.main],
                "partner_id": bodies.get(event.partner),
                "x": event.at[0],
                "y": event.at[1],
                "text": event.text,
                "previous": graph.previous[event.id],
                "recurrence": recurrence.get(event.id),
            }
            for event in episode.timeline
        ]
        return {"events": events, "causes": causes, "pairs": [pairs[key] for key in sorted(pairs)]}

    def finish(self, counts: Counts, folder: Path) -> None:
        write_card(folder, self.settings, counts)


def place_of(id: int, layouts: list[str]) -> dict[str, str]:
    """Layouts take turns, and each one's videos go round the splits."""
    turn, index = divmod(id, len(layouts))
    return {
        "layout": layouts[index],
        "split": _FIFTHS[(index + turn) % 5],
        "layout_split": _FIFTHS[index % 5],
    }


def episode_of(scene: Scene) -> Episode:
    return Episode(
        Cast(scene.things, scene.fixed, scene.zones, scene.rate), simulate(scene), scene.duration
    )


def film(scene: Scene, record: Record, path: Path, pixels: int = PIXELS) -> None:
    # Loaded here, so that a build without video starts no image library.
    from butfor.files.video import write_video
    from butfor.physics.drawing import draw

    write_video(path, draw(scene, record, FRAME_RATE, pixels), FRAME_RATE, QUALITY)


def _tally(scene: Row, tables: dict[str, list[Row]]) -> list[str]:
    """One key for each thing that the card counts."""
    split = scene["split"]
    keys = [f"videos/{split}", *["objects"] * len(scene["objects"])]
    keys += [f"events/{event['kind']}" for event in tables["events"]]
    keys += ["notable" for event in tables["events"] if event["recurrence"] is not None]
    keys += [
        "recurring" for event in tables["events"] if (event["recurrence"] or 0) >= labels.RECURS
    ]
    keys += [
        f"{name}/targets"
        for name, _ in {(pair["labels"], pair["target"]) for pair in tables["pairs"]}
    ]
    for cause in tables["causes"]:
        keys += [
            f"{cause['labels']}/{what}"
            for what in ("causes", "untouching")[: 2 - cause["touching"]]
        ]
    for pair in tables["pairs"]:
        keys += [
            f"{pair['labels']}/{what}"
            for what in (
                f"pairs/{split}",
                f"target_at/{pair['target']}",
                f"trigger_at/{pair['trigger']}",
            )
        ]
    return keys
