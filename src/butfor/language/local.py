"""Models that transformers runs on this machine: causal, sequence-to-sequence, and encoders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
)

from butfor.core.arrays import Floats
from butfor.core.errors import InputError
from butfor.language.packing import can_pack, generate_packed
from butfor.language.prompts import Prompt, Reply, Sampling
from butfor.language.sampler import Sampler
from butfor.learning.devices import choose_device, fastest_type
from butfor.learning.pretrained import load_part, load_weights, revision_of

ROWS = 96  # replies written at once; packed attention grows as its square
TOKENS = 8192  # of the texts in one padded batch, on a processor
ON_GPU = 4  # times as many of each
Tokens = list[int]


class Local:
    def __init__(self, name: str, device: str | None, brief: bool = False) -> None:
        self.name, self.device, self.brief = name, choose_device(device), brief
        self.identity = {"revision": revision_of(name)}  # a folder is the same by any path
        self.scale = ON_GPU if self.device.type == "cuda" else 1

    # Nothing is loaded until a reply is missing from the cache.
    @cached_property
    def config(self) -> Any:
        return load_part(AutoConfig, self.name)

    @cached_property
    def dtype(self) -> torch.dtype:
        """For a ``brief`` use, converting the weights would take longer than it saves."""
        if self.brief and self.device.type == "cpu" and self.config.dtype in (None, torch.float32):
            return torch.float32
        return fastest_type(self.device)

    @cached_property
    def tokenizer(self) -> Any:
        return load_part(AutoTokenizer, self.name)

    @cached_property
    def writer(self) -> Any:
        kind = AutoModelForSeq2SeqLM if self.config.is_encoder_decoder else AutoModelForCausalLM
        model = load_weights(kind, self.name, self.device, self.dtype)
        if not (
            self.config.is_encoder_decoder
            or getattr(self.config, "is_decoder", True)
            or type(model).__name__ in (self.config.architectures or ())
        ):
            raise InputError(f"model {self.name!r} is an encoder, and cannot write")
        return model

    @cached_property
    def encoder(self) -> Any:
        model = load_weights(AutoModel, self.name, self.device, self.dtype)
        return model.get_encoder() if self.config.is_encoder_decoder else model

    @cached_property
    def _ends(self) -> set[int]:
        ends = self.writer.generation_config.eos_token_id
        return {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}

    def _tokens(self, prompts: Sequence[Prompt], more: int) -> list[Tokens]:
        if chats := bool(self.tokenizer.chat_template):
            messages = [prompt.messages() for prompt in prompts]
            texts = self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        else:
            texts = [prompt.plain() for prompt in prompts]
        tokens: list[Tokens] = self.tokenizer(texts, add_special_tokens=not chats)["input_ids"]
        if not all(tokens):
            raise InputError("a prompt is empty")
        room = getattr(self.config, "max_position_embeddings", np.inf)
        if (longest := max(map(len, tokens)) + more) > room:
            raise InputError(
                f"a prompt and its reply need {longest:,} tokens, but {self.name} takes {room:,}"
            )
        return tokens

    def _padded(self, texts: Sequence[Tokens], left: bool = False) -> dict[str, Tensor]:
        side = "left" if left else "right"
        ids, mask = (
            torch.nn.utils.rnn.pad_sequence(rows, True, fill, side).to(self.device)
            for rows, fill in (
                ([torch.tensor(text) for text in texts], self.tokenizer.pad_token_id or 0),
                ([torch.ones(len(text), dtype=torch.long) for text in texts], 0),
            )
        )
        return {"input_ids": ids, "attention_mask": mask}

    @torch.no_grad()
    def generate(
        self, prompts: Sequence[Prompt], sampling: Sampling
    ) -> Iterator[tuple[int, list[Reply]]]:
        tokens, count = self._tokens(prompts, sampling.max_tokens), sampling.replies
        packs = can_pack(self.writer)
        budget = (
            np.inf
            if packs
            else self.scale * TOKENS / (1 if self.config.is_encoder_decoder else count)
        )
        rows = ROWS * self.scale * (8 if self.config.is_encoder_decoder else 1)
        for batch in _batches(tokens, max(1, rows // count), budget):
            given = [tokens[index] for index in batch]
            sampler = Sampler(given, sampling, self._ends, self.tokenizer, self.device)
            if packs:
                generate_packed(self.writer, given, sampler)
            else:
                self._generate_padded(given, sampler)
            replies = sampler.replies()
            yield from (
                (index, replies[at * count : (at + 1) * count]) for at, index in enumerate(batch)
            )

    def _generate_padded(self, prompts: list[Tokens], sampler: Sampler) -> None:
        """An ordinary batch, from which each row leaves when its reply ends."""
        model, count = self.writer, sampler.sampling.replies
        given = self._padded(prompts, left=not self.config.is_encoder_decoder)
        mask = given["attention_mask"].repeat_interleave(count, 0)
        if self.config.is_encoder_decoder:
            read = model.get_encoder()(**given).last_hidden_state.repeat_interleave(count, 0)
            tokens = torch.full_like(mask[:, :1], model.generation_config.decoder_start_token_id)
        else:
            tokens = given["input_ids"].repeat_interleave(count, 0)
        cache = None
        while len(tokens):
            if self.config.is_encoder_decoder:
                inputs = {"decoder_input_ids": tokens, "encoder_outputs": (read,)}
            else:
                places = (mask.cumsum(1) - 1).clamp(0)[:, -tokens.shape[1] :]
                inputs = {"input_ids": tokens, "position_ids": places, "logits_to_keep": 1}
            output = model(**inputs, attention_mask=mask, cache=cache, use_cache=True)
            picked, kept = sampler.pick(output.logits[:, -1])
            cache, tokens = output.cache, picked[:, None]
            if len(kept) < len(mask):
                cache.batch_select_indices(kept)
                mask = mask[kept]
                read = read[kept] if self.config.is_encoder_decoder else None
            if not self.config.is_encoder_decoder:
                mask = torch.nn.functional.pad(mask, (0, 1), value=1)

    @torch.no_grad()
    def score(
        self, choices: Sequence[tuple[Prompt, Sequence[str]]]
    ) -> Iterator[tuple[int, list[float]]]:
        """By the mean log-probability of an option's tokens, so that a short one has no edge."""
        seq2seq = self.config.is_encoder_decoder
        space = "" if seq2seq or self.tokenizer.chat_template else " "
        options = [
            self.tokenizer([space + text for text in texts], add_special_tokens=seq2seq)[
                "input_ids"
            ]
            for _, texts in choices
        ]
        if not all(map(all, options)):
            raise InputError("an option is empty")
        prompts = self._tokens(
            [prompt for prompt, _ in choices], max(len(o) for each in options for o in each)
        )
        for batch in _batches(prompts, ROWS, self.scale * TOKENS / max(map(len, options))):
            pairs = [(prompts[index], option) for index in batch for option in options[index]]
            labels, counted = self._padded(
                [option for _, option in pairs], left=not seq2seq
            ).values()
            if seq2seq:
                logits = self.writer(
                    **self._padded([prompt for prompt, _ in pairs]), labels=labels
                ).logits
            else:
                given = self._padded([prompt + option[:-1] for prompt, option in pairs], left=True)
                places = (given["attention_mask"].cumsum(1) - 1).clamp(0)
                logits = self.writer(
                    **given, position_ids=places, logits_to_keep=labels.shape[1]
                ).logits
            logs = logits.float().log_softmax(-1).take_along_dim(labels[..., None], 2)[..., 0]
            means = logs.where(counted > 0, 0).sum(1) / counted.sum(1)
            for index, each in zip(
                batch, means.split([len(options[index]) for index in batch]), strict=True
            ):
                yield index, each.softmax(0).tolist()

    @torch.no_grad()
    def choose(
        self, choices: Sequence[tuple[Prompt, Sequence[str]]]
    ) -> Iterator[tuple[int, list[float]]]:
        """One pass a question, however many options it has."""
        seq2seq = self.config.is_encoder_decoder
        space = "" if seq2seq or self.tokenizer.chat_template else " "
        asked = [prompt.lettered(options) for prompt, options in choices]
        letters = [
            [self.tokenizer.encode(space + each, add_special_tokens=False)[-1] for each in listed]
            for _, listed in asked
        ]
        prompts = self._tokens([prompt for prompt, _ in asked], 1)
        for batch in _batches(prompts, ROWS, self.scale * TOKENS / 4):
            given = self._padded([prompts[index] for index in batch], left=not seq2seq)
            mask = given["attention_mask"]
            more: dict[str, Any]
            if seq2seq:
                first = self.writer.generation_config.decoder_start_token_id
                more = {"decoder_input_ids": torch.full_like(mask[:, :1], first)}
            else:
                more = {"position_ids": (mask.cumsum(1) - 1).clamp(0), "logits_to_keep": 1}
            logits = self.writer(**given, **more, use_cache=False).logits[:, -1].float()
            for index, row in zip(batch, logits, strict=True):
                yield index, row[letters[index]].softmax(0).tolist()

    def tokens(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[Tokens]:
        """For the encoder. A pair of texts is read as one."""
        return self.tokenizer(list(texts), truncation=True)["input_ids"] if texts else []

    @torch.no_grad()
    def _encoded(self, tokens: list[Tokens]) -> Iterator[tuple[int, Tensor]]:
        for batch in _batches(tokens, len(tokens), self.scale * TOKENS / 4):
            given = self._padded([tokens[index] for index in batch])
            hidden = self.encoder(**given).last_hidden_state.cpu()
            yield from ((at, row[: len(tokens[at])]) for at, row in zip(batch, hidden, strict=True))

    def words(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[Tensor]:
        """For each, (tokens, width)."""
        found = dict(self._encoded(self.tokens(texts)))
        return [found[at] for at in range(len(texts))]

    def embed(self, texts: Sequence[str]) -> Floats:
        """The mean over tokens."""
        found = np.zeros((len(texts), self.config.hidden_size), np.float32)
        for at, words in self._encoded(self.tokens(texts)):
            found[at] = words.mean(0, dtype=torch.float32).numpy()
        return found


def _batches(texts: Sequence[Tokens], rows: int, tokens: float) -> Iterator[list[int]]:
    """Indices by length, so that little is padding."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        if batch and (len(batch) >= rows or (len(batch) + 1) * len(texts[index]) > tokens):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
