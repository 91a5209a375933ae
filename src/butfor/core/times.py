"""Times as people write them."""

import math


def parse_seconds(text: str) -> float:
    """``4.2``, ``4,2``, ``4.2 s``, ``4200 ms``, ``0:04.2`` or ``0:00:04.2``. Raises
    ``ValueError``."""
    text = text.strip().lower().replace(",", ".")
    if text.endswith("ms"):
        return parse_seconds(text[:-2]) / 1000
    fields = text.removesuffix("sec").removesuffix("s").split(":")
    seconds = sum(float(field) * 60.0**place for place, field in enumerate(reversed(fields)))
    if len(fields) > 3 or not math.isfinite(seconds):
        raise ValueError(text)
    return seconds
