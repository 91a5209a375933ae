"""The dataset's videos as cases for rankers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from butfor.core.errors import InputError
from butfor.core.events import Event
from butfor.datasets.carve.dataset import Carve
from butfor.datasets.carve.scenes import THINGS, WORLD
from butfor.rankers.cases import Case
from butfor.rankers.features import object_features

_EVENT = ("event_id", "start", "end", "kind", "main", "partner", "x", "y")


def read_cases(
    carve: Carve,
    split: str,
    labels: str,
    by: str = "video",
    subset: str = "all",
    features: bool = True,
) -> list[Case]:
    """The videos of a split that have a pair. A target is an event with at least one trigger."""

    def by_video(table: str, *columns: str) -> Iterator[tuple[int, list[tuple[Any, ...]]]]:
        rows = carve.table(table, split=split, by=by, subset=subset, labels=labels)
        values = zip(*(_listed(rows[column]) for column in ("video_id", *columns)), strict=True)
        for id, group in groupby(values, itemgetter(0)):
            yield id, [row[1:] for row in group]

    pairs = {id: np.array(rows) - 1 for id, rows in by_video("pairs", "target", "trigger")}
    if not pairs:
        raise InputError(
            f"{carve.folder}: its {split} split by {by} has no {labels} pair; build more videos"
            + (", of five layouts or more" if by == "layout" else "")
        )
    scenes = {id: rows[0] for id, rows in by_video("scenes", "objects", "video")}
    cases = {}
    for id, rows in by_video("events", *_EVENT):
        if id in pairs:
            # The table does not say when two things part.
            events = tuple(Event(*row[:6], row[6:], row[2]) for row in rows)  # type: ignore
            targets, asked = np.unique(pairs[id][:, 0], return_inverse=True)
            truth = np.zeros((len(targets), len(events)), bool)
            truth[asked, pairs[id][:, 1]] = True
            looks, video = scenes[id]
            objects = tuple(look["name"] for look in looks)
            none = np.zeros((len(events), 0), np.float32)
            cases[id] = Case(
                id, events, objects, targets, truth, none, video and carve.folder / video
            )
    for id, record in carve.records(cases) if features else ():
        things = [THINGS[name] for name in cases[id].objects]
        cases[id] = replace(
            cases[id], features=object_features(cases[id].events, things, record, WORLD)
        )
    return list(cases.values())


def _listed(column: pa.ChunkedArray[Any]) -> list[Any]:
    return column.to_pylist() if pa.types.is_list(column.type) else column.to_numpy().tolist()
