"""butfor: why did this happen in this video?

>>> import butfor
>>> print(butfor.why("clip.mp4", "red enters goal", zones={"goal": (784, 160, 800, 340)}))
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow `butfor --help`
if TYPE_CHECKING:
    from butfor.api.demo import demo
    from butfor.api.inputs import Clip
    from butfor.api.questions import events, what_if, why
    from butfor.core.answers import Cause, Explanation, Happenings, WhatIf
    from butfor.core.errors import InputError
    from butfor.core.events import Event

__version__ = "0.1.0"
__all__ = [
    "Cause",
    "Clip",
    "Event",
    "Explanation",
    "Happenings",
    "InputError",
    "WhatIf",
    "demo",
    "events",
    "what_if",
    "why",
]

_HOMES = ("core.errors", "core.events", "core.answers", "api.inputs", "api.questions", "api.demo")


def __getattr__(name: str) -> object:
    """Names load on first use, so that importing the package loads no library."""
    for home in _HOMES if name in __all__ else ():
        if value := getattr(import_module(f"butfor.{home}"), name, None):
            return value
    raise AttributeError(f"module 'butfor' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
