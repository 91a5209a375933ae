"""Results that are costly to make and can be made again, kept between runs."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.files.paths import new_file


def cache_folder() -> Path:
    return Path(os.environ.get("BUTFOR_CACHE") or user_cache_path("butfor"))


def cached_array(kind: str, key: object, make: Callable[[], Floats]) -> Floats:
    """``key`` holds, as JSON values, everything that decides the array."""
    name = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    path = cache_folder() / kind / name[:2] / f"{name[2:]}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, allow_pickle=False))
    array = make()
    with suppress(OSError, InputError):  # a cache that cannot be written costs only time
        path.unlink(missing_ok=True)
        with new_file(path) as scratch:
            np.save(scratch, array)
    return array
