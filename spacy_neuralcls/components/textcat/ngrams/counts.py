"""How often each hashed word or character n-gram occurs in each text."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ....runtime.features import char_features, ngram_keys, pair_hashes
from .tokens import Tokens


class Counts(NamedTuple):
    """`matrix` has a row for each text and a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array


def count_spellings(tokens: Tokens) -> tuple[csr_array, Counts]:
    """The distinct words in each text, and the character n-grams in each such word."""
    words = count(tokens.lower, tokens.lengths)
    return words.matrix, count(*char_ngrams([*map(tokens.spell, words.keys.tolist())]))


def count_words(tokens: Tokens) -> Counts:
    """The lower-case words and their pairs."""
    keys = np.stack([tokens.lower, pair_hashes(tokens.lower, tokens.lengths)], axis=1)
    return count(ngram_keys(keys.ravel()), 2 * tokens.lengths)


def count(keys: np.ndarray, lengths: np.ndarray) -> Counts:
    distinct, columns = np.unique(keys, return_inverse=True)
    matrix = ones(columns, lengths, len(distinct))
    matrix.sum_duplicates()
    return Counts(distinct, matrix)


def ones(columns: np.ndarray, lengths: np.ndarray, width: int) -> csr_array:
    """A row for each of `lengths`, with a 1 in that many of `columns`."""
    bounds = np.append(0, np.cumsum(lengths)).astype(np.int32)
    values = np.ones(len(columns), dtype=np.float32)
    return csr_array(
        (values, columns.astype(np.int32, copy=False), bounds),
        shape=(len(lengths), width),
    )


def char_ngrams(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The keys of all the words' n-grams, and how many each word has."""
    hashes: list[int] = []
    ends = []
    for word in words:
        hashes += map(hash_string, char_features(word))
        ends.append(len(hashes))
    return ngram_keys(hashes), np.diff(np.array([0, *ends]))
