"""Times as people write them."""

import math
import re


def parse_seconds(text: str) -> float:
    """``4.2``, ``4,2``, ``4.2 s``, ``4200 ms``, ``0:04.2``, ``0:00:04.2`` or ``2:30 pm``. Raises
    ``ValueError``."""
    text = text.strip().lower().replace(",", ".")
    if half := re.fullmatch(r"(\d\d?)(:\d\d)(:[\d.]+)? ?([ap])\.?m\.?", text):
        text = f"{int(half[1]) % 12 + 12 * (half[4] == 'p')}{half[2]}{half[3] or ':0'}"
    if text.endswith("ms"):
        return parse_seconds(text[:-2]) / 1000
    fields = text.removesuffix("sec").removesuffix("s").split(":")
    seconds = sum(float(field) * 60.0**place for place, field in enumerate(reversed(fields)))
    if len(fields) > 3 or not math.isfinite(seconds):
        raise ValueError(text)
    return seconds
