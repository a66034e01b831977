"""The rows that the linear model is solved on: TF-IDF, and a sum of word vectors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from ....architectures.embed.own_vectors import look_up
from ....architectures.embed.state import OwnVectors
from ....runtime.features import ngram_keys
from .counts import Counts, count_ngrams

# Of each kind of n-gram, only so many are kept: those that the most texts have.
MAX_NGRAMS = 2**19
# Counting by word is several times as fast, but less accurate on longer texts.
MAX_BY_WORD_TOKENS = 64
# Texts may differ only in words with no vector, and rounding must not be scaled up.
MIN_VARIANCE = 1e-3


class Columns(NamedTuple):
    """One kind of n-gram: sorted keys, and their IDFs."""

    keys: np.ndarray
    idf: np.ndarray


class VectorScaling(NamedTuple):
    """How a text's vector became its columns: times `scale`, and less `mean`.

    `unseen_idf` is the IDF of a word that has a vector but no column of its own.
    """

    scale: float
    mean: np.ndarray
    unseen_idf: float


class Features(NamedTuple):
    """A row for each text, with the columns of `words`, `chars` and any `vectors`."""

    matrix: csr_array
    words: Columns
    chars: Columns
    vectors: VectorScaling | None
    by_word: bool


def make_features(
    tokens: Iterable[Sequence[str]],
    own: OwnVectors | None,
    *,
    may_count_by_word: bool,
    max_ngrams: int = MAX_NGRAMS,
) -> Features | None:
    """Make the features of some texts, or `None` if they have no words."""
    word_counts, texts, spellings = count_ngrams(tokens)
    if not len(word_counts.keys):
        return None
    char_counts = Counts(spellings.keys, texts.matrix @ spellings.matrix)
    char_columns, chars = _commonest(char_counts, max_ngrams)
    mean_length = float(texts.matrix.sum(axis=1).mean(dtype=np.float64))
    by_word = may_count_by_word and mean_length <= MAX_BY_WORD_TOKENS
    if by_word:
        spelt = spellings.matrix[:, char_columns]
        char_rows = _rows_by_word(texts.matrix, spelt, chars.idf.astype(np.float32))
    else:
        char_rows = _unit_rows(char_counts.matrix[:, char_columns], chars.idf)
    word_columns, words = _commonest(word_counts, max_ngrams)
    blocks = [_unit_rows(word_counts.matrix[:, word_columns], words.idf), char_rows]
    scaling = None
    if own:
        vectors, scaling = _text_vectors(texts, words, own)
        blocks.append(csr_array(vectors))
    matrix = hstack(blocks, format="csr", dtype=np.float64)
    return Features(matrix, words, chars, scaling, by_word)


def word_idf(words: Columns, hashes: np.ndarray, unseen_idf: float) -> np.ndarray:
    """Look up the IDF of each of some lower-case words."""
    keys = ngram_keys(hashes)
    places = np.minimum(words.keys.searchsorted(keys), len(words.keys) - 1)
    idf = np.where(words.keys[places] == keys, words.idf[places], unseen_idf)
    return idf.astype(np.float16)


def _text_vectors(
    texts: Counts, words: Columns, own: OwnVectors
) -> tuple[np.ndarray, VectorScaling]:
    """Sum each text's vectors of length 1 by TF-IDF, and centre and scale the sums."""
    has_vector = np.isin(texts.keys, own["keys"])
    hashes = texts.keys[has_vector]
    table = look_up(own, hashes, hashes)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1)
    unseen_idf = float(np.log(1 + texts.matrix.shape[0]) + 1)
    idf = word_idf(words, hashes, unseen_idf)
    sums = _unit_rows(texts.matrix[:, np.flatnonzero(has_vector)], idf) @ table
    scale = max(float(sums.var(axis=0).sum()), MIN_VARIANCE) ** -0.5
    mean = scale * sums.mean(axis=0)
    return scale * sums - mean, VectorScaling(scale, mean, unseen_idf)


def _commonest(counts: Counts, limit: int) -> tuple[np.ndarray, Columns]:
    """Choose the columns of the n-grams that the most texts have."""
    texts_with = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    columns = np.sort(np.argsort(-texts_with, kind="stable")[:limit])
    idf = np.log((1 + counts.matrix.shape[0]) / (1 + texts_with[columns])) + 1
    return columns, Columns(counts.keys[columns], idf.astype(np.float16))


def _unit_rows(counts: csr_array, idf: np.ndarray) -> csr_array:
    """Logarithmic counts times IDF, with each text's row brought to length 1."""
    rows = _damped(counts) @ diags_array(idf.astype(np.float32))
    return _divide_rows(rows, rows.power(2).sum(axis=1))


def _rows_by_word(texts: csr_array, spellings: csr_array, idf: np.ndarray) -> csr_array:
    """Make the characters' rows word by word, as `runtime.parts.Ngrams` describes."""
    words = _damped(texts)
    rows = words @ (spellings @ diags_array(idf))
    return _divide_rows(rows, words.power(2) @ (spellings @ idf**2))


def _damped(counts: csr_array) -> csr_array:
    return csr_array(
        (1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape
    )


def _divide_rows(rows: csr_array, squares: np.ndarray) -> csr_array:
    rows.data /= np.repeat(np.sqrt(squares), np.diff(rows.indptr))
    return rows
