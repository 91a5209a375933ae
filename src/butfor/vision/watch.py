"""A video file to its tracks and its background's patches."""

from pathlib import Path

from butfor.core.things import Patch
from butfor.core.tracks import Tracks
from butfor.files.video import Video
from butfor.vision.background import clear_backdrop, median, noise_tolerance, spread_frames
from butfor.vision.camera import check_still
from butfor.vision.patches import find_patches
from butfor.vision.tracking import track

WORKING_PIXELS = 1280 * 800  # larger frames are shrunk to this


def open_video(path: Path) -> Video:
    return Video(path, WORKING_PIXELS)


def watch(video: Video) -> tuple[Tracks, list[Patch]]:
    """Two passes: a few frames give the background, then every frame streams past it."""
    frames = spread_frames(video)
    background = median(frames)
    tolerance = noise_tolerance(frames, background)
    check_still(frames, background, tolerance)
    backdrop = clear_backdrop(frames, background, tolerance)
    del frames
    scale = video.size[0] / background.shape[1]
    return track(video.stream(), backdrop, scale), find_patches(backdrop, scale)
