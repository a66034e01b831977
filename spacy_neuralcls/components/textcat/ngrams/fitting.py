"""Fitting the n-gram model, a label at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ....architectures.embed.own_vectors import OwnVectors
from ..truth import Truth
from .features import Features, make_features
from .model import Block, NgramModel


def fit_ngram_model(
    tokens: Iterable[Sequence[str]],
    truth: Truth,
    vectors: OwnVectors | None = None,
    *,
    may_count_by_word: bool = False,
) -> NgramModel:
    # Importing scikit-learn takes a second, which each spaCy start-up would pay.
    from .solver import choose_cost, solve

    labels = truth.values.shape[1]
    features = make_features(
        tokens, labels, vectors, may_count_by_word=may_count_by_word
    )
    if features is None:
        return NgramModel()
    if truth.task == "textcat":
        truth = _harden(truth)
    cost = choose_cost(features.matrix, truth)
    words, chars = features.words, features.chars
    table = np.zeros((labels, len(words.keys) + len(chars.keys)), dtype=np.float16)
    bias = np.zeros(labels, dtype=np.float32)
    for label in range(labels):
        found = solve(features.matrix, *truth.column(label), truth.task, cost)
        table[label], bias[label] = _fold_vectors(features, *found)
    word_table, char_table = np.split(np.ascontiguousarray(table.T), [len(words.keys)])
    blocks = Block(*words, word_table), Block(*chars, char_table)
    return NgramModel(blocks, bias, by_word=features.by_word)


def _harden(truth: Truth) -> Truth:
    """Of soft labels, the likeliest is true, and its lead weighs the text."""
    values, weights = truth.values.copy(), truth.text_weights.copy()
    values.data = np.nan_to_num(values.data)
    for text in np.flatnonzero(np.diff(values.indptr) > 1):
        row = values.data[values.indptr[text] : values.indptr[text + 1]]
        second, first = np.sort(row)[-2:]
        weights[text] *= first - second or first
        row[:] = row == first
    return replace(truth, values=values, text_weights=weights)


def _fold_vectors(
    features: Features, weights: np.ndarray, bias: float
) -> tuple[np.ndarray, float]:
    """The weights on the texts' vectors become weights on words."""
    if (vectors := features.vectors) is None:
        return weights, bias
    weights, on_vectors = np.split(weights, [-len(vectors.mean)])
    weights[vectors.columns] += vectors.table @ on_vectors.astype(np.float32)
    return weights, bias - float(vectors.mean @ on_vectors)
