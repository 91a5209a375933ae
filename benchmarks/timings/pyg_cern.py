"""CERN's edges and layers on PyTorch Geometric."""

import torch
from torch_geometric.nn import MessagePassing


class Layer(MessagePassing):
    def __init__(self, weights):
        super().__init__(aggr="mean")
        self.weights = weights

    def forward(self, x, edge_index, edge_attr):
        messages, skips = self.propagate(edge_index, x=x, edge_attr=edge_attr).chunk(2, 1)
        return torch.relu(x + self.weights.w4(self.weights.w1(messages) + self.weights.w2(skips)))

    def message(self, x_j, edge_attr):
        message = torch.relu(self.weights.w3(torch.cat([x_j, edge_attr], 1)))
        return torch.cat([message, x_j + edge_attr], 1)


class Relations(MessagePassing):
    """Eqs. 3 to 6 as an edge update. Each event meets W once here too."""

    def forward(self, cern, x, times, edge_index):
        halves = x @ cern.bilinear.flatten(1)
        d, form = self.edge_updater(edge_index, x=x, halves=halves, times=times)
        gamma = torch.exp(-cern.log_decay.exp() * d[:, :2].norm(dim=1, keepdim=True))
        return cern.temporal(d) * gamma * torch.tanh(form + cern.bias)

    def edge_update(self, x_j, halves_i, times_i, times_j):
        form = halves_i.view(len(x_j), -1, x_j.shape[1]) @ x_j[..., None]
        return torch.cat([times_i - times_j, times_i - times_j.flip(1)], 1), form[..., 0]


def on_pyg(cern, our_edges):
    """`Cern.refine` on PyTorch Geometric, with the same weights."""
    layers, relations = [Layer(weights) for weights in cern.layers], Relations()

    def refine(events, times, batch):
        hidden, times = (each[:, :-1].transpose(0, 1).contiguous() for each in (events, times))
        count, size, width = hidden.shape
        pairs = torch.tril_indices(count, count, -1, device=hidden.device).flip(0)
        index = (pairs[..., None] * size + torch.arange(size, device=hidden.device)).flatten(1)
        x = hidden.view(-1, width)
        if our_edges:
            attributes = cern.edges(hidden, times, 0, count).relation.view(-1, width)
        else:
            attributes = relations(cern, x, times.view(-1, 2), index)
        for layer in layers:
            x = layer(x, index, attributes)
        return torch.nn.functional.pad(x.view_as(hidden).transpose(0, 1), (0, 0, 0, 1))

    return refine
