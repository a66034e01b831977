"""How often each hashed word or character n-gram occurs in each text."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..architectures.tokens import Tokens
from ..architectures.word_features import pair_hashes, shorten

# Saved weights depend on these, and on the hashes: a change needs a new version.
CHAR_SIZES = (2, 3, 4, 5)
# Few enough that a saved key does not identify an account number.
BUCKETS = np.uint64(2**24)


class Counts(NamedTuple):
    """`matrix` has a row for each text and a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array


def count_ngrams(tokens: Tokens) -> tuple[Counts, Counts]:
    """The lower-case words and their pairs, and the character n-grams in words."""
    # Each distinct word is spelt out once, and a product spreads it over the texts.
    words = count(tokens.lower, tokens.lengths)
    spelling = count(*char_ngrams([*map(tokens.spell, words.keys.tolist())]))
    return count_words(tokens), Counts(spelling.keys, words.matrix @ spelling.matrix)


def count_words(tokens: Tokens) -> Counts:
    keys = np.stack([tokens.lower, pair_hashes(tokens.lower, tokens.lengths)], axis=1)
    return count((keys.ravel() % BUCKETS).astype(np.uint32), 2 * tokens.lengths)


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
        marked = f" {shorten(word)} "
        size = len(marked) + 1
        pieces = [marked[i : i + n] for n in CHAR_SIZES for i in range(size - n)]
        hashes += map(hash_string, pieces)
        ends.append(len(hashes))
    keys = np.array(hashes, dtype=np.uint64) % BUCKETS
    return keys.astype(np.uint32), np.diff(np.array([0, *ends]))
