"""One binary tree over a whole text, from any set of nested phrases."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..runtime.engine import chosen_kernels, native
from .shapes import Bounds, balanced


def binarize(size: int, phrases: Iterable[Bounds]) -> list[Bounds]:
    """List the `size - 1` inner nodes of a binary tree that contains `phrases`.

    Unary chains collapse. More than two children, such as a text's sentences,
    are joined as a balanced tree, which keeps the result shallow.
    """
    inner = {(start, end) for start, end in phrases if 1 < end - start < size}
    nodes: list[Bounds] = []
    # Each open node's end, and the boundaries between its children so far.
    stack = [(size, [0])]

    def close() -> None:
        end, cuts = stack.pop()
        if cuts[-1] < end:
            cuts.extend(range(cuts[-1] + 1, end + 1))
        if len(cuts) == 3:
            nodes.append((cuts[0], end))
        else:
            nodes.extend((cuts[i], cuts[j]) for i, j in balanced(len(cuts) - 1))

    for start, end in sorted(inner, key=lambda bounds: (bounds[0], -bounds[1])):
        while stack[-1][0] <= start:
            close()
        parent_end, cuts = stack[-1]
        if end > parent_end:
            raise ValueError(
                f"The phrase over tokens {start} to {end} crosses one that ends at "
                f"{parent_end}, so the spans do not form a tree."
            )
        cuts.extend(range(cuts[-1] + 1, start + 1))
        cuts.append(end)
        stack.append((end, [start]))
    while stack:
        close()
    return nodes


def node_depths(size: int, phrases: Iterable[Bounds]) -> NDArray[np.int64]:
    """Find the depth of each node of the binarised tree, from left to right.

    Token i is entry 2i. Between two tokens stands the node that joins them.
    """
    phrases = tuple(phrases)
    if chosen_kernels() != "numpy":
        depths = native.find_depths(size, phrases)
        # Where the phrases cross, `binarize` says which.
        if depths is not None:
            return depths
    starts, ends = np.array(binarize(size, phrases), dtype=np.int64).reshape(-1, 2).T
    opened = np.bincount(2 * starts, minlength=2 * size)
    closed = np.bincount(2 * ends - 1, minlength=2 * size)
    depths = np.cumsum(opened - closed)[:-1]
    # An inner node covers its own position too.
    depths[1::2] -= 1
    return depths


def find_subtrees(
    depths: NDArray[np.int64], phrases: Iterable[Bounds]
) -> NDArray[np.int64]:
    """Find each phrase's first node, root and last node in `depths`: (phrases, 3)."""
    ends = ((2 * start, 2 * end - 2) for start, end in phrases)
    rows = [(i, i + depths[i : j + 1].argmin() if i < j else i, j) for i, j in ends]
    return np.array(rows, dtype=np.int64).reshape(-1, 3)
