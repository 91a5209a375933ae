"""Any input, read once and ready for questions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from butfor.api.filming import between, corrected, shots_of
from butfor.api.measures import objects_of
from butfor.api.reading import (
    Columns,
    Corners,
    Reading,
    Scale,
    Zones,
    as_options,
    backward_zones,
    check_rate,
    columns_of,
    corners_of,
    span_of,
    zones_of,
)
from butfor.causes.episode import OVERRUN, Episode
from butfor.causes.jitter import Jittered
from butfor.causes.takes import takes_of
from butfor.causes.timeline import Cast
from butfor.core.answers import SeenObject
from butfor.core.errors import CannotTellError, InputError, NoObjectsError
from butfor.core.events import Timeline
from butfor.core.limits import MAX_EVENTS, MAX_GAP, MAX_RATE, MAX_SECONDS, within
from butfor.core.things import Zone
from butfor.core.tracks import Tracks
from butfor.core.units import Units
from butfor.files.video_folders import SUFFIXES
from butfor.physics.engine import simulate
from butfor.physics.scene import Scene
from butfor.twin.shots import Shot

if TYPE_CHECKING:
    from butfor.vision.watch import Watched

Source = str | os.PathLike[str] | Scene | Tracks
LOGS = (".json", ".jsonl", ".ndjson", ".srt", ".vtt", ".eaf")
TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".mot")
FILMED = ("start", "end", "scale", "corners", "capture_fps")


class Clip:
    """A video, table of tracks, scene or log. Pass it to ``why`` and the others to read it once."""

    problem: str | None = None
    """Why it cannot be followed."""
    log: Timeline | None = None
    """The events of a log."""
    is_everyday = False
    """Whether it is a video with nothing to replay, and no option says that it should have."""

    def __init__(
        self,
        source: Source,
        zones: Zones = None,
        fps: float | None = None,
        *,
        video: str | os.PathLike[str] | None = None,
        columns: Columns = None,
        start: float | str | None = None,
        end: float | str | None = None,
        corners: Corners | None = None,
        scale: float | str | None = None,
        capture_fps: float | None = None,
    ) -> None:
        """The keywords are the command's options; docs/api.md lists them."""
        self.notes: list[str] = []
        self.shots: list[Shot] = []
        self.method = "twin"
        self.video: Path | None = None
        self.name = "INPUT" if isinstance(source, Scene | Tracks) else Path(source).name
        self._zones, self._columns = zones_of(zones), columns_of(columns)
        self._how = how = Reading(
            zones=self._zones,
            fps=fps,
            video=video,
            columns=self._columns,
            start=start,
            end=end,
            corners=corners,
            scale=scale,
            capture_fps=capture_fps,
        )
        check_rate("fps", fps)
        check_rate("capture-fps", capture_fps)
        self._span, self._scale = span_of(start, end), None if scale is None else Scale.of(scale)
        self._frame_rate: float | None = None
        try:
            self._read(source)
        except CannotTellError as error:
            self.problem = str(error)
            self.is_everyday = isinstance(error, NoObjectsError) and not (
                self._zones or self._given(*FILMED)
            )
        if self.shots and self._given("start", "end"):
            self.notes.append(
                f"only {self.shots[0].start:.2f} to {self.shots[-1].episode.end:.2f} s is weighed: "
                "a cause that acted earlier is not seen, nor an outcome that came much later"
            )
        self.notes += backward_zones(zones)
        self.options = as_options(how)
        """How the command would be told to read it so."""
        if self.log and self._zones:
            raise InputError(f"{source}: is an event log, which has no places for a zone")
        if (self.log or self.method == "scene") and (option := self._given(*FILMED)):
            raise InputError(f"{option} applies only to a video or to tracks")
        if self.video is None and (option := self._given("corners", "capture_fps")):
            raise InputError(f"{option} applies only to a video")
        if video and self.log and Path(video).is_file():
            self.video = Path(video)
        elif video and self.log and Path(video).suffix.lower() in SUFFIXES:
            self.notes.append(
                f"there is no file {Path(video).name} here, so a report cannot show it"
            )
        if not self.log and (self._columns or (video and self.video != Path(video))):
            raise InputError("video and columns apply only to an event log, or video to tracks")

    def _given(self, *names: str) -> str | None:
        """The first of some options that is given."""
        return next(
            (name.replace("_", "-") for name in names if self._how.get(name) is not None), None
        )

    def _read(self, source: Source) -> None:
        # Each reader's libraries load only when it is needed: they are a large share of a short
        # run.
        fps, video = self._how.get("fps"), self._how.get("video")
        kind = "" if isinstance(source, Scene | Tracks) else Path(source).suffix.lower()
        text = _text_of(Path(str(source))) if kind in LOGS[:3] else ""
        is_scene = kind == ".json" and not self._columns and _is_scene(text)
        if fps and kind not in TABLES and (kind not in LOGS[:3] or is_scene):
            raise InputError(
                "fps applies only to a table; other inputs carry their own times. For slow "
                "motion, give --capture-fps"
            )
        if isinstance(source, Scene):
            self._simulate(source)
        elif isinstance(source, Tracks):
            self._observe(source)
        elif is_scene:
            from butfor.physics.scene_file import parse_scene

            self._simulate(parse_scene(text, Path(source)))
        elif kind in LOGS or (kind in TABLES and self._columns):
            from butfor.files.logs import read_log

            self.log = read_log(
                Path(source), os.fspath(video) if video else None, fps, self._columns, content=text
            )
        elif kind in TABLES:
            self._table(Path(source))
        else:
            self.shots = shots_of(self._watch(Path(source)), self._zones, self.notes)
        within(sum(len(s.episode.timeline) for s in self.shots), MAX_EVENTS, "events", self.name)

    def _watch(self, path: Path) -> Iterator[Watched | CannotTellError]:
        from butfor.vision.watch import open_video, watch

        video, corners = open_video(path), self._how.get("corners")
        self.video, self._frame_rate = video.path, video.rate
        self._check(self._zones, video.size)
        if video.seconds and self._span[0] >= video.seconds:
            raise InputError(f"{path}: ends at {video.seconds:.2f} s, before start")
        return watch(
            video.part(*self._span), None if corners is None else corners_of(corners, video.size)
        )

    def _table(self, path: Path) -> None:
        from butfor.files.tables import NoHeaderError
        from butfor.files.track_tables import read_tracks

        fps, video = self._how.get("fps"), self._how.get("video")
        try:
            tracks, self.notes = read_tracks(path, fps)
        except NoHeaderError as as_tracks:
            from butfor.files.logs import read_log

            try:
                self.log = read_log(path, os.fspath(video) if video else None, fps)
            except NoHeaderError:
                advice = (
                    "an event log needs start and text, which --column start=A --column text=B "
                    "can name, or lines that start with a time, as in 1:05"
                )
                raise InputError(f"{as_tracks}; {advice}") from None
        else:
            if video:
                self.shots = shots_of(
                    self._corrected(self._watch(Path(video)), tracks), self._zones, self.notes
                )
            else:
                self._observe(tracks)

    def _corrected(
        self, watched: Iterable[Watched | CannotTellError], given: Tracks
    ) -> Iterator[Watched | CannotTellError]:
        for found in watched:
            if isinstance(found, CannotTellError):
                yield found
            elif found[0].things:
                units = self.units_of(found[0])
                yield corrected(found[0], given, units.factor(1), units.seconds), found[1]

    def _observe(self, tracks: Tracks) -> None:
        if self._given("start", "end"):
            tracks = between(tracks, *self._span)
        if len(steps := np.diff(tracks.times)):
            within(steps.sum(), MAX_SECONDS, "seconds", self.name)
            usual = float(np.median(steps))
            within(round(1 / usual, 0), MAX_RATE, "moments a second", self.name)
            # Each take is simulated through its gaps, so one stray time would cost dearly.
            for take in takes_of(tracks) if steps.max() > MAX_GAP * usual else ():
                gaps = np.diff(take.times)
                what = f"moments with no sighting, after {take.times[gaps.argmax()]:g} s,"
                within(round(gaps.max() / usual), MAX_GAP, what, self.name)
        self.shots = shots_of([(tracks, None)], self._zones, self.notes)

    def units_of(self, tracks: Tracks) -> Units:
        captured = self._how.get("capture_fps")
        return Units(
            self._scale.per_unit(tracks.view, complex(*tracks.size or (0, 0)) / 2)
            if self._scale
            else (1.0 if tracks.in_metres else None),
            self._frame_rate / captured if captured and self._frame_rate else 1.0,
        )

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

    def _simulate(self, scene: Scene) -> None:
        self._check(self._zones, scene.size)
        zones = list({zone.name: zone for zone in (*scene.zones, *self._zones)}.values())
        record = simulate(scene, scene.duration + OVERRUN)
        within(len(record.contacts), MAX_EVENTS, "events", self.name)
        episode = Episode(
            Cast(scene.things, scene.fixed, zones, scene.rate), record, scene.duration
        )
        tracks = record.tracks(scene.things, scene.size).select(
            slice(round(scene.duration * scene.rate) + 1), list(range(len(scene.bodies)))
        )
        self.method, self.shots = "scene", [Shot(episode, tracks, Jittered(scene))]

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
        return tuple(
            seen
            for number, shot in enumerate(self.shots, 1)
            for seen in objects_of(shot, number, self.units_of(shot.tracks))
        )


def _text_of(path: Path) -> str:
    from butfor.files.text import read_text

    return read_text(path)


def _is_scene(text: str) -> bool:
    """Whatever is plainly no log counts, so that a faulty scene is told its fault."""
    keys = "text|sentences?|captions?|description|narration|event|action|label|activity|message"
    return '"butfor_scene"' in text or not re.search(rf'(?i)"(?:{keys})"\s*:', text)
