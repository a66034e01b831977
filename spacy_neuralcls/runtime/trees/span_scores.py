"""One score for every span, from a hidden layer over its two edges and its size."""

import numpy as np

from ..checks import require
from ..engine import chosen_kernels, native
from ..native.packing import FLOAT_PANEL, pad
from .chart import Indices, all_spans, check_lengths, span_counts


def score_spans(
    edges: np.ndarray, sizes: np.ndarray, weights: np.ndarray, lengths: Indices
) -> np.ndarray:
    """`relu(start + end + size) @ weights`, in the order of `all_spans`.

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
