"""A video file to its shots, each with its tracks and its background."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from butfor.core.arrays import Floats, Image, Points
from butfor.core.errors import CannotTellError, NoObjectsError
from butfor.core.limits import MAX_SHOTS
from butfor.core.things import Patch
from butfor.core.tracks import Tracks
from butfor.core.views import View
from butfor.files.video import Video
from butfor.vision.background import Backdrop, clear_backdrop
from butfor.vision.camera import SWEPT, check_calm, is_moving
from butfor.vision.cloth import lying_on
from butfor.vision.cuts import Cuts
from butfor.vision.footage import Footage
from butfor.vision.patches import find_patches
from butfor.vision.solids import find_solids
from butfor.vision.spheres import Cloth
from butfor.vision.steadying import CAMERA_MOVES, Steadier
from butfor.vision.surface import Surface, find_surface
from butfor.vision.survey import Survey, survey, surveyed
from butfor.vision.tracking import track, track_balls

WORKING_PIXELS = 1280 * 800  # larger frames are shrunk to this
FEWEST_FRAMES = 4  # of a shot
RIM = 0.025  # of a flattened surface: how much is kept around it, where its walls may be


@dataclass(frozen=True, eq=False)
class Picture:
    """What a shot shows besides its objects. Which outlines are needed depends on the view."""

    image: Image
    """The shot without its objects, as its first frame would show it."""
    scale: float
    """The video's pixels to one of ``image``."""
    backdrop: Backdrop | None = None
    pockets: Points | None = None
    """On a cloth, where they are, with its sides as 1."""
    motions: dict[float, Floats] | None = None
    """A shaky camera's, as ``Steadier`` has them."""

    @cached_property
    def patches(self) -> list[Patch]:
        return find_patches(self.backdrop, self.scale) if self.backdrop else []

    @cached_property
    def solids(self) -> list[Patch]:
        return find_solids(self.backdrop, self.scale) if self.backdrop else []

    def room(self, pixel: complex, time: float) -> float:
        """How far a pixel of the first frame is within the frame at ``time``."""
        at, size = (
            complex(self.camera(time).shown(pixel)),
            complex(*self.image.shape[1::-1]) * self.scale,
        )
        return min(at.real, at.imag, (size - at).real, (size - at).imag)

    def camera(self, time: float) -> View:
        """From the first frame's pixels to those of the frame nearest to ``time``."""
        if not self.motions:
            return View()
        nearest = time if time in self.motions else min(self.motions, key=lambda at: abs(at - time))
        return View(self.motions[nearest]).scaled(self.scale, self.scale)


Watched = tuple[Tracks, Picture]


def open_video(path: Path) -> Video:
    return Video(path, WORKING_PIXELS)


def watch(video: Video, corners: Points | None = None) -> Iterator[Watched | CannotTellError]:
    """Each shot, or why it cannot be followed. A few frames give its background, and then every
    frame streams past that. ``corners`` are a surface's, in the video's pixels."""
    cuts = Cuts()
    seen: Survey | None = survey(Footage(video.glimpsed_by(cuts)))
    spans = cuts.spans()
    if len(spans) > MAX_SHOTS:
        raise NoObjectsError(
            f"it has {len(spans)} shots, past the limit of {MAX_SHOTS}; pick some with "
            "--start and --end"
        )
    for start, end, frames in spans:
        if len(spans) > 1:
            seen = None
            if frames < FEWEST_FRAMES:
                continue
        footage = Footage(video if seen else video.part(start, end, frames))
        try:
            yield _watch_shot(footage, seen or survey(footage), corners)
        except CannotTellError as error:
            yield type(error)(
                f"from {start:.2f} to {end:.2f} s, {error}" if len(spans) > 1 else str(error)
            )


def _steadied(footage: Footage, seen: Survey) -> tuple[Footage, Survey]:
    steadier = Steadier(seen.frames[0])
    steadied = ((t, steadier.steadied(t, f)) for t, f in zip(seen.times, seen.frames, strict=True))
    kept = [(time, frame) for time, frame in steadied if frame is not None]
    if len(kept) < 0.7 * len(seen.frames) or is_moving(seen := surveyed(kept)):
        raise NoObjectsError(CAMERA_MOVES)
    steadier.behind = seen.background
    return replace(footage, steadier=steadier), seen


def _watch_shot(footage: Footage, seen: Survey, corners: Points | None) -> Watched:
    try:
        footage, seen = _steadied(footage, seen) if is_moving(seen) else (footage, seen)
    except NoObjectsError:
        if is_moving(seen, SWEPT):
            raise
    whole, motions = seen.background, footage.steadier.motions if footage.steadier else None
    scale = footage.video.size[0] / whole.shape[1]
    surface = find_surface(whole, None if corners is None else corners / scale)
    if surface and (len(surface.pockets) or surface.is_slanted or corners is not None):
        cloth = lying_on(surface, whole, seen.frames)
        if isinstance(cloth, Cloth):
            return track_balls(footage, cloth, seen, scale), Picture(
                cloth.image, scale, None, surface.pockets, motions
            )
        footage = _flattened(footage, cloth)
        seen = surveyed(
            [(t, footage.flat(f)) for t, f in zip(seen.times, seen.frames, strict=True)]
        )
    check_calm(seen)
    backdrop, tracks = clear_backdrop(seen._replace(background=seen.background.copy()), True), None
    if backdrop.sensitivity.plain:
        with suppress(NoObjectsError):
            tracks = track(footage, backdrop, seen, scale)
        # Blurred discs can look cornered at first, and are better followed as discs.
        if tracks is None or not any(
            not t.shape.is_disc and np.isnan(path).mean() < 0.5
            for t, path in zip(tracks.things, tracks.centres.T, strict=True)
        ):
            backdrop, tracks = clear_backdrop(seen), None
    picture = Picture(footage.painted(backdrop.image, whole), scale, backdrop, None, motions)
    return tracks or track(footage, backdrop, seen, scale), picture


def _flattened(footage: Footage, surface: Surface) -> Footage:
    rim, size = RIM * abs(surface.size), surface.size
    matrix = surface.view.matrix @ np.array([[1, 0, -rim], [0, 1, -rim], [0, 0, 1]])
    return replace(
        footage,
        flattened=View(matrix),
        size=(round(size.real + 2 * rim), round(size.imag + 2 * rim)),
    )
