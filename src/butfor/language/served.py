"""Models behind an OpenAI-compatible server."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar
from urllib.parse import urlsplit

import numpy as np
import openai

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.language.prompts import Prompt, Reply, Sampling

KEY = "OPENAI_API_KEY"
SHORTEST_KEY = 8
RETRIES = 6  # by the client, which backs off and waits as long as Retry-After asks
TIMEOUT = 300  # seconds
MOST_AT_ONCE = 256
EMBEDDED_AT_ONCE = 128
OPTIONAL = ("top_logprobs", "logprobs", "top_k", "seed", "temperature", "max_tokens", "n")
"""What a request can do without, in the order to blame them."""
Item = TypeVar("Item")
Result = TypeVar("Result")


class Served:
    def __init__(self, name: str, server: str, concurrency: int) -> None:
        try:
            url = urlsplit(server)
            sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            sound = False
        if not sound:
            raise InputError("the server must be a URL, as in http://127.0.0.1:8080/v1")
        if url.username or url.password or url.query:
            raise InputError(
                f"the server's URL is recorded, so it may hold no secret; put a key in {KEY}"
            )
        if not 1 <= concurrency <= MOST_AT_ONCE:
            raise InputError(f"concurrency must be from 1 to {MOST_AT_ONCE}, not {concurrency}")
        self._key = os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY} holds characters that no key has")
        self.name, self.server, self.concurrency = name, server.rstrip("/"), concurrency
        self.identity = {"model": name, "server": self.server}
        self._client = openai.OpenAI(
            base_url=self.server, api_key=self._key or "none", max_retries=RETRIES, timeout=TIMEOUT
        )
        self._refused: set[str] = set()

    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling
    ) -> Iterator[tuple[int, list[Reply]]]:
        def replies(prompt: Prompt) -> list[Reply]:
            found: list[Reply] = []
            while (wanted := sampling.replies - len(found)) > 0:  # many servers ignore `n`
                choices = self._chat(
                    prompt,
                    n=wanted if wanted > 1 else None,
                    seed=(sampling.seed * 1009 + len(found)) % 2**31,
                    temperature=sampling.temperature,
                    top_k=sampling.top_k,
                    max_tokens=sampling.max_tokens,
                )
                found += [
                    Reply.of(self._masked(c.message.content or ""), c.finish_reason != "length")
                    for c in choices
                ]
            return found[: sampling.replies]

        return self._each(replies, prompts)

    def score(
        self, choices: Sequence[tuple[Prompt, Sequence[str]]]
    ) -> Iterator[tuple[int, list[float]]]:
        """A server will not score given text, so it is asked for an option's letter. Without
        log-probabilities, that letter gets all the weight."""

        def shares(choice: tuple[Prompt, Sequence[str]]) -> list[float]:
            prompt, options = choice
            asking, letters = prompt.lettered(options)
            weights = dict.fromkeys(letters, 0.0)
            reply = self._chat(asking, temperature=0, max_tokens=8, logprobs=True, top_logprobs=20)[
                0
            ]
            for first in ((reply.logprobs and reply.logprobs.content) or [])[:1]:
                for other in first.top_logprobs or ():
                    if (letter := other.token.strip(" (")) in weights:
                        weights[letter] += math.exp(other.logprob)
            text = (reply.message.content or "").strip()
            text = text.upper() if len(text) <= 3 else text
            said = re.search(rf"\b[{''.join(weights)}]\b(?! (?!is\b)[a-z])", text)
            if said and not any(weights.values()):
                weights[said[0]] = 1.0
            total = sum(weights.values())
            return [weight / total if total else 1 / len(options) for weight in weights.values()]

        return self._each(shares, choices)

    choose = score

    def embed(self, texts: Sequence[str]) -> Floats:
        def vectors(first: int) -> list[list[float]]:
            some = list(texts[first : first + EMBEDDED_AT_ONCE])
            found = self._client.embeddings.create(
                model=self.name, input=some, encoding_format="float"
            )
            return [row.embedding for row in sorted(found.data, key=lambda row: row.index)]

        parts = dict(self._each(vectors, range(0, len(texts), EMBEDDED_AT_ONCE)))
        return np.array([row for part in sorted(parts) for row in parts[part]], np.float32, ndmin=2)

    def _chat(self, prompt: Prompt, **options: Any) -> list[Any]:
        """Servers refuse different options. One that is refused is not sent again."""
        while True:
            body = {k: v for k, v in options.items() if v is not None and k not in self._refused}
            if "max_tokens" in self._refused:
                body["max_completion_tokens"] = options["max_tokens"]
            try:
                messages: Any = prompt.messages()
                reply = self._client.chat.completions.create(
                    model=self.name, messages=messages, extra_body=body
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                sent = [option for option in OPTIONAL if option in body]
                named = [
                    option
                    for option in sent
                    if re.search(rf"(?<![\w\\]){option}\b", _complaint(error))
                ]
                # One that does not say what it dislikes loses the options that are least common.
                blamed = named[:1] or [
                    o for o in sent if o in ("n", "top_k", "logprobs", "top_logprobs")
                ]
                if not blamed:
                    raise
                self._refused |= {*blamed, *(["top_logprobs"] if "logprobs" in blamed else [])}
            except openai.InternalServerError:
                if "n" not in body:
                    raise
                self._refused.add("n")
            else:
                if not getattr(reply, "choices", None):
                    said = self._masked(str(getattr(reply, "error", reply)))[:200]
                    raise InputError(f"{self.server}: its answer is not a chat completion: {said}")
                return list(reply.choices)

    def _each(
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[tuple[int, Result]]:
        """After a failure, what is under way is still finished and yielded: it is paid for."""
        failures: list[Exception] = []

        def attempt(index: int) -> list[tuple[int, Result]]:
            try:
                return [] if failures else [(index, work(items[index]))]
            except Exception as error:
                failures.append(error)
                return []

        # Unlike an executor's, these threads do not hold the process up after Ctrl-C.
        with ThreadPool(self.concurrency) as pool:
            for done in pool.imap_unordered(attempt, range(len(items))):
                yield from done
        failure = next(iter(failures), None)
        if isinstance(failure, InputError):
            raise failure
        if failure:
            raise InputError(self._explained(failure)) from None

    def _masked(self, text: str) -> str:
        """A placeholder such as "x" is no secret, and may be part of any word."""
        return text.replace(self._key, "***") if len(self._key) >= SHORTEST_KEY else text

    def _explained(self, error: BaseException) -> str:
        if isinstance(error, openai.AuthenticationError):
            return f"{self.server}: " + (
                f"refuses the key in {KEY}" if self._key else f"needs a key in {KEY}"
            )
        if isinstance(error, openai.APIConnectionError):
            return f"{self.server}: does not answer; the replies so far are cached"
        if not isinstance(error, openai.APIStatusError):
            return f"{self.server}: its answer is not in OpenAI's format"
        said = self._masked(f"status {error.status_code}: {_complaint(error)}")
        hint = (
            "; check the model's name, and that the URL ends in /v1"
            if error.status_code == 404
            else ""
        )
        return f"{self.server}: {said[:200]}{hint}"


def _complaint(error: openai.APIStatusError) -> str:
    return str(error.body or error.response.text)
