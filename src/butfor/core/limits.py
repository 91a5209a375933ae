"""Sizes past which input is refused. docs/limits.md lists them."""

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
MAX_TEXT_BYTES = 200_000_000


def within(count: float, limit: int, what: str, where: object) -> None:
    """Refuse ``count`` of ``what`` if it is past ``limit``."""
    if count > limit:
        raise InputError(f"{where}: {count:,.0f} {what} is past the limit of {limit:,}")
