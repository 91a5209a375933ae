"""Sizes past which input is refused. docs/limits.md lists them."""

import math

from butfor.core.errors import InputError

MAX_FRAME_PIXELS = 8192 * 8192
MAX_FRAMES = 250_000
MAX_SHOTS = 200
MAX_OBJECTS = 200
MAX_FIXED_PARTS = 2_000
MAX_SAMPLES = 5_000_000  # moments times objects, in tracks or in a scene's record
MAX_RANKED = 2_000  # events before a target, for a ranker
MAX_VIDEOS = 2_000_000  # in a dataset
MAX_CAPTION = 2_000  # characters
MAX_CAPTIONS = 1_000_000
MAX_OPTIONS = 10  # of a question
MAX_QUESTION = 500  # characters, in a question or an option
MAX_SECONDS = 86_400  # of a video, a scene or tracks
MAX_RATE = 10_000  # moments a second, in tracks
MAX_GAP = 10_000  # usual steps with no sighting, within one take of tracks
MAX_STEP_RATE = 100_000  # steps a second, in a scene
MAX_EVENTS = 100_000  # in a video, a scene or tracks
MAX_ZONES = 200
MAX_CORNERS = 100  # of an object
MAX_POINTS = 10_000  # in a scene file
MAX_NUMBER = 10**12  # a time, a position or a scale
MAX_DIGITS = 100  # of a whole number in JSON
MAX_NAME = 200  # characters, of an object or a zone
MAX_TYPED = 300  # characters, in a target or an option
MAX_NESTING = 50  # levels of JSON, TOML or XML
MAX_ROWS = 20_000_000  # or lines
MAX_LINE = 1_000_000  # characters, in a table
MAX_CUE = 20_000  # characters of a subtitle, with its markup
MAX_FEATURES = 65_536  # numbers that describe one event or segment
MAX_SETTINGS_BYTES = 2_000_000  # of a layout, a checkpoint or a dataset
MAX_TEXT_BYTES = 200_000_000
MAX_ARRAY_BYTES = 8_000_000_000  # of a Parquet or .npz file, packed or not
MAX_WEIGHT_BYTES = 50_000_000_000
MAX_VIDEO_BYTES = 500_000_000_000


def within(count: float, limit: int, what: str, where: object) -> None:
    """Refuse ``count`` of ``what`` if it is past ``limit``."""
    if count > limit:
        shown = f"{math.ceil(count):,}" if count < 1e15 else f"{count:.3g}"
        raise InputError(f"{where}: {shown} {what} is past the limit of {limit:,}")
