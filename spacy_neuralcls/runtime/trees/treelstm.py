"""A TreeLSTM from words to a vector for each phrase."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..checks import require
from ..engine import Engine, native
from ..parts import Matrix
from ..reference_layers import multiply

Pooling = Literal["max", "mean", "root"]

# A state has whole vectors of the widest instructions.
WIDTH_MULTIPLE = 16
# The states of about this many words stay in the CPU's cache.
PART_WORDS = 512


class Text(NamedTuple):
    """A text and its tree. `depths` go left to right, so word i is entry 2i.

    Each of the `phrases` is the start and the end of a node.
    """

    words: list[str]
    depths: np.ndarray
    phrases: Sequence[tuple[int, int]]


class TreeLSTM:
    """Runs a TreeLSTM. `leaves` gives each word's cell, and then its output gate.

    `cell` takes two children's states. It gives the candidate, and then the gates:
    left, right, output and perhaps input. Each of these has the `width`, padded with
    zeros to a multiple of `WIDTH_MULTIPLE`.
    """

    def __init__(
        self, leaves: Engine, cell: Matrix, pooling: Pooling, width: int
    ) -> None:
        self.leaves, self.pooling, self.width = leaves, pooling, width
        units = width + -width % WIDTH_MULTIPLE
        require(cell.inputs == 2 * units, "two states in whole vectors")
        require(cell.outputs in (4 * units, 5 * units), "four or five gates")
        network = leaves.network
        fits = network and not network.pooling and network.output_width == 2 * units
        require(fits, "two products for each unit of a leaf")
        self._cell: Any = (
            ReferenceCell(cell, pooling)
            if leaves.kernels == "numpy"
            else native.TreeCell(cell, pooling, leaves.kernels)
        )

    def run(self, texts: Sequence[Text]) -> np.ndarray:
        """Compute a vector for each phrase. Each text must have a word or more."""
        nothing = np.empty((0, self.width), np.float32)
        return np.concatenate([nothing, *map(self._run_part, _in_parts(texts))])

    def _run_part(self, texts: Sequence[Text]) -> np.ndarray:
        products, _ = self.leaves.run_words([text.words for text in texts])
        forest = Forest(texts)
        pooled = self._cell.run(products, forest.leaves, forest.inner)
        vectors = pooled[forest.phrases, : self.width]
        if self.pooling == "mean":
            vectors /= forest.phrase_nodes[:, None]
        return vectors


class Forest:
    """The places of some trees' nodes, when they are listed level by level.

    The roots come first. The children of the k-th inner node are the k-th pair after
    them, so one product takes many pairs as they lie.
    """

    def __init__(self, texts: Sequence[Text]) -> None:
        sizes = np.array([len(text.depths) for text in texts])
        require(sizes.tolist() == [2 * len(t.words) - 1 for t in texts], "binary trees")
        # With -1 before and after each tree, every word has an odd position.
        depths = np.concatenate([x for t in texts for x in ([-1], t.depths)] + [[-1]])
        require(np.count_nonzero(depths < 0) == len(texts) + 1, "no negative depth")
        order = np.argsort(depths, kind="stable")[len(texts) + 1 :]
        places = np.empty_like(depths)
        places[order] = np.arange(len(order))
        self.leaves = places[1::2].copy()
        self.inner = np.flatnonzero(order % 2 == 0)
        first_child = np.zeros_like(depths)
        first_child[order[self.inner]] = len(texts) + 2 * np.arange(len(self.inner))

        bounds = np.array([x for t in texts for x in t.phrases], np.int64).reshape(
            -1, 2
        )
        owners = np.repeat(np.arange(len(texts)), [len(t.phrases) for t in texts])
        offsets = np.cumsum(sizes + 1) - (sizes + 1)
        before, after = offsets[owners] + 2 * bounds.T
        # A phrase's parent is the deeper of the two nodes beside it.
        is_right = depths[before] > depths[after]
        parents = np.where(is_right, before, after)
        is_root = depths[parents] < 0
        self.phrases = np.where(is_root, owners, first_child[parents] + is_right)
        self.phrase_nodes = after - before - 1


class ReferenceCell:
    """The cell in numpy, with the kernels' own tanh so that int8 inputs round alike."""

    def __init__(self, matrix: Matrix, pooling: Pooling) -> None:
        self.matrix, self.pooling = matrix, pooling

    @np.errstate(all="ignore")
    def run(
        self, products: np.ndarray, leaves: np.ndarray, inner: np.ndarray
    ) -> np.ndarray:
        """Each node's vector: its state, or the maximum or the sum over its subtree."""
        width, roots = self.matrix.inputs // 2, len(leaves) - len(inner)
        h, c, pooled = np.zeros((3, len(leaves) + len(inner), width), np.float32)
        c[leaves], output = np.split(products, 2, axis=1)
        h[leaves] = pooled[leaves] = _sigmoid(output) * _tanh(c[leaves])
        end = len(inner)
        while end:
            first = min(max((inner[end - 1] - roots) // 2 + 1, 0), end - 1)
            nodes, pairs = inner[first:end], slice(roots + 2 * first, roots + 2 * end)
            scores = multiply(self.matrix, h[pairs].reshape(-1, 2 * width))
            candidate, gates = _tanh(scores[:, :width]), _sigmoid(scores[:, width:])
            left, right, output, *gate = np.split(gates, len(gates.T) // width, axis=1)
            candidate = gate[0] * candidate if gate else candidate
            c[nodes] = left * c[pairs][::2] + right * c[pairs][1::2] + candidate
            h[nodes] = pooled[nodes] = output * _tanh(c[nodes])
            if self.pooling != "root":
                pool = np.maximum if self.pooling == "max" else np.add
                pooled[nodes] = pool(
                    pool(h[nodes], pooled[pairs][::2]), pooled[pairs][1::2]
                )
            end = first
        return pooled


def _in_parts(texts: Sequence[Text]) -> Iterator[Sequence[Text]]:
    first = words = 0
    for end, text in enumerate(texts, 1):
        words += len(text.words)
        if words >= PART_WORDS or end == len(texts):
            yield texts[first:end]
            first, words = end, 0


def _tanh(x: np.ndarray) -> np.ndarray:
    """Lambert's continued fraction for x / 2, and then the double angle."""
    x = (x * 0.5).clip(-4.97, 4.97)
    square = x * x
    p = (((square + 378) * square + 17325) * square + 135135) * x
    q = ((square * 28 + 3150) * square + 62370) * square + 135135
    return 2 * p * q / (p * p + q * q)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return _tanh(x * 0.5) * 0.5 + 0.5
