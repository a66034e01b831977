"""How often each hashed word or character n-gram occurs in each text."""

from collections.abc import Iterable, Sequence
from sys import intern
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import StringStore, hash_string  # type: ignore[attr-defined]

from ....runtime.features import char_features, ngram_keys, pair_hashes
from ....runtime.vocabulary import MIN_TEXTS, private_words


class Counts(NamedTuple):
    """A matrix of counts, with a column for each of the sorted `keys`."""

    keys: np.ndarray
    matrix: csr_array

    def only(self, is_kept: np.ndarray) -> "Counts":
        return Counts(self.keys[is_kept], self.matrix[:, np.flatnonzero(is_kept)])


def count_ngrams(texts: Iterable[Sequence[str]]) -> tuple[Counts, Counts, Counts]:
    """Count the lower-case words of some texts, in three tables.

    They have the words and word pairs in each text, the words alone in each text by
    their whole hashes, and the character n-grams in each of those words. The first
    and the last leave out the n-grams that would give away a private word.
    """
    strings = StringStore()
    rows = [tuple(map(intern, text)) for text in texts]
    lower = np.array([strings.add(x.lower()) for row in rows for x in row], np.uint64)
    lengths = np.array([*map(len, rows)], np.int64)
    private = np.array([*map(strings.add, private_words(rows))], np.uint64)
    keys = ngram_keys(np.stack([lower, pair_hashes(lower, lengths)], axis=1).ravel())
    ngrams, words = _count(keys, 2 * lengths), _count(lower, lengths)
    characters = _count_characters(strings[key] for key in words.keys.tolist())
    # A word is in its own key, in that of its pair, and in the next word's pair.
    is_private = np.isin(lower, private)
    follows = np.roll(is_private, 1)
    follows[(np.cumsum(lengths) - lengths)[lengths > 0]] = False
    is_hidden = np.stack([is_private, is_private | follows], axis=1).ravel()
    # A piece that several private words share points to none of them.
    support = np.where(np.isin(words.keys, private), 1, MIN_TEXTS)
    return (
        ngrams.only(np.isin(ngrams.keys, keys[~is_hidden])),
        words,
        characters.only(support @ (characters.matrix > 0) >= MIN_TEXTS),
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
