"""butfor: why did this happen in this video?

>>> import butfor
>>> print(butfor.why("clip.mp4", "red enters goal", zones={"goal": (784, 160, 800, 340)}))
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow `butfor --help`
if TYPE_CHECKING:
    from butfor.api.asking import ask
    from butfor.api.cake import build_cake
    from butfor.api.datasets import build_carve, build_features, load_dataset
    from butfor.api.demo import demo
    from butfor.api.epic import build_epic_ar
    from butfor.api.evaluation import evaluate
    from butfor.api.folders import why_folder
    from butfor.api.inputs import Clip
    from butfor.api.mecd import TextWeights
    from butfor.api.questions import events, what_if, why
    from butfor.api.rankers import questions, reproduce
    from butfor.api.training import train
    from butfor.core.answers import Cause, Explanation, Happenings, WhatIf
    from butfor.core.errors import InputError
    from butfor.core.events import Event
    from butfor.core.replies import Answer
    from butfor.core.scores import Evaluation
    from butfor.datasets.answers import Answers
    from butfor.datasets.cake.dataset import Cake
    from butfor.datasets.carve.dataset import Carve
    from butfor.datasets.carve.paper_tables import Reproduction
    from butfor.datasets.epic.dataset import EpicAr
    from butfor.datasets.features import Features
    from butfor.language.models import LanguageModel
    from butfor.language.prompts import Prompt, Sampling
    from butfor.learning.checkpoints import Checkpoint
    from butfor.rankers.cases import Question

__version__ = "0.2.0"
_HOMES = {
    "api.datasets": ("build_carve", "build_features", "load_dataset"),
    "api.folders": ("why_folder",),
    "datasets.answers": ("Answers",),
    "api.asking": ("ask",),
    "api.evaluation": ("evaluate",),
    "core.replies": ("Answer",),
    "datasets.features": ("Features",),
    "api.epic": ("build_epic_ar",),
    "datasets.epic.dataset": ("EpicAr",),
    "api.mecd": ("TextWeights",),
    "api.demo": ("demo",),
    "api.inputs": ("Clip",),
    "api.questions": ("events", "what_if", "why"),
    "core.answers": ("Cause", "Explanation", "Happenings", "WhatIf"),
    "core.errors": ("InputError",),
    "core.events": ("Event",),
    "datasets.carve.dataset": ("Carve",),
    "api.cake": ("build_cake",),
    "api.training": ("train",),
    "datasets.cake.dataset": ("Cake",),
    "language.models": ("LanguageModel",),
    "language.prompts": ("Prompt", "Sampling"),
    "api.rankers": ("questions", "reproduce"),
    "core.scores": ("Evaluation",),
    "datasets.carve.paper_tables": ("Reproduction",),
    "learning.checkpoints": ("Checkpoint",),
    "rankers.cases": ("Question",),
}
__all__ = [
    "Answer",
    "Answers",
    "Cake",
    "Carve",
    "Cause",
    "Checkpoint",
    "Clip",
    "EpicAr",
    "Evaluation",
    "Event",
    "Explanation",
    "Features",
    "Happenings",
    "InputError",
    "LanguageModel",
    "Prompt",
    "Question",
    "Reproduction",
    "Sampling",
    "TextWeights",
    "WhatIf",
    "ask",
    "build_cake",
    "build_carve",
    "build_epic_ar",
    "build_features",
    "demo",
    "evaluate",
    "events",
    "load_dataset",
    "questions",
    "reproduce",
    "train",
    "what_if",
    "why",
    "why_folder",
]


def __getattr__(name: str) -> object:
    """Names load on first use, so that importing the package loads no library."""
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"butfor.{home}"), name)
    raise AttributeError(f"module 'butfor' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
