"""The ranker that a user names: a rule, a checkpoint, or a function of their own."""

from __future__ import annotations

import os
import pkgutil
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.files.paths import digest_of
from butfor.learning.checkpoints import WEIGHTS, Checkpoint
from butfor.rankers.cases import Case, Question, Ranker
from butfor.rankers.designs import KIND, MODELS
from butfor.rankers.rules import RULES, rules

Own = Callable[[Question], Any]
Named = str | os.PathLike[str] | Own


@dataclass(frozen=True)
class Choice:
    name: str
    checkpoint: Checkpoint | None = None
    own: Own | None = None

    @classmethod
    def of(cls, named: Named) -> Choice:
        if isinstance(named, str) and named in RULES:
            return cls(named)
        if own := own_function(named):
            return cls(own[0], own=own[1])
        name = os.fspath(named)  # type: ignore[arg-type]
        if Path(name).is_dir():
            return cls(name, Checkpoint.read(Path(name), KIND))
        if name in MODELS:
            raise InputError(
                f"{name} has to be trained first, with `butfor train {name}`; then name its folder"
            )
        raise InputError(
            f"{name!r} is not a checkpoint's folder, FILE.py:FUNCTION, or one of: "
            f"{', '.join(RULES)}"
        )

    @classmethod
    def unless_language_model(cls, named: Named) -> Choice | None:
        """That is a name on the hub, which has a slash, or a folder that transformers wrote."""
        if not callable(named):
            name, folder = os.fspath(named), Path(named)
            on_hub = re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not folder.exists()
            if on_hub or (folder / "config.json").exists():
                return None
        return cls.of(named)

    @property
    def digest(self) -> str | None:
        """Of its weights, or of the file that its function is in."""
        if self.checkpoint:
            return digest_of(self.checkpoint.folder / WEIGHTS)
        return source_digest(self.own)

    @property
    def is_rule(self) -> bool:
        return not (self.checkpoint or self.own)

    def ranker(self, spare_main: bool, device: str | None = None, progress: bool = False) -> Ranker:
        if self.own:
            return partial(_by_questions, self.name, self.own)
        if self.checkpoint:
            with optional_imports():
                from butfor.rankers.learned import load_ranker
            return partial(load_ranker(self.checkpoint, device).rank, progress=progress)
        return rules(spare_main)[self.name]


def own_function(named: object) -> tuple[str, Callable[..., Any]] | None:
    """A function itself, ``FILE.py:FUNCTION`` or ``MODULE:FUNCTION``, with its name."""
    if callable(named):
        return getattr(named, "__name__", type(named).__name__), named
    name = os.fspath(named) if isinstance(named, os.PathLike) else str(named)
    where = not Path(name).is_dir() and re.fullmatch(r"(.+):([A-Za-z_]\w*)", name)
    return (name, _function(*where.groups())) if where else None


def source_digest(function: object) -> str | None:
    source = Path(getattr(getattr(function, "__code__", None), "co_filename", ""))
    return digest_of(source) if source.is_file() else None


def _function(home: str, name: str) -> Own:
    # As for `python FILE.py` and `python -m MODULE`, so that it can import its neighbours.
    if (folder := str(Path(home).resolve().parent)) not in sys.path:
        sys.path.append(folder)
    if not home.endswith(".py"):
        try:
            found = pkgutil.resolve_name(f"{home}:{name}")
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{home}:{name} cannot be imported: {error}") from None
    elif Path(home).is_file():
        found = runpy.run_path(home).get(name)
    else:
        raise InputError(f"{home}: no such file")
    if not callable(found):
        raise InputError(f"{home}: has no function {name}")
    return found  # type: ignore[no-any-return]


def _by_questions(name: str, own: Own, cases: Sequence[Case]) -> list[Floats]:
    found: list[Floats] = [np.zeros(case.truth.shape) for case in cases]
    for case, scores in zip(cases, found, strict=True):
        for question, row in zip(case.questions(), scores, strict=True):
            answer, count = own(replace(question, triggers=())), len(question.candidates)
            try:
                values = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer, float)
            except (TypeError, ValueError):
                values = np.zeros(0)
            if values.shape != (count,) or not ((values >= 0) & (values <= 1)).all():
                raise InputError(
                    f"{name} must return a probability from 0 to 1 for each candidate, but for "
                    f"the {count} of video {case.id}, target {question.target.id} it gave "
                    f"{answer!r:.80}"
                )
            row[:count] = values
    return found
