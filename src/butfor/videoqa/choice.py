"""From a name to an answerer: a rule, a checkpoint, or a language model as the judge."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.files.text import read_json
from butfor.learning.checkpoints import Checkpoint
from butfor.videoqa.designs import KIND, MODELS, VIDEOS
from butfor.videoqa.quizzes import Answerer

if TYPE_CHECKING:
    from butfor.videoqa.judge import Judge
    from butfor.videoqa.matching import Matching

RULES = ("chance", "longest-option", "question-only", "captions-only")


@dataclass(frozen=True)
class Choice:
    model: str | None
    server: str | None
    knowledge: str | None
    device: str | None
    brief: bool
    """Whether it is for one question."""

    @classmethod
    def of(
        cls,
        model: str | os.PathLike[str] | None = None,
        server: str | None = None,
        knowledge: str | os.PathLike[str] | None = None,
        device: str | None = None,
        brief: bool = False,
    ) -> Choice:
        if server and not model:
            raise InputError("name the server's model with --model")
        if not isinstance(model, str | os.PathLike | None):
            raise InputError("the model must be a name or a folder")
        name, knower = (os.fspath(each) if each else None for each in (model, knowledge))
        if name in MODELS and not (server or Path(name).exists()):
            raise InputError(
                f"{name} has to be trained first, with `butfor train {name}`; then name its folder"
            )
        if (
            name
            and not server
            and "/" not in name
            and not Path(name).exists()
            and name not in RULES
        ):
            raise InputError(
                f"model {name!r} is no folder, no hub model's OWNER/NAME, and none of: "
                f"{', '.join(RULES)}"
            )
        choice = cls(name, server, knower, device, brief)
        if knowledge and not choice.is_judge:
            raise InputError(f"{name} takes no knowledge; only a language model does")
        return choice

    @property
    def is_judge(self) -> bool:
        return bool(self.server) or not (self.model in RULES or self.checkpoint)

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        if not self.model or self.server or self.model in RULES:
            return None
        folder = Path(self.model)
        return Checkpoint.read(folder, KIND) if Checkpoint.is_in(folder) else None

    @property
    def source(self) -> dict[str, Any] | None:
        """Of the features that it was trained on."""
        return self.checkpoint.settings.get("features") if self.checkpoint else None

    @property
    def videos_seen(self) -> set[str]:
        if not self.checkpoint or not (path := self.checkpoint.folder / VIDEOS).exists():
            return set()
        if not isinstance(videos := read_json(path), list):
            raise InputError(f"{path}: is damaged; it should list the videos of the training")
        return set(map(str, videos))

    @cached_property
    def judge(self) -> Judge:
        with optional_imports("language"):
            from butfor.videoqa.judge import Judge
        return Judge(self.model, self.server, self.knowledge, self.device, self.brief)

    @cached_property
    def matching(self) -> Matching:
        with optional_imports("language"):
            from butfor.videoqa.matching import Matching
        return Matching(self.device)

    @cached_property
    def answerer(self) -> Answerer:
        if self.checkpoint:
            with optional_imports("language"):
                from butfor.videoqa.learned import load_answerer
            scores = load_answerer(self.checkpoint, self.device)
            return Answerer(str(self.model), scores, "features" if self.source else "captions")
        if self.is_judge:
            return Answerer(self.judge.name, self.judge, "captions")
        return self.rule(str(self.model))

    def rule(self, name: str) -> Answerer:
        if name == "chance":
            return Answerer(name, lambda asked, _: [np.zeros(len(q.options)) for q in asked], None)
        if name == "longest-option":
            return Answerer(
                name,
                lambda asked, _: [np.array([*map(len, q.options)], float) for q in asked],
                None,
            )
        matching = self.matching
        if name == "question-only":
            return Answerer(name, lambda asked, _: matching.to_question(asked), None)
        return Answerer(
            name,
            lambda asked, seen: [fit.options for fit in matching.fits(asked, seen)],
            "captions",
        )
