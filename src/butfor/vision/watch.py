"""A video file to its tracks and its background's patches."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from butfor.core.arrays import Image
from butfor.core.things import Patch
from butfor.core.tracks import Tracks
from butfor.files.video import Video
from butfor.vision.background import Backdrop, clear_backdrop
from butfor.vision.camera import check_still
from butfor.vision.patches import find_patches
from butfor.vision.solids import find_solids
from butfor.vision.survey import survey
from butfor.vision.tracking import track

WORKING_PIXELS = 1280 * 800  # larger frames are shrunk to this


def open_video(path: Path) -> Video:
    return Video(path, WORKING_PIXELS)


@dataclass(frozen=True, eq=False)
class Picture:
    """A video's background. Which of its outlines are needed depends on the kind of view."""

    backdrop: Backdrop
    scale: float

    @cached_property
    def patches(self) -> list[Patch]:
        return find_patches(self.backdrop, self.scale)

    @cached_property
    def solids(self) -> list[Patch]:
        return find_solids(self.backdrop, self.scale)


def watch(video: Video) -> tuple[Tracks, Picture]:
    """Two passes: a few frames give the background, then every frame streams past it."""
    seen = survey(video)
    check_still(seen)
    backdrop = clear_backdrop(seen)
    del seen
    scale = video.size[0] / backdrop.image.shape[1]
    return track(video.stream, backdrop, scale), Picture(backdrop, scale)
