"""CKY over a score for every span, for many sentences at once.

Scores are one flat array: each sentence's spans in turn, as `all_spans` lists them.
"""

import functools
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..checks import require
from ..engine import chosen_kernels, native

Indices = NDArray[np.int64]

# Sentences share a chart until the shortest is this share of the longest.
MIN_FILL = 0.7
Counts = TypeVar("Counts", int, Indices)


def span_counts(lengths: Counts) -> Counts:
    return lengths * (lengths + 1) // 2


def span_index(start: Counts, end: Counts) -> Counts:
    """A span's place in its sentence. It does not depend on the sentence's length."""
    return span_counts(end - 1) + start


def all_spans(lengths: Indices) -> tuple[Indices, Indices, Indices]:
    """The sentence, the start and the end of every span, ordered by end."""
    counts = span_counts(lengths)
    bounds = np.concatenate([_bounds(size) for size in lengths.tolist()], axis=1)
    return np.repeat(np.arange(len(lengths)), counts), bounds[0], bounds[1]


@functools.lru_cache(maxsize=256)
def _bounds(size: int) -> Indices:
    last, first = np.tril_indices(size)
    return np.stack([first, last + 1])


def check_lengths(lengths: Indices) -> Indices:
    require(lengths.ndim == 1 and lengths.min() > 0, "sentences of a word or more")
    return np.ascontiguousarray(lengths, np.int64)


def best_trees(scores: np.ndarray, lengths: Indices) -> Indices:
    """The spans of each sentence's binary tree with the highest sum of scores.

    They are given as ascending indices into `scores`, 2n - 1 for n words.
    """
    lengths = check_lengths(lengths)
    counts = span_counts(lengths)
    require(scores.shape == (counts.sum(),), "a score for each span")
    if chosen_kernels() != "numpy":
        return native.best_trees(np.ascontiguousarray(scores, np.float32), lengths)
    offsets = np.cumsum(counts) - counts
    order = np.argsort(-lengths, kind="stable")
    chosen = []
    while len(order):
        count = np.count_nonzero(lengths[order] >= MIN_FILL * lengths[order[0]])
        group, order = order[:count], order[count:]
        cuts = _best_cuts(scores, offsets[group], lengths[group[0]])
        chosen += _follow(cuts, offsets[group], lengths[group])
    return np.sort(np.concatenate(chosen))


def _best_cuts(scores: np.ndarray, offsets: Indices, size: int) -> Indices:
    """Find the width of each span's best left child: (sentences, start, width).

    A shorter sentence reads other scores past its end, which no span of its own uses.
    """
    shape = len(offsets), size + 1, size + 1
    # The same totals twice, so that both children's are slices.
    by_start, by_end = np.zeros(shape, scores.dtype), np.zeros(shape, scores.dtype)
    cuts = np.zeros(shape, np.int64)
    for width in range(1, size + 1):
        count = size - width + 1
        first = np.arange(count)
        index = offsets[:, None] + span_index(first, first + width)
        totals = scores.take(index, mode="clip")
        if width > 1:
            pairs = by_start[:, :count, 1:width] + by_end[:, width:, width - 1 : 0 : -1]
            cuts[:, :count, width] = pairs.argmax(axis=2) + 1
            totals += pairs.max(axis=2)
        by_start[:, :count, width] = by_end[:, width:, width] = totals
    return cuts


def _follow(cuts: Indices, offsets: Indices, lengths: Indices) -> list[Indices]:
    """Follow the best cuts down from all the roots together."""
    sentence, start, width = np.arange(len(lengths)), np.zeros_like(lengths), lengths
    levels = []
    while len(sentence):
        levels.append(offsets[sentence] + span_index(start, start + width))
        sentence, start, width = (x[width > 1] for x in (sentence, start, width))
        left = cuts[sentence, start, width]
        sentence = np.tile(sentence, 2)
        start, width = np.append(start, start + left), np.append(left, width - left)
    return levels
