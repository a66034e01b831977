"""Fitting the n-gram model, a label at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....architectures.embed.state import OwnVectors
from ....runtime.parts import SparseWeights
from ..truth import Truth
from .emphasis import Emphasis
from .features import Columns, Features, make_features
from .model import Block, NgramModel, VectorWeights
from .prior import Name, Prior

# Up to so many n-grams times labels, every weight is kept, in one byte of the file.
MAX_DENSE_WEIGHTS = 4_000_000
# Beyond that, each label keeps its largest weights, in two or three bytes each: an
# equal share of the first figure, but no fewer than the second.
MAX_SPARSE_WEIGHTS, MIN_LABEL_WEIGHTS = 1_000_000, 250
# The most that those weights are scaled by, to make up for the rest.
MAX_GAIN = 2.0


class _Label(NamedTuple):
    """One label's solution. `values` are for `columns` or, with none, every n-gram."""

    columns: np.ndarray | None
    values: np.ndarray
    on_vectors: np.ndarray
    bias: float


def fit_ngram_model(
    tokens: Iterable[Sequence[str]],
    truth: Truth,
    vectors: OwnVectors | None = None,
    *,
    may_count_by_word: bool = False,
    names: dict[int, Name] | None = None,
) -> NgramModel:
    """Fit a linear model for each label, on the n-grams and any word `vectors`.

    A label that is among the `names` also scores a text's likeness to its name.
    """
    # Importing scikit-learn takes a second, which each spaCy start-up would pay.
    from .solver import choose_cost, solve

    tokens = list(tokens)
    features = make_features(tokens, vectors, may_count_by_word=may_count_by_word)
    if features is None:
        return NgramModel()
    if truth.task == "textcat":
        truth = _harden(truth)
    labels, words = truth.values.shape[1], len(features.words.keys)
    ngrams = words + len(features.chars.keys)
    emphasis = Emphasis(features.matrix, words, ngrams)
    cost = choose_cost(features.matrix, truth, map(" ".join, tokens), emphasis)
    is_dense = ngrams * labels <= MAX_DENSE_WEIGHTS
    kept = max(MAX_SPARSE_WEIGHTS // labels, MIN_LABEL_WEIGHTS)

    prior = Prior(names or {}, tokens, features, vectors)

    def fit_label(label: int) -> _Label:
        gold, text_weights = truth.column(label)
        found, bias = solve(
            features.matrix, gold, text_weights, truth.task, cost, emphasis
        )
        # A copy, since a view would keep all the weights alive.
        weights, on_vectors = found[:ngrams], found[ngrams:].copy()
        if scaling := features.vectors:
            bias -= float(scaling.mean @ on_vectors)
            on_vectors *= scaling.scale
        prior.add(label, weights, on_vectors)
        columns = None
        if not is_dense:
            evidence = np.nan_to_num(gold) * text_weights
            true = np.flatnonzero(evidence)
            totals = evidence[true] @ features.matrix[true]
            columns, weights = _prune(weights, totals[:ngrams], kept)
        return _Label(columns, weights.astype(np.float16), on_vectors, bias)

    fitted = [*map(fit_label, range(labels))]
    blocks = (_dense_blocks if is_dense else _sparse_blocks)(features, fitted)
    bias = np.array([label.bias for label in fitted], np.float32)
    on_vectors = None
    if features.vectors:
        table = np.stack([label.on_vectors for label in fitted], axis=1)
        on_vectors = VectorWeights(
            table.astype(np.float16), features.vectors.unseen_idf
        )
    return NgramModel(blocks, bias, by_word=features.by_word, vectors=on_vectors)


def _prune(
    weights: np.ndarray, totals: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the `count` largest weights. Returns their columns and their new values.

    `totals` is the sum of the rows that have the label. The weights are scaled to give
    it the score that it had, since pruning takes more from some labels than others.
    """
    columns = np.flatnonzero(weights)
    columns = columns[np.argsort(-np.abs(weights[columns]), kind="stable")[:count]]
    before, after = totals @ weights, totals[columns] @ weights[columns]
    gain = np.clip(before / after, 1 / MAX_GAIN, MAX_GAIN) if after > 0 else 1
    return columns, gain * weights[columns]


def _dense_blocks(features: Features, fitted: list[_Label]) -> tuple[Block, Block]:
    table = np.stack([label.values for label in fitted], axis=1)
    words, chars = np.split(table, [len(features.words.keys)])
    return Block(*features.words, words), Block(*features.chars, chars)


def _sparse_blocks(features: Features, fitted: list[_Label]) -> tuple[Block, Block]:
    columns = np.concatenate([label.columns for label in fitted])
    values = np.concatenate([label.values for label in fitted])
    owners = np.repeat(np.arange(len(fitted)), [len(label.values) for label in fitted])
    order = np.argsort(columns, kind="stable")
    columns, values, owners = columns[order], values[order], _narrow(owners[order])

    def block(kind: Columns, first: int) -> Block:
        own = slice(*columns.searchsorted([first, first + len(kind.keys)]))
        sizes = np.bincount(columns[own] - first, minlength=len(kind.keys))
        return Block(*kind, SparseWeights(_narrow(sizes), owners[own], values[own]))

    return block(features.words, 0), block(features.chars, len(features.words.keys))


def _narrow(counts: np.ndarray) -> np.ndarray:
    """Convert whole numbers to the smallest unsigned type that holds them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _harden(truth: Truth) -> Truth:
    """Make the likeliest of soft labels true, and weigh the text by its lead."""
    values, weights = truth.values.copy(), truth.text_weights.copy()
    values.data = np.nan_to_num(values.data)
    for text in np.flatnonzero(np.diff(values.indptr) > 1):
        row = values.data[values.indptr[text] : values.indptr[text + 1]]
        second, first = np.sort(row)[-2:]
        weights[text] *= first - second or first
        row[:] = row == first
    return replace(truth, values=values, text_weights=weights)
