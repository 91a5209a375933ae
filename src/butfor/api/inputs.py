"""Any input, read once and ready for questions."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from butfor.causes.contacts import Oddity
from butfor.causes.episode import OVERRUN, Ensemble, Episode
from butfor.causes.jitter import Jittered
from butfor.causes.observation import observe
from butfor.causes.timeline import Cast
from butfor.core.answers import SeenObject
from butfor.core.colours import colour_name
from butfor.core.errors import CannotTellError, InputError
from butfor.core.events import Event
from butfor.core.things import Patch, Zone
from butfor.core.tracks import Tracks
from butfor.physics.engine import simulate
from butfor.physics.scene import Scene
from butfor.twin.twin import Twin

Source = str | os.PathLike[str] | Scene | Tracks
Zones = Mapping[str, Sequence[float]] | Iterable[Zone | str] | str | None
TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".mot")


class Clip:
    """A video, table of tracks or scene. Pass it to ``why`` and the others to read it only once."""

    episode: Episode | None = None
    """None when the input cannot be followed."""
    problem: str | None = None
    """Why it cannot be followed, or why no twin fits."""

    def __init__(self, source: Source, zones: Zones = None, fps: float | None = None) -> None:
        self.notes: list[str] = []
        self.tracks: Tracks | None = None
        self.ensemble: Ensemble | None = None
        self.method = "twin"
        self.video: Path | None = None
        if fps is not None and not 0 < fps < math.inf:
            raise InputError(f"fps must be above 0, not {fps}")
        try:
            self._read(source, _zones(zones), fps)
        except CannotTellError as error:
            self.problem = str(error)

    def _read(self, source: Source, zones: list[Zone], fps: float | None) -> None:
        # Each reader's libraries load only when it is needed: they are a large share of a short
        # run.
        path = None if isinstance(source, Scene | Tracks) else Path(source)
        kind = path.suffix.lower() if path else ""
        if fps and kind not in TABLES:
            raise InputError(
                "fps applies only to a table of tracks; other inputs carry their own times"
            )
        if isinstance(source, Scene):
            self._simulate(source, zones)
        elif isinstance(source, Tracks):
            self._observe(source, None, zones)
        elif kind == ".json":
            from butfor.physics.scene_file import read_scene

            self._simulate(read_scene(Path(source)), zones)
        elif kind in TABLES:
            from butfor.files.track_tables import read_tracks

            tracks, self.notes = read_tracks(Path(source), fps)
            self._observe(tracks, None, zones)
        else:
            from butfor.vision.watch import open_video, watch

            video = open_video(Path(source))
            self.video = video.path
            self._check(zones, video.size)
            self._observe(*watch(video), zones)

    def _check(self, zones: list[Zone], size: tuple[float, float]) -> None:
        for zone in zones:
            if not zone.overlap(Zone("", 0, 0, *size)):
                raise InputError(
                    f"zone {zone.name!r} is outside the frame, which is {size[0]:g} wide and "
                    f"{size[1]:g} high"
                )
            if zone.area < 1e-6 * size[0] * size[1] or (
                zone.right <= 1 >= zone.bottom and min(size) > 100
            ):
                raise InputError(
                    f"zone {zone.name!r} is a speck; give it in pixels, of a frame "
                    f"{size[0]:g} wide and {size[1]:g} high"
                )

    def _simulate(self, scene: Scene, zones: list[Zone]) -> None:
        self._check(zones, scene.size)
        zones = list({zone.name: zone for zone in (*scene.zones, *zones)}.values())
        record = simulate(scene, scene.duration + OVERRUN)
        self.method, self.ensemble = "scene", Jittered(scene)
        self.episode = Episode(
            Cast(scene.things, scene.fixed, zones, scene.rate), record, scene.duration
        )
        self.tracks = record.tracks(scene.things, scene.size).select(
            slice(round(scene.duration * scene.rate) + 1), list(range(len(scene.bodies)))
        )

    def _observe(self, tracks: Tracks, patches: list[Patch] | None, zones: list[Zone]) -> None:
        seen = observe(tracks, patches, zones)
        self.tracks = seen.tracks
        self.notes += seen.notes
        oddities = list(seen.oddities)
        try:
            twin = Twin(seen)
            self.ensemble = twin
            oddities += twin.oddities
        except CannotTellError as error:
            self.problem = str(error)
        cast = Cast(seen.stage.things, seen.fixed, zones, seen.rate)

        def event(oddity: Oddity) -> Event:
            time = float(np.interp(oddity.time, seen.clock, seen.record.times))
            return Event(
                0,
                time,
                time,
                oddity.kind,
                cast.name(oddity.body),
                None,
                (oddity.at.real, oddity.at.imag),
                time,
            )

        self.episode = Episode(
            cast,
            seen.record,
            float(seen.record.times[-1]),
            tuple(map(event, sorted(oddities, key=lambda o: o.time))),
        )

    @cached_property
    def objects(self) -> tuple[SeenObject, ...]:
        tracks, found = self.tracks, []
        for column, thing in enumerate(tracks.things if tracks else ()):
            assert tracks is not None
            ends = np.flatnonzero(~np.isnan(tracks.centres[:, column]))[[0, -1]]
            first, last = (
                (round(at.real, 2), round(at.imag, 2))
                for at in tracks.centres[ends, column].tolist()
            )
            colour = colour_name(thing.colour) if thing.colour else None
            since, until = tracks.times[ends].round(3).tolist()
            found.append(
                SeenObject(
                    thing.name,
                    thing.shape.noun,
                    colour,
                    round(thing.shape.reach, 2),
                    first,
                    last,
                    since,
                    until,
                )
            )
        return tuple(found)


def _zones(zones: Zones) -> list[Zone]:
    if isinstance(zones, Mapping):
        return [Zone.of(name, corners) for name, corners in zones.items()]
    listed = [
        Zone.parse(z) if isinstance(z, str) else z
        for z in ([zones] if isinstance(zones, str) else zones or ())
    ]
    names = [zone.name.casefold() for zone in listed]
    for zone in listed:
        if names.count(zone.name.casefold()) > 1:
            raise InputError(f"two zones are named {zone.name!r}")
    return listed
