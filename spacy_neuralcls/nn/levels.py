import numpy as np
import torch
from torch import Tensor

from .ragged import Indices, inverse, starts, take


class Levels:
    """The nodes of a batch of binary trees, grouped by their depth.

    `depths` lists each tree's nodes from left to right, so leaves alternate
    with inner nodes: 2n - 1 entries for n leaves. Each level keeps that order.
    The children of a level's i-th inner node are therefore nodes 2i and 2i + 1
    of the next level, and level 0 holds the roots, one for each text.
    """

    def __init__(self, lengths: Indices, depths: Indices) -> None:
        self.node_counts = 2 * lengths - 1
        first = np.repeat(starts(self.node_counts), self.node_counts)
        is_leaf = (np.arange(len(depths)) - first) % 2 == 0
        order = np.argsort(depths, kind="stable")
        # Where each node, and each token, lands once the levels are joined.
        self.node_positions = inverse(order)
        self._token_order = np.argsort(depths[is_leaf], kind="stable")
        self._leaf_counts = np.bincount(depths[is_leaf]).tolist()
        masks = np.split(is_leaf[order], np.cumsum(np.bincount(depths))[:-1])
        self._leaves_first = [np.argsort(~mask, kind="stable") for mask in masks]

    def __len__(self) -> int:
        return len(self._leaves_first)

    def split_tokens(self, rows: Tensor) -> tuple[Tensor, ...]:
        """Split a row for each token into the leaves of each level."""
        return take(rows, self._token_order).split(self._leaf_counts)

    def join_tokens(self, leaves: list[Tensor]) -> Tensor:
        """Join the leaves of each level into a row for each token."""
        return take(torch.cat(leaves), inverse(self._token_order))

    def merge(self, level: int, leaves: Tensor, inner: Tensor) -> Tensor:
        """Interleave a level's leaves and inner nodes from left to right."""
        if not len(leaves):
            return inner
        return take(torch.cat([leaves, inner]), inverse(self._leaves_first[level]))

    def separate(self, level: int, nodes: Tensor) -> tuple[Tensor, ...]:
        """Separate a level's nodes into its leaves and its inner nodes."""
        count = self._leaf_counts[level]
        return take(nodes, self._leaves_first[level]).split([count, len(nodes) - count])

    def share_among_tokens(self, amounts: Tensor) -> Tensor:
        """Split each node's amount evenly among the tokens under it, and sum.

        (nodes,), with the levels joined -> (tokens,)
        """
        ones = amounts.new_ones(len(self._token_order)).split(self._leaf_counts)
        sizes = [ones[-1]]
        for level in reversed(range(len(self) - 1)):
            sizes.append(self.merge(level, ones[level], sizes[-1].view(-1, 2).sum(1)))
        sizes.reverse()
        shares = (amounts / torch.cat(sizes)).split([len(level) for level in sizes])
        leaves, inherited = [], torch.zeros_like(shares[0])
        for level, own in enumerate(shares):
            finished, parents = self.separate(level, own + inherited)
            leaves.append(finished)
            inherited = parents.repeat_interleave(2)
        return self.join_tokens(leaves)
