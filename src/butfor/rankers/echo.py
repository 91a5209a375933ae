"""Echo: a ranker for logs, which sets each candidate against the target and against its rivals.

The paper's head adds a term for the candidate to one for the target, so it cannot tell that an
event handles the same thing as the target does.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from butfor.rankers.batches import Batch
from butfor.rankers.designs import Design
from butfor.rankers.encoders import Network

FARTHEST = 24  # events back, past which all distances are alike
FACTS = 5


class Echo(Network):
    one_pass = False

    def __init__(self, design: Design, inputs: int) -> None:
        super().__init__()
        width = design.width
        self.drop = nn.Dropout(design.dropout)
        self.candidate, self.target = nn.Linear(inputs, 2 * width), nn.Linear(inputs, 2 * width)
        self.metric = nn.Linear(inputs, 2 * width, bias=False)
        self.facts, self.back = nn.Linear(FACTS, width), nn.Embedding(FARTHEST + 1, width)
        self.mix = nn.Sequential(nn.Linear(4 * width, width), nn.GELU())
        self.onward, self.backward = (nn.GRU(width, width, batch_first=True) for _ in range(2))
        self.head = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, 1))

    def forward(self, features: Tensor, times: Tensor, batch: Batch) -> Tensor:
        at, dropped = (batch.timeline, batch.place), self.drop(features)
        back = batch.place[:, None] - torch.arange(times.shape[1], device=times.device)  # (T, N)
        plain, learned = (functional.normalize(x, dim=2) for x in (features, self.metric(dropped)))
        cosines = torch.cat([x @ x[at][..., None] for x in (plain, learned)], 2)
        since = (times[at][:, None, :1] - times).clamp(0).log1p()
        facts = torch.cat([4 * cosines, (cosines[..., :1] > 0.99).float(), since], 2)
        own, factor = self.candidate(dropped).chunk(2, 2)
        asked, other = self.target(dropped[at])[:, None].expand(-1, own.shape[1], -1).chunk(2, 2)
        where = self.facts(facts) + self.back(back.clamp(0, FARTHEST))
        pairs = self.mix(torch.cat([own, asked, factor.tanh() * other.tanh(), where], 2))
        mirror = (back - 1).clamp(0)[..., None]  # the backward pass starts just before the target
        later = self.backward(pairs.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        logits: Tensor = self.head(torch.cat([pairs, self.onward(pairs)[0], later], 2))
        return logits[..., 0]
