"""Any input, read once and ready for questions."""

from __future__ import annotations

import math
import os
import re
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
from butfor.core.arrays import Image
from butfor.core.colours import colour_name
from butfor.core.errors import CannotTellError, InputError, NoObjectsError
from butfor.core.events import Event, Timeline
from butfor.core.things import Patch, Zone
from butfor.core.tracks import Tracks
from butfor.files.video_folders import SUFFIXES
from butfor.physics.engine import simulate
from butfor.physics.scene import Scene
from butfor.twin.twin import Twin

Source = str | os.PathLike[str] | Scene | Tracks
Zones = Mapping[str, Sequence[float]] | Iterable[Zone | str] | str | None
Columns = Mapping[str, str] | Iterable[str] | str | None
LOGS = (".json", ".jsonl", ".ndjson", ".srt", ".vtt", ".eaf")
TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".mot")


class Clip:
    """A video, table of tracks, scene or log. Pass it to ``why`` and the others to read it once."""

    episode: Episode | None = None
    """None when the input cannot be followed."""
    problem: str | None = None
    """Why it cannot be followed, or why no twin fits."""
    log: Timeline | None = None
    """The events of a log."""
    is_everyday = False
    """Whether it is a video with nothing to replay, and no zone says that it should have."""

    def __init__(
        self,
        source: Source,
        zones: Zones = None,
        fps: float | None = None,
        *,
        video: str | os.PathLike[str] | None = None,
        columns: Columns = None,
    ) -> None:
        """``video`` picks one from a log of several, by its id or its file. ``columns`` maps start,
        end, duration, text or video to a log's own headers."""
        self.notes: list[str] = []
        self.tracks: Tracks | None = None
        self.ensemble: Ensemble | None = None
        self.method = "twin"
        self.video: Path | None = None
        self.backdrop: Image | None = None
        self.name = "INPUT" if isinstance(source, Scene | Tracks) else Path(source).name
        if fps is not None and not 0 < fps < math.inf:
            raise InputError(f"fps must be above 0, not {fps}")
        listed, named = _zones(zones), _columns(columns)
        self.options = [
            *(
                f"--zone={z.name}={z.left:.10g},{z.top:.10g},{z.right:.10g},{z.bottom:.10g}"
                for z in listed
            ),
            *(f"--column={role}={header}" for role, header in named.items()),
            *([f"--fps={fps:.10g}"] if fps else []),
            *([f"--video={Path(video).name}"] if video else []),
        ]
        """How the command would be told to read it so."""
        try:
            self._read(source, listed, fps, os.fspath(video) if video else None, named)
        except CannotTellError as error:
            self.problem = str(error)
            self.is_everyday = isinstance(error, NoObjectsError) and not listed
        if self.log and listed:
            raise InputError(f"{source}: is an event log, which has no places for a zone")
        if video and self.log and Path(video).is_file():
            self.video = Path(video)
        elif video and Path(video).suffix.lower() in SUFFIXES:
            self.notes.append(
                f"there is no file {Path(video).name} here, so a report cannot show it"
            )
        if (video or columns) and not self.log:
            raise InputError("video and columns apply only to an event log")

    def _read(
        self,
        source: Source,
        zones: list[Zone],
        fps: float | None,
        video: str | None,
        columns: dict[str, str],
    ) -> None:
        # Each reader's libraries load only when it is needed: they are a large share of a short
        # run.
        path = None if isinstance(source, Scene | Tracks) else Path(source)
        kind = path.suffix.lower() if path else ""
        if fps and kind not in TABLES and (kind not in LOGS[:3] or _is_scene(Path(str(source)))):
            raise InputError("fps applies only to a table; other inputs carry their own times")
        if isinstance(source, Scene):
            self._simulate(source, zones)
        elif isinstance(source, Tracks):
            self._observe(source, None, zones)
        elif kind == ".json" and not columns and _is_scene(Path(source)):
            from butfor.physics.scene_file import read_scene

            self._simulate(read_scene(Path(source)), zones)
        elif kind in LOGS or (kind in TABLES and (columns or video)):
            from butfor.files.logs import read_log

            self.log = read_log(Path(source), video, fps, columns)
        elif kind in TABLES:
            self._table(Path(source), zones, fps)
        else:
            from butfor.vision.watch import open_video, watch

            opened = open_video(Path(source))
            self.video = opened.path
            self._check(zones, opened.size)
            tracks, picture = watch(opened)
            self.backdrop = picture.backdrop.image
            self._observe(tracks, picture, zones)

    def _table(self, path: Path, zones: list[Zone], fps: float | None) -> None:
        from butfor.files.tables import NoHeaderError
        from butfor.files.track_tables import read_tracks

        try:
            tracks, self.notes = read_tracks(path, fps)
        except NoHeaderError as as_tracks:
            from butfor.files.logs import read_log

            try:
                self.log = read_log(path, None, fps)
            except NoHeaderError:
                advice = (
                    "an event log needs start and text, which --column start=A --column text=B "
                    "can name"
                )
                raise InputError(f"{as_tracks}; {advice}") from None
        else:
            self._observe(tracks, None, zones)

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
        oddities, record = seen.oddities, seen.record
        try:
            twin = Twin(seen)
            self.ensemble = twin
            oddities, record = twin.oddities, twin.record
        except CannotTellError as error:
            self.problem = str(error)
        cast = Cast(seen.stage.things, seen.fixed, seen.zones, seen.rate)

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
            record,
            float(seen.record.times[-1]),
            tuple(map(event, sorted(oddities, key=lambda o: o.time))),
        )

    def story(self) -> Timeline:
        """A log's events, or an everyday video's captions, which are made when first asked for."""
        return self.log or self._captions

    @cached_property
    def _captions(self) -> Timeline:
        if not (self.is_everyday and self.video):
            return ()
        from butfor.api.logs import captioned

        try:
            found = captioned(self.video)
        except InputError as error:
            self.problem = f"{self.problem}. Its events could be judged from captions, but {error}"
            return ()
        self.notes += [
            f"nothing can be replayed: {self.problem}",
            "a small model captioned single frames, so the probabilities may be far too sure; "
            "`butfor events --out FILE.csv` lets you correct the captions",
        ]
        return found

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


def _is_scene(path: Path) -> bool:
    """Whatever is plainly no log counts, so that a faulty scene is told its fault."""
    from butfor.files.text import read_text

    text = read_text(path)
    keys = "text|sentences?|captions?|description|narration|event|action|label|activity|message"
    return '"butfor_scene"' in text or not re.search(rf'(?i)"(?:{keys})"\s*:', text)


def _columns(columns: Columns) -> dict[str, str]:
    if isinstance(columns, Mapping):
        return dict(columns)
    pairs = [
        each.partition("=") for each in ([columns] if isinstance(columns, str) else columns or ())
    ]
    if not all(map(all, pairs)):
        raise InputError("name a column as in start=Onset, or text=What happened")
    return {role.strip().lower(): name for role, _, name in pairs}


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
