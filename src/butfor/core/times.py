"""Times as people write them."""

import math
import re


def parse_seconds(text: str) -> float:
    """``4.2``, ``4,2``, ``4.2 s``, ``4200 ms``, ``0:04.2``, ``0:00:04.2`` or ``2:30 pm``. Raises
    ``ValueError``."""
    text = text.strip().lower().replace(",", ".")
    if half := re.fullmatch(r"(\d\d?)(:\d\d)(:[\d.]+)? ?([ap])\.?m\.?", text):
        text = f"{int(half[1]) % 12 + 12 * (half[4] == 'p')}{half[2]}{half[3] or ':0'}"
    per_second = 1000 if text.endswith("ms") else 1
    fields = text.removesuffix("ms").strip().removesuffix("sec").removesuffix("s").split(":")
    if len(fields) > 3:
        raise ValueError(text)
    # A sign is the whole time's, and not its first field's alone.
    sign = -1 if fields[0].startswith("-") else 1
    parts = [sign * float(fields[0]), *map(float, fields[1:])]
    seconds = sum(part * 60.0**place for place, part in enumerate(reversed(parts)))
    if min(parts) < 0 or not math.isfinite(seconds):
        raise ValueError(text)
    return sign * seconds / per_second
