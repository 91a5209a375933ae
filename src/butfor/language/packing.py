"""Many replies written in one sequence, as a tree.

Prompts begin with the same instruction and examples, and a prompt's replies share all of it. In
one sequence, with a mask that shows each token only its own branch, whatever is shared is computed
and stored once, and nothing is padding.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from butfor.language.sampler import Sampler

EVERY = -1  # as a token's prompt or row: it belongs to them all


def can_pack(model: Any) -> bool:
    """Whether the model knows of positions only what the mask and ``position_ids`` tell it."""
    config = model.config
    window = getattr(config, "sliding_window", None)
    kinds = set(getattr(config, "layer_types", None) or ["full_attention"])
    return bool(
        not config.is_encoder_decoder
        and model.is_backend_compatible()
        and not window
        and kinds == {"full_attention"}
    )


def generate_packed(model: Any, prompts: Sequence[list[int]], sampler: Sampler) -> None:
    device, count = model.device, sampler.sampling.replies
    shared = next(
        (at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1),
        len(prompts[0]),
    )
    shared = min(shared, min(map(len, prompts)) - 1)  # each prompt keeps a last token of its own
    # A token's id, position, prompt and row.
    entries = [(token, place, EVERY, EVERY) for place, token in enumerate(prompts[0][:shared])]
    for index, prompt in enumerate(prompts):
        entries += [(prompt[place], place, index, EVERY) for place in range(shared, len(prompt))]
    lengths = torch.tensor(list(map(len, prompts)), device=device)
    last = (lengths - shared).cumsum(0) + shared - 1
    known = fresh = torch.tensor(entries, device=device).T

    output = _read(model, fresh, known, None, last)
    logits, step = output.logits[0].repeat_interleave(count, 0), 0
    while len(tokens := sampler.pick(logits)[0]):
        rows = torch.tensor(sampler.rows, device=device)
        fresh = torch.stack([tokens, lengths[rows // count] + step, rows // count, rows])
        known = torch.cat([known, fresh], 1)
        output = _read(model, fresh, known, output.cache, 0)
        logits, step = output.logits[0], step + 1


def _read(model: Any, fresh: Tensor, known: Tensor, cache: Any, keep: Tensor | int) -> Any:
    """Run the (4, tokens) ``fresh`` entries, with which the ``known`` ones end."""
    ours, theirs = fresh[1:, :, None], known[1:, None]
    seen = (theirs[0] <= ours[0]) & ((theirs[1:] == ours[1:]) | (theirs[1:] == EVERY)).all(0)
    mask = torch.where(seen, 0.0, -torch.inf).to(model.dtype)[None, None]
    return model(
        fresh[:1],
        position_ids=fresh[1:2],
        attention_mask=mask,
        cache=cache,
        use_cache=True,
        logits_to_keep=keep,
    )
