"""A fitted n-gram model's scores, with each word's n-grams looked up only once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..architectures.tokens import Tokens
from .ngram_counts import char_ngrams, count, count_words, ones

# The memo of words starts again when it has this many.
MAX_WORDS = 2**16


class Block(NamedTuple):
    """One kind of n-gram: sorted keys, their IDFs, and weights by label."""

    keys: np.ndarray
    idf: np.ndarray
    weights: np.ndarray

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, or -1."""
        rows = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[rows] == keys, rows, -1).astype(np.int32)


class NgramScorer:
    def __init__(self, words: Block, chars: Block) -> None:
        self._blocks = words, chars
        # Saved weights are half precision, which is slow to multiply.
        self._weights = [block.weights.astype(np.float32) for block in self._blocks]
        self._spellings: dict[int, bytes] = {}

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """(texts, labels), without the bias."""
        counts = self._words(tokens), self._chars(tokens)
        words, chars = (
            _weigh(matrix, block.idf, weights)
            for matrix, block, weights in zip(
                counts, self._blocks, self._weights, strict=True
            )
        )
        return words + chars

    def _words(self, tokens: Tokens) -> csr_array:
        keys, matrix = count_words(tokens)
        rows = self._blocks[0].find(keys)[matrix.indices]
        # An unknown n-gram stays in the matrix, on row 0 and with no count.
        values, shape = matrix.data * (rows >= 0), self._blocks[0].idf.shape
        known = csr_array(
            (values, np.maximum(rows, 0), matrix.indptr), (len(tokens.lengths), *shape)
        )
        known.eliminate_zeros()
        return known

    def _chars(self, tokens: Tokens) -> csr_array:
        block = self._blocks[1]
        keys, matrix = count(tokens.lower, tokens.lengths)
        if len(self._spellings) > MAX_WORDS:
            # A new dict, since another thread may be reading the old one.
            self._spellings = {}
        memo, words = self._spellings, keys.tolist()
        if new := [word for word in words if word not in memo]:
            ngrams, sizes = char_ngrams([*map(tokens.spell, new)])
            rows = block.find(ngrams)
            ends = np.append(0, np.cumsum(rows >= 0))[np.append(0, np.cumsum(sizes))]
            packed = rows[rows >= 0].tobytes()
            pieces = (packed[a:b] for a, b in pairwise((4 * ends).tolist()))
            memo.update(zip(new, pieces, strict=True))
        spelt = [*map(memo.__getitem__, words)]
        sizes = np.fromiter(map(len, spelt), np.int64, len(spelt)) // 4
        columns = np.frombuffer(bytearray().join(spelt), np.int32)
        return matrix @ ones(columns, sizes, len(block.keys))


def tfidf(counts: csr_array, idf: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """Logarithmic counts times IDF, and the length of each text's row."""
    values = (1 + np.log(counts.data)) * idf.take(counts.indices)
    norms = np.ones(counts.shape[0], dtype=values.dtype)
    filled = np.diff(counts.indptr) > 0
    norms[filled] = np.add.reduceat(values * values, counts.indptr[:-1][filled]) ** 0.5
    return csr_array((values, counts.indices, counts.indptr), counts.shape), norms


def _weigh(counts: csr_array, idf: np.ndarray, weights: np.ndarray) -> np.ndarray:
    features, norms = tfidf(counts, idf)
    return features @ weights / norms[:, None]
