"""The rows that the linear model is solved on: TF-IDF, and a mean of word vectors.

A text's vector is its row of word TF-IDFs times the words' vectors. So a weight on that
vector is the same as one on each word, and the fitted model needs no vectors.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from ....architectures.embed.own_vectors import OwnVectors, lower_case_words
from ....runtime.features import ngram_keys
from .counts import Counts, count_ngrams

# The rarest n-grams are left out to keep n-grams times labels within this.
MAX_WEIGHTS = 20_000_000
# The same for the words that only their vectors make known.
MAX_VECTOR_WEIGHTS = 2_000_000
# Counting by word is several times as fast, but less accurate on longer texts.
MAX_BY_WORD_TOKENS = 64
# The mean squared length of the texts' centred vectors, beside 1 for each TF-IDF block.
VECTOR_WEIGHT = 1.0
# Texts may differ only in words with no vector, and rounding must not be scaled up.
MIN_VARIANCE = 1e-3


class Columns(NamedTuple):
    """One kind of n-gram: sorted keys, and their IDFs."""

    keys: np.ndarray
    idf: np.ndarray


class WordVectors(NamedTuple):
    """`table` has a row for each of the word `columns`. `mean` is the texts'."""

    columns: np.ndarray
    table: np.ndarray
    mean: np.ndarray


class Features(NamedTuple):
    """`matrix` has the columns of `words`, then of `chars`, then of any `vectors`."""

    matrix: csr_array
    words: Columns
    chars: Columns
    vectors: WordVectors | None
    by_word: bool


def make_features(
    tokens: Iterable[Sequence[str]],
    labels: int,
    own: OwnVectors | None,
    *,
    may_count_by_word: bool,
) -> Features | None:
    """`None` if the texts have no words."""
    word_counts, texts, spellings = count_ngrams(tokens)
    if not len(word_counts.keys):
        return None
    limit = MAX_WEIGHTS // (2 * labels)
    char_counts = Counts(spellings.keys, texts @ spellings.matrix)
    char_columns, chars = _commonest(char_counts, limit)
    mean_length = float(texts.sum(axis=1).mean(dtype=np.float64))
    by_word = may_count_by_word and mean_length <= MAX_BY_WORD_TOKENS
    if by_word:
        char_rows = _rows_by_word(texts, spellings.matrix[:, char_columns], chars.idf)
    else:
        char_rows = _unit_rows(char_counts.matrix[:, char_columns], chars.idf)
    word_columns, words = _commonest(word_counts, limit)
    word_rows = _unit_rows(word_counts.matrix[:, word_columns], words.idf)
    blocks, vectors = [word_rows, char_rows], None
    if own:
        words, blocks[0], vectors = _add_vectors(words, word_rows, own, labels)
        centred = blocks[0][:, vectors.columns] @ vectors.table - vectors.mean
        blocks.append(csr_array(centred))
    matrix = hstack(blocks, format="csr", dtype=np.float64)
    return Features(matrix, words, chars, vectors, by_word)


def _add_vectors(
    words: Columns, rows: csr_array, own: OwnVectors, labels: int
) -> tuple[Columns, csr_array, WordVectors]:
    """`words` and `rows`, with a column for each new word that has a vector."""
    hashes, vector_rows = lower_case_words(own)
    keys = ngram_keys(hashes)
    is_kept = np.isin(keys, words.keys)
    is_kept[: MAX_VECTOR_WEIGHTS // labels] = True
    keys, first = np.unique(keys[is_kept], return_index=True)
    every_key = np.union1d(words.keys, keys)
    moved = every_key.searchsorted(words.keys).astype(np.int32)
    idf = np.full(len(every_key), np.log(1 + rows.shape[0]) + 1, np.float32)
    idf[moved] = words.idf
    shape = rows.shape[0], len(every_key)
    rows = csr_array((rows.data, moved[rows.indices], rows.indptr), shape)
    table = own["codes"][vector_rows[is_kept][first]].astype(np.float32)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1)
    columns = every_key.searchsorted(keys)
    texts = rows[:, columns] @ table
    scale = (VECTOR_WEIGHT / max(texts.var(axis=0).sum(), MIN_VARIANCE)) ** 0.5
    vectors = WordVectors(columns, scale * table, scale * texts.mean(axis=0))
    return Columns(every_key, idf), rows, vectors


def _commonest(counts: Counts, limit: int) -> tuple[np.ndarray, Columns]:
    """The columns of the n-grams that the most texts have."""
    texts_with = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    columns = np.sort(np.argsort(-texts_with, kind="stable")[:limit])
    idf = np.log((1 + counts.matrix.shape[0]) / (1 + texts_with[columns])) + 1
    return columns, Columns(counts.keys[columns], idf.astype(np.float32))


def _unit_rows(counts: csr_array, idf: np.ndarray) -> csr_array:
    """Logarithmic counts times IDF, with each text's row brought to length 1."""
    rows = _damped(counts) @ diags_array(idf)
    return _divide_rows(rows, rows.power(2).sum(axis=1))


def _rows_by_word(texts: csr_array, spellings: csr_array, idf: np.ndarray) -> csr_array:
    """As `runtime.parts.Ngrams` describes."""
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
