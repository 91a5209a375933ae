"""The one interface to language models."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from butfor.core.arrays import Floats, unit_rows
from butfor.core.errors import InputError
from butfor.core.extras import optional_imports
from butfor.files.cache import cached
from butfor.language.prompts import Backend, Prompt, Reply, Sampling


class LanguageModel:
    """A model of the Hugging Face hub or in a folder; or, with ``server``, one that an
    OpenAI-compatible server has. Replies and scores are cached on disk."""

    def __init__(
        self,
        name: str,
        server: str | None = None,
        *,
        device: str | None = None,
        concurrency: int = 8,
        brief: bool = False,
    ) -> None:
        with optional_imports("language"):
            if server:
                from butfor.language.served import Served

                self.backend: Backend = Served(name, server, concurrency)
            else:
                from butfor.language.local import Local

                self.backend = Local(name, device, brief)

    def generate(
        self, prompts: Sequence[Prompt | str], sampling: Sampling | None = None
    ) -> list[list[Reply]]:
        chosen = sampling or Sampling()
        replies, temperature, top_k, max_tokens, seed = chosen
        if not (min(replies, top_k, max_tokens) >= 1 and temperature >= 0 and seed >= 0):
            raise InputError(
                "replies, top_k and max_tokens must be 1 or more, and temperature and seed "
                "0 or more"
            )
        found = cached(
            "replies",
            [self.backend.identity, chosen],
            list(map(_prompt, _several(prompts))),
            lambda missing: _encoded(self.backend.generate(missing, chosen)),
        )
        return [[Reply(*reply) for reply in json.loads(each)] for each in found]

    def score(self, choices: Sequence[tuple[Prompt | str, Sequence[str]]]) -> list[list[float]]:
        """For each prompt, how likely each of its options is as the reply. They add up to 1."""
        return self._shares("scores", self.backend.score, choices)

    def choose(self, choices: Sequence[tuple[Prompt | str, Sequence[str]]]) -> list[list[float]]:
        """The same, where the model sees all the options, and picks one by its letter."""
        return self._shares("choices", self.backend.choose, choices)

    def _shares(
        self, kind: str, work: Any, choices: Sequence[tuple[Prompt | str, Sequence[str]]]
    ) -> list[list[float]]:
        if not all(options for _, options in choices):
            raise InputError("each prompt needs at least one option")
        found = cached(
            kind,
            self.backend.identity,
            [(_prompt(prompt), _several(options)) for prompt, options in choices],
            lambda missing: _encoded(work(missing)),
        )
        return list(map(json.loads, found))

    def embed(self, texts: Sequence[str]) -> Floats:
        """(texts, width), each of length 1."""
        places = {text: place for place, text in enumerate(dict.fromkeys(_several(texts)))}
        vectors = unit_rows(self.backend.embed(list(places)))
        return vectors[[places[text] for text in texts]]


def _several(items: Sequence[Any]) -> list[Any]:
    if isinstance(items, str | Prompt):
        raise InputError("give a list, even of one")
    return list(items)


def _prompt(given: Prompt | str) -> Prompt:
    return Prompt(given) if isinstance(given, str) else given


def _encoded(results: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, bytes]]:
    return ((index, json.dumps(result).encode()) for index, result in results)
