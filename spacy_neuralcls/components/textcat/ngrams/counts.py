"""How often each hashed word or character n-gram occurs in each text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import StringStore, hash_string  # type: ignore[attr-defined]

from ....runtime.features import char_features, ngram_keys, pair_hashes


class Counts(NamedTuple):
    """A matrix of counts, with a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array


def count_ngrams(texts: Iterable[Sequence[str]]) -> tuple[Counts, Counts, Counts]:
    """Count the lower-case words of some texts, in three tables.

    They have the words and word pairs in each text, the words alone in each text by
    their whole hashes, and the character n-grams in each of those words.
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
        words,
        _count_characters(strings[key] for key in words.keys.tolist()),
    )


def _count(keys: np.ndarray, lengths: np.ndarray) -> Counts:
    """Count the keys in each row. They come row by row, `lengths` of them in each."""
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
