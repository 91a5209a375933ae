"""CERN as the paper writes it: one graph for each pair of a target and a candidate.

It shares only its weights with the package's.
"""

import torch

# Allen's 13 relations of [a, b] to [c, d], and whether the edge runs from the first to the second.
# The direction is the rule under Table 4: the earlier start, and then the earlier end.
ALLEN = {
    "before": (lambda a, b, c, d: b < c, True),
    "after": (lambda a, b, c, d: d < a, False),
    "equals": (lambda a, b, c, d: a == c and b == d, None),
    "starts": (lambda a, b, c, d: a == c and b < d, True),
    "started by": (lambda a, b, c, d: a == c and d < b, False),
    "finishes": (lambda a, b, c, d: b == d and c < a, False),
    "finished by": (lambda a, b, c, d: b == d and a < c, True),
    "meets": (lambda a, b, c, d: b == c, True),
    "met by": (lambda a, b, c, d: d == a, False),
    "overlaps": (lambda a, b, c, d: a < c < b < d, True),
    "overlapped by": (lambda a, b, c, d: c < a < d < b, False),
    "during": (lambda a, b, c, d: c < a and b < d, False),
    "contains": (lambda a, b, c, d: a < c and d < b, True),
}


def relation(first, second):
    return next(name for name, (holds, _) in ALLEN.items() if holds(*first, *second))


def edges_of(intervals):
    """(sender, receiver) pairs. Between equal intervals, the edge leaves the lower id."""
    edges = []
    for i, first in enumerate(intervals):
        for j, second in enumerate(intervals[i + 1 :], i + 1):
            onward = ALLEN[relation(first, second)][1]
            edges.append((j, i) if onward is False else (i, j))
    return edges


def logit(cern, features, times, target, candidate, edges=None):
    """Eq. 8 for one pair. `features` and `times` hold one video's events."""
    without = cern.without
    e = cern.embed(torch.cat([features, times], 1))  # Eq. 2
    edges = edges_of(times[:target].tolist()) if edges is None else edges
    j, i = torch.as_tensor(edges, dtype=torch.long).reshape(-1, 2).T  # from j to i
    ts, te = times.T

    d = torch.stack([ts[i] - ts[j], te[i] - te[j], ts[i] - te[j], te[i] - ts[j]], 1)  # Eq. 3
    temporal = 1 if "temporal" in without else cern.temporal(d)
    distance = ((ts[i] - ts[j]) ** 2 + (te[i] - te[j]) ** 2).sqrt()  # Eq. 13
    gamma = 1 if "penalty" in without else torch.exp(-cern.log_decay.exp() * distance)[:, None]
    # Eq. 5, in the order of products that costs least for one graph
    form = (torch.einsum("na,akb->nkb", e[:target], cern.bilinear) @ e[:target].T)[i, :, j]
    semantic = 1 if "semantic" in without else gamma * torch.tanh(form + cern.bias)
    r = temporal * semantic  # Eq. 6

    h = e[:target]
    neighbours = torch.bincount(i, minlength=target).clamp(1)[:, None]
    for layer in cern.layers:
        messages = torch.relu(layer.w3(torch.cat([h[j], r], 1)))  # Eq. 10
        f = layer.w1(torch.zeros_like(h).index_add(0, i, messages)) / neighbours  # Eq. 9
        if "message-skip" not in without:
            f = f + layer.w2(torch.zeros_like(h).index_add(0, i, h[j] + r)) / neighbours
        h = torch.relu(layer.w4(f) + (0 if "layer-skip" in without else h))  # Eq. 11
    return cern.head(torch.cat([h[candidate], cern.target(e[target])]))[0]
