"""One score for every span, from a hidden layer over its two edges and its size."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..checks import require
from ..engine import chosen_kernels, native
from ..native.packing import FLOAT_PANEL, pad
from ..parts import Matrix
from ..reference_layers import multiply
from .chart import Indices, all_spans, check_lengths, span_counts


class Edges:
    """The rows of each edge between words, from the states on its two sides.

    `outside` has what stands before a sentence's first word, and after its last.
    """

    def __init__(self, matrix: Matrix, outside: np.ndarray) -> None:
        require(outside.shape == (2, matrix.inputs // 2), "a state for each side")
        self._outside, self._outputs = outside, matrix.outputs
        self._multiply: Callable[[np.ndarray], np.ndarray] = (
            partial(multiply, matrix)
            if (kernels := chosen_kernels()) == "numpy"
            else native.Product(matrix, kernels)
        )

    def run(self, states: np.ndarray, lengths: Indices) -> np.ndarray:
        """Compute the rows that `score_spans` takes: (edges, 2, width)."""
        shape = len(states) + len(lengths), *self._outside.shape
        sides = np.empty(shape, np.float32)
        lasts = np.cumsum(lengths + 1) - 1
        sides[lasts - lengths, 0], sides[lasts, 1] = self._outside
        before_word = np.delete(np.arange(len(sides)), lasts)
        sides[before_word, 1] = sides[before_word + 1, 0] = states
        rows = self._multiply(sides.reshape(len(sides), -1))
        return rows[:, : self._outputs].reshape(len(sides), 2, -1)


def score_spans(
    edges: np.ndarray, sizes: np.ndarray, weights: np.ndarray, lengths: Indices
) -> np.ndarray:
    """Score `all_spans`, in order, as `relu(start + end + size) @ weights`.

    `edges` is (edges, 2, width): a row as a start and one as an end, for each of the
    n + 1 edges of each sentence. `sizes` has a row for one word, two words and so on,
    and the last serves all longer spans.
    """
    lengths, width = check_lengths(lengths), len(weights)
    require(edges.shape == ((lengths + 1).sum(), 2, width), "two rows for each edge")
    require(len(sizes) and sizes.shape[1:] == (width,), "rows for the sizes")
    if (kernels := chosen_kernels()) == "numpy":
        return span_hidden(edges, sizes, lengths) @ weights
    edges, sizes, weights = (
        np.ascontiguousarray(pad(x, FLOAT_PANEL, axis=x.ndim - 1), np.float32)
        for x in (edges, sizes, weights)
    )
    scores = np.empty(span_counts(lengths).sum(), np.float32)
    native.score_spans(edges, sizes, weights, lengths, scores, kernels)
    return scores


def span_hidden(
    edges: np.ndarray,
    sizes: np.ndarray,
    lengths: Indices,
    spans: Indices | slice = slice(None),
) -> np.ndarray:
    """The hidden layer of these spans: (spans, width)."""
    sentence, start, end = (x[spans] for x in all_spans(lengths))
    first = (np.cumsum(lengths + 1) - (lengths + 1))[sentence]
    hidden = edges[first + start, 0] + edges[first + end, 1]
    hidden += sizes[np.minimum(end - start, len(sizes)) - 1]
    return np.maximum(hidden, 0, out=hidden)
