from functools import partial

import torch
from torch import Tensor, nn

from .encoder import Count
from .tree_encoder import TreeEncoder, TreePooling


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


class TreeLSTM(TreeEncoder):
    """The binary TreeLSTM of Tai et al. (2015)."""

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        input_gate: bool = True,
        pooling: TreePooling = "max",
        context_width: Count = 0,
    ) -> None:
        super().__init__(
            input_width=input_width,
            leaf_width=2 * width,
            make_cell=partial(TreeCell, width=width, input_gate=input_gate),
            per_token=per_token,
            width=width,
            pooling=pooling,
            context_width=context_width,
        )

    def leaf_states(self, products: Tensor) -> Tensor:
        c, output = products.chunk(2, dim=1)
        return torch.cat([output.sigmoid() * c.tanh(), c], 1)
