"""How often each hashed word or character n-gram occurs in each text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import StringStore, hash_string  # type: ignore[attr-defined]

from ....runtime.features import char_features, ngram_keys, pair_hashes


class Counts(NamedTuple):
    """`matrix` has a row for each text and a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array


def count_ngrams(texts: Iterable[Sequence[str]]) -> tuple[Counts, csr_array, Counts]:
    """Three tables, all of lower-case words.

    They count the words and word pairs in each text, the words alone in each text,
    and the character n-grams in each word.
    """
    strings, hashes, sizes = StringStore(), [], []
    for text in texts:
        hashes += [strings.add(word.lower()) for word in text]
        sizes.append(len(text))
    lower, lengths = np.array(hashes, np.uint64), np.array(sizes, np.int64)
    with_pairs = np.stack([lower, pair_hashes(lower, lengths)], axis=1)
    words = _count(lower, lengths)
    return (
        _count(ngram_keys(with_pairs.ravel()), 2 * lengths),
        words.matrix,
        _count_characters(strings[key] for key in words.keys.tolist()),
    )


def _count(keys: np.ndarray, lengths: np.ndarray) -> Counts:
    """`keys` holds one row after another, and `lengths` the size of each row."""
    distinct, columns = np.unique(keys, return_inverse=True)
    bounds = np.append(0, np.cumsum(lengths)).astype(np.int32)
    entries = np.ones(len(keys), np.float32), columns.astype(np.int32), bounds
    matrix = csr_array(entries, shape=(len(lengths), len(distinct)))
    matrix.sum_duplicates()
    return Counts(distinct, matrix)


def _count_characters(words: Iterable[str]) -> Counts:
    hashes: list[int] = []
    ends = [0]
    for word in words:
        hashes += map(hash_string, char_features(word))
        ends.append(len(hashes))
    return _count(ngram_keys(hashes), np.diff(ends))
