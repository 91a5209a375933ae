"""What is asked of a language model, and what comes back."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.files.text import one_line


class Prompt(NamedTuple):
    text: str
    examples: tuple[tuple[str, str], ...] = ()
    """Inputs like ``text``, each with its output."""
    instruction: str = ""
    """Only a model that was trained to chat gets it."""

    def plain(self) -> str:
        """The zero-shot and few-shot forms of CaKE-LM's section 3.2."""
        shown = "".join(f"Input: {given}\nOutput: {wanted}\n" for given, wanted in self.examples)
        return f"{shown}Input: {self.text}\nOutput:" if shown else self.text

    def lettered(self, options: Sequence[str]) -> tuple[Prompt, str]:
        """As a multiple-choice question, and its options' letters."""
        if len(options) > len(string.ascii_uppercase):
            raise InputError("a model can choose by letter among at most 26 options")
        letters = string.ascii_uppercase[: len(options)]
        listed = "".join(map("\n({}) {}".format, letters, options))
        asking = "Answer with the letter of the most likely option."
        return Prompt(f"{self.plain()}\nOptions:{listed}\n{asking}"), letters

    def messages(self) -> list[dict[str, str]]:
        turns = [
            turn for pair in self.examples for turn in zip(("user", "assistant"), pair, strict=True)
        ]
        turns = [("system", self.instruction), *turns, ("user", self.text)]
        return [{"role": role, "content": content} for role, content in turns if content]


class Sampling(NamedTuple):
    """The defaults are CaKE-LM's."""

    replies: int = 1
    """To each prompt."""
    temperature: float = 0.7
    top_k: int = 5
    max_tokens: int = 20
    seed: int = 0


class Reply(NamedTuple):
    text: str
    """Its first line."""
    whole: bool
    """False if it was cut off at the most tokens."""
    probability: float | None = None
    """That the model, left to itself, writes just this. A server does not say."""

    @classmethod
    def of(cls, text: str, ended: bool, probability: float | None = None) -> Reply:
        """Past any thinking aloud, and past a line such as "Here is the phrase:"."""
        text = re.sub(r"(?s)^(?:.*</think>|\s*<think>.*)", "", text)
        line, *more = re.sub(r"^.*:\s*\n\s*(?=\S)", "", text.lstrip()).split("\n", 1)
        return cls(one_line(line), ended or bool(more), probability)


class Backend(Protocol):
    """Results come with their indices, in any order, so that each can be stored at once."""

    @property
    def identity(self) -> dict[str, str]:
        """What decides the results. It holds no secret."""

    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling
    ) -> Iterator[tuple[int, list[Reply]]]: ...

    def score(
        self, choices: Sequence[tuple[Prompt, Sequence[str]]]
    ) -> Iterator[tuple[int, list[float]]]:
        """For each prompt, how likely each option is as the reply. They add up to 1."""

    def choose(
        self, choices: Sequence[tuple[Prompt, Sequence[str]]]
    ) -> Iterator[tuple[int, list[float]]]:
        """The same, where the model sees all the options and gives one's letter."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """(texts, width)"""
