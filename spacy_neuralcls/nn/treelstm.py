from typing import Literal

import torch
from torch import Tensor, nn

from .encoder import Encoder
from .levels import Levels
from .ragged import Indices, pool

TreePooling = Literal["max", "mean", "root"]


class TreeCell(nn.Module):
    """Joins a left and a right state. A state is `[h; c]`.

    `c = l*c_l + r*c_r + candidate` and `h = o*tanh(c)`. With `input_gate` the
    candidate is gated too, as in Tai et al. (2015).
    """

    def __init__(self, *, width: int, input_gate: bool) -> None:
        super().__init__()
        self.width = width
        # Rows: the candidate, then the gates l, r, o and i.
        self.linear = nn.Linear(2 * width, (5 if input_gate else 4) * width)

    def forward(self, pairs: Tensor) -> Tensor:
        """(nodes, 2, 2 * width) -> (nodes, 2 * width)"""
        h, c = pairs.chunk(2, dim=2)
        c_left, c_right = c.unbind(1)
        scores = self.linear(h.flatten(1))
        candidate, gates = scores.split([self.width, scores.shape[1] - self.width], 1)
        left, right, output, *input_gate = gates.sigmoid().split(self.width, 1)
        candidate = candidate.tanh()
        if input_gate:
            candidate = input_gate[0] * candidate
        c = (left * c_left).add_(right * c_right).add_(candidate)
        return torch.cat([output * c.tanh(), c], 1)


class TreeLSTM(Encoder):
    """A binary TreeLSTM, computed a level at a time across the whole batch.

    For the token view a top-down pass gives each node a state for all that
    precedes it and one for all that follows. A token's state is a hidden layer
    over those two and its own leaf.
    """

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        input_gate: bool,
        pooling: TreePooling,
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.pooling = pooling
        self.leaf = nn.Linear(input_width, 2 * width)
        self.up = TreeCell(width=width, input_gate=input_gate)
        if per_token:
            self.before = TreeCell(width=width, input_gate=input_gate)
            self.after = TreeCell(width=width, input_gate=input_gate)
            self.token = nn.Linear(3 * width, width)

    def forward(self, x: Tensor, lengths: Indices, depths: Indices) -> Tensor:
        """`depths` gives the trees, in the form that `Levels` describes."""
        width = self.output_width
        levels = Levels(lengths, depths)
        c, output = self.leaf(self.dropout(x)).chunk(2, dim=1)
        h = output.sigmoid() * c.tanh()
        states = self._ascend(torch.cat([h, c], 1), levels)
        if self.per_token:
            context = self._descend(states, levels)[:, :, :width].flatten(1)
            y = self.token(torch.cat([h, context], 1)).relu()
        elif self.pooling == "root":
            y = states[0][:, :width]
        else:
            nodes = torch.cat([level[:, :width] for level in states])
            y = pool(nodes, levels.node_counts, self.pooling, levels.node_positions)
        return self.dropout(y)

    def _ascend(self, tokens: Tensor, levels: Levels) -> list[Tensor]:
        """The states of each level, roots first: (nodes, 2 * width)."""
        leaves = levels.split_tokens(tokens)
        states = [leaves[-1]]
        for level in reversed(range(len(levels) - 1)):
            inner = self.up(states[-1].unflatten(0, (-1, 2)))
            states.append(levels.merge(level, leaves[level], inner))
        return states[::-1]

    def _descend(self, states: list[Tensor], levels: Levels) -> Tensor:
        """The states before and after each token: (tokens, 2, 2 * width)."""
        context = states[0].new_zeros(len(states[0]), 2, states[0].shape[1])
        leaves = []
        for level, children in enumerate(states[1:]):
            finished, parents = levels.separate(level, context)
            leaves.append(finished)
            before, after = parents.unbind(1)
            left, right = children.unflatten(0, (-1, 2)).unbind(1)
            after_left = self.after(torch.stack([right, after], 1))
            before_right = self.before(torch.stack([before, left], 1))
            context = torch.stack([before, after_left, before_right, after], 1)
            context = context.view(len(children), 2, -1)
        return levels.join_tokens([*leaves, context])
