from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from .encoder import Count, Encoder
from .levels import Levels
from .pooling import Pool, record_attention
from .ragged import Indices, inverse, ranges, starts, take
from .rnn import BiLSTM

TreePooling = Literal["max", "mean", "attention", "root"]


class TreeEncoder(Encoder):
    """A network over binary trees, computed a level at a time across the batch.

    A subclass gives the leaves' states, and a cell that joins two states:
    (nodes, 2, state) -> (nodes, state). A state begins with its output `h`.

    With a `context_width`, a BiLSTM of that width reads the text first, and the
    leaves take its states in place of the tokens' vectors.

    For token states, a top-down pass gives each node a state for all that
    precedes it and one for all that follows. A token's state is a hidden layer
    over those two and its own leaf.
    """

    def __init__(
        self,
        *,
        input_width: int,
        leaf_width: int,
        make_cell: Callable[[], nn.Module],
        per_token: bool,
        width: int,
        pooling: TreePooling,
        context_width: Count,
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.pooling = pooling
        self.context = None
        if context_width:
            self.context = BiLSTM(
                input_width=input_width, per_token=True, width=context_width
            )
        self.leaf = nn.Linear(context_width or input_width, leaf_width)
        self.up = make_cell()
        if per_token:
            self.before = make_cell()
            self.after = make_cell()
            self.token = nn.Linear(3 * width, width)
        elif pooling != "root":
            self.pool = Pool(width=width, mode=pooling)

    def leaf_states(self, products: Tensor) -> Tensor:
        """Compute the leaves' states, given the outputs of `leaf`."""
        return products

    def forward(
        self,
        x: Tensor,
        lengths: Indices,
        depths: Indices,
        subtrees: Indices | None = None,
    ) -> Tensor:
        """Encode the trees in `depths`, whose form `Levels` describes.

        `subtrees` asks for the vectors of these in place of the texts'. Each is a
        row of three positions in `depths`: its first node, its root and its last.
        """
        width = self.output_width
        levels = Levels(lengths, depths)
        x = self.context(x, lengths) if self.context else self.dropout(x)
        leaves = self.leaf_states(self.leaf(x))
        states = self._ascend(leaves, levels)
        if self.per_token:
            context = self._descend(states, levels)[:, :, :width].flatten(1)
            y = self.token(torch.cat([leaves[:, :width], context], 1)).relu()
            return self.dropout(y)
        if subtrees is None:
            first, counts = starts(levels.node_counts), levels.node_counts
            roots = np.flatnonzero(depths == 0)
        else:
            first, roots, last = subtrees.T
            counts = last - first + 1
        if self.pooling == "root" and subtrees is None:
            return self.dropout(states[0][:, :width])
        nodes = torch.cat([level[:, :width] for level in states])
        if self.pooling == "root":
            return self.dropout(take(nodes, levels.node_positions[roots]))
        if self.pooling == "attention":
            record_attention(lambda: self._token_weights(nodes, levels))
        index = levels.node_positions[ranges(first, counts)]
        return self.dropout(self.pool(nodes, counts, index))

    def _token_weights(self, nodes: Tensor, levels: Levels) -> Tensor:
        """Hand the attention over each whole tree down to its tokens."""
        weights = self.pool.weights(nodes, levels.node_counts, levels.node_positions)
        return levels.share_among_tokens(take(weights, inverse(levels.node_positions)))

    def _ascend(self, tokens: Tensor, levels: Levels) -> list[Tensor]:
        """Compute the states of each level, roots first: (nodes, state)."""
        leaves = levels.split_tokens(tokens)
        states = [leaves[-1]]
        for level in reversed(range(len(levels) - 1)):
            inner = self.up(states[-1].unflatten(0, (-1, 2)))
            states.append(levels.merge(level, leaves[level], inner))
        return states[::-1]

    def _descend(self, states: list[Tensor], levels: Levels) -> Tensor:
        """Compute the states before and after each token: (tokens, 2, state)."""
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
