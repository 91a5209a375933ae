"""What a case is made of, and one timed run of each kind of work."""

import json
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from timing import BUTFOR, afresh, timed, whole

import butfor

LEARN = ("torch", "safetensors")
LANGUAGE = (*LEARN, "transformers", "sklearn", "lemminflect", "PIL")
BASELINES = Path(__file__).with_name("baselines.py")
FLAGS = {"options": "option", "zones": "zone"}  # keywords whose option has another name


class Case(NamedTuple):
    name: str
    sizes: tuple
    input: str
    """In words, with a place for the size."""
    ours: Callable
    """From a size to the work. It makes any input that is missing, which is not timed."""
    baseline: Callable
    against: str
    """The baseline, in words."""
    aim: float = 1
    """The ratio to the baseline past which there is a gap."""
    needs: tuple = ()


class Figures(NamedTuple):
    command: float  # seconds
    api: float | None
    peak: float  # megabytes


def missing(modules):
    """Why what needs these cannot run, or None."""
    absent = [name for name in modules if not find_spec(name)]
    return f"needs {', '.join(absent)}; pip install '.[bench]'" if absent else None


class Use:
    """One use of butfor, as a command and as the same call. Relative paths are fresh each time."""

    def __init__(self, command, *arguments, function=None, **keywords):
        self.command, self.arguments, self.doubt = command, arguments, None
        self.keywords = {name: value for name, value in keywords.items() if value is not None}
        self.function = function or command.replace(" ", "_").replace("-", "_")

    def words(self):
        words = [BUTFOR, *self.command.split(), *self.arguments]
        for name, value in self.keywords.items():
            flag = FLAGS.get(name, name).replace("_", "-")
            for each in value if isinstance(value, list) else [value]:
                words += [f"--no-{flag}"] if each is False else [f"--{flag}", each]
        return words

    def call(self):
        return getattr(butfor, self.function)(*self.arguments, **self.keywords)

    def warm(self):
        with afresh():
            self.call()

    def measure(self):
        with afresh():
            seconds, peak = whole(*self.words())
        with afresh():
            api, result = timed(self.call, 1)
        # An input that butfor gives up on costs too little, so the row must say so.
        if getattr(result, "verdict", None) == "cannot-tell":
            self.doubt = "cannot tell"
        elif getattr(result, "method", None) == "contact-walk":
            self.doubt = "no twin fitted"
        return Figures(seconds, api, peak)


class InTurn:
    """Several uses, one after another."""

    def __init__(self, *uses):
        self.uses = uses

    def measure(self):
        commands, calls, peaks = zip(*(use.measure() for use in self.uses), strict=True)
        return Figures(sum(commands), sum(calls), max(peaks))


class Process:
    """A command that has no call."""

    doubt = None

    def __init__(self, *words):
        self.words = lambda: words

    def warm(self):
        self.measure()

    def measure(self):
        seconds, peak = whole(*self.words())
        return Figures(seconds, None, peak)


class Bare:
    """A function of baselines.py in a process of its own, which also times the work alone."""

    def __init__(self, function, *arguments):
        self.task = json.dumps([function.__name__, arguments], default=str)

    def measure(self):
        with afresh():
            Path("task.json").write_text(self.task)
            seconds, peak = whole(sys.executable, BASELINES)
            work, repeating = json.loads(Path("seconds.json").read_text())
        return Figures(seconds - repeating, work, peak)
