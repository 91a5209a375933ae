"""A video file to its tracks and its background's patches."""

from pathlib import Path

from butfor.core.arrays import Image
from butfor.core.things import Patch
from butfor.core.tracks import Tracks
from butfor.files.video import Video
from butfor.vision.background import clear_backdrop
from butfor.vision.camera import check_still
from butfor.vision.patches import find_patches
from butfor.vision.survey import survey
from butfor.vision.tracking import track

WORKING_PIXELS = 1280 * 800  # larger frames are shrunk to this


def open_video(path: Path) -> Video:
    return Video(path, WORKING_PIXELS)


def watch(video: Video) -> tuple[Tracks, list[Patch], Image]:
    """Two passes: a few frames give the background, then every frame streams past it."""
    seen = survey(video)
    check_still(seen)
    backdrop = clear_backdrop(seen)
    del seen
    scale = video.size[0] / backdrop.image.shape[1]
    return track(video.stream(), backdrop, scale), find_patches(backdrop, scale), backdrop.image
