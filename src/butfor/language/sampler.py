"""Choosing tokens for a batch of replies."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from butfor.language.prompts import Reply, Sampling


class Sampler:
    """A row is one reply; a prompt's rows are adjacent. Each row's chance comes from the seed and
    its own prompt, so its reply does not hang on what else is in the batch."""

    def __init__(
        self,
        prompts: Sequence[list[int]],
        sampling: Sampling,
        ends: Collection[int],
        tokenizer: Any,
        device: torch.device,
    ) -> None:
        self.sampling, self.ends, self.tokenizer = sampling, ends, tokenizer
        shape = (sampling.replies, sampling.max_tokens)
        draws = [
            np.random.default_rng([sampling.seed, *prompt]).random(shape, np.float32)
            for prompt in prompts
        ]
        self._draws = torch.from_numpy(np.concatenate(draws)).to(device)  # (rows, steps)
        self._written: list[list[int]] = [[] for _ in self._draws]
        self._ended = [False] * len(self._written)
        self._logs = torch.zeros(len(self._written), device=device)
        self.rows = list(range(len(self._written)))
        """Those that are still being written."""

    def pick(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """From (rows, vocabulary) logits: the next tokens of the rows that go on, and where those
        rows were among the given ones."""
        _, temperature, top_k, longest, _ = self.sampling
        step = len(self._written[self.rows[0]])
        best, tokens = logits.topk(min(top_k, logits.shape[1]) if temperature else 1)
        shares = (best.float() / (temperature or 1)).softmax(1).cumsum(1)
        choice = (shares[:, :-1] < self._draws[self.rows, step, None]).sum(1, keepdim=True)
        tokens, kept = tokens.gather(1, choice)[:, 0], []
        self._logs[self.rows] += best.gather(1, choice)[:, 0] - logits.float().logsumexp(1)
        for at, (row, token) in enumerate(zip(self.rows, tokens.tolist(), strict=True)):
            written = self._written[row]
            if token in self.ends:
                self._ended[row] = True
                continue
            written.append(token)
            if step + 1 < longest and not self._has_line(written):
                kept.append(at)
        self.rows = [self.rows[at] for at in kept]
        places = torch.tensor(kept, dtype=torch.long, device=logits.device)
        return tokens[places], places

    def _has_line(self, written: list[int]) -> bool:
        return (
            "\n" in self.tokenizer.decode(written[-1])
            and "\n" in self.tokenizer.decode(written).lstrip()
        )

    def replies(self) -> list[Reply]:
        texts = self.tokenizer.batch_decode(self._written, skip_special_tokens=True)
        return list(map(Reply.of, texts, self._ended, self._logs.exp().tolist()))
