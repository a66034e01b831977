"""How often each hashed word or character n-gram occurs in each text."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.attrs import LOWER
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from ..architectures.word_features import PAIR_MULTIPLIER, shorten
from ..nn.ragged import starts

# Saved weights depend on these, and on the hashes: a change needs a new version.
CHAR_SIZES = (2, 3, 4, 5)
# Few enough that a saved key does not identify an account number.
BUCKETS = np.uint64(2**24)


class Counts(NamedTuple):
    """`matrix` has a row for each text and a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array


def count_ngrams(docs: Sequence[Doc]) -> tuple[Counts, Counts]:
    """The lower-case words and their pairs, and the character n-grams in words."""
    lengths = np.array([len(doc) for doc in docs], dtype=np.int64)
    words = np.concatenate([doc.to_array(LOWER) for doc in docs])
    previous = np.roll(words, 1)
    previous[starts(lengths[lengths > 0])] = 1
    with_pairs = np.stack([words, previous * PAIR_MULTIPLIER + words], axis=1)

    # Each distinct word is spelt out once, and a product spreads it over the texts.
    distinct = _count(words, lengths)
    strings = docs[0].vocab.strings
    pieces = [_char_ngrams(shorten(strings[key])) for key in distinct.keys.tolist()]
    sizes = np.array([len(keys) for keys in pieces], dtype=np.int64)
    spelling = _count(np.concatenate([words[:0], *pieces]), sizes)
    return (
        _count(with_pairs.ravel() % BUCKETS, 2 * lengths),
        Counts(spelling.keys, distinct.matrix @ spelling.matrix),
    )


def _count(keys: np.ndarray, lengths: np.ndarray) -> Counts:
    distinct, columns = np.unique(keys, return_inverse=True)
    bounds = np.append(starts(lengths), len(keys)).astype(np.int32)
    matrix = csr_array(
        (np.ones(len(keys), dtype=np.float32), columns.astype(np.int32), bounds),
        shape=(len(lengths), len(distinct)),
    )
    matrix.sum_duplicates()
    return Counts(distinct, matrix)


@functools.lru_cache(maxsize=2**14)
def _char_ngrams(word: str) -> np.ndarray:
    marked = f" {word} "
    hashes = [
        hash_string(marked[i : i + n])
        for n in CHAR_SIZES
        for i in range(len(marked) - n + 1)
    ]
    return np.array(hashes, dtype=np.uint64) % BUCKETS
