"""A linear model over TF-IDF n-grams, whose scores are added to the network's.

It is solved outright before the network's first step. Its loss is convex, and
a solver reaches in seconds an optimum that minibatches would only approach.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import srsly
from scipy.sparse import csr_array, diags_array, hstack
from thinc.api import deserialize_attr, serialize_attr

from ....runtime import parts
from ....runtime.decisions import CatsTask
from ....runtime.quantize import Quantized
from .counts import Counts, count_ngrams

# The rarest n-grams are left out to keep n-grams times labels within this.
MAX_WEIGHTS = 20_000_000
ROUNDED_STEPS = 63
# Counting by word is several times as fast, but less accurate on longer texts.
MAX_BY_WORD_TOKENS = 64


class Block(NamedTuple):
    """One kind of n-gram: sorted keys, their IDFs, and weights by label."""

    keys: np.ndarray
    idf: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class NgramModel:
    """`blocks` are for the words and for the characters. Unfitted, there are none."""

    blocks: tuple[Block, ...] = ()
    bias: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    # Rounded weights are saved compressed.
    is_rounded: bool = False
    by_word: bool = False

    def compile(self, labels: int, *, int8: bool) -> parts.Ngrams | None:
        """For the engine. A label added since the fit gets -1, an SVM's sure no."""
        if not self.blocks:
            return None
        added, blocks = (0, labels - len(self.bias)), []
        for keys, idf, weights in self.blocks:
            weights, scales = np.pad(weights, ((0, 0), added)), np.ones(labels, "f")
            if int8:
                codes, scales = Quantized.of(weights.T.astype(np.float32))
                weights = np.ascontiguousarray(codes.T)
            blocks.append(parts.NgramBlock(keys, idf, weights, scales.ravel()))
        words, chars = blocks
        bias = np.pad(self.bias, added, constant_values=-1)
        return parts.Ngrams(words, chars, bias, self.by_word)

    def rounded(self) -> "NgramModel":
        """With so few distinct weights that they compress well."""
        blocks = []
        for keys, idf, weights in self.blocks:
            step = float(np.abs(weights).max()) / ROUNDED_STEPS or 1.0
            # Adding 0 makes every zero a positive one.
            coarse = np.round(weights.astype(np.float32) / step) * step + 0.0
            blocks.append(Block(keys, idf, coarse.astype(np.float16)))
        return replace(self, blocks=tuple(blocks), is_rounded=True)


def fit_ngram_model(
    tokens: Iterable[Sequence[str]],
    truth: np.ndarray,
    weights: np.ndarray,
    task: CatsTask,
    *,
    may_count_by_word: bool = False,
) -> NgramModel:
    """`truth` and `weights` are (texts, labels). A weight of 0 leaves a cell out."""
    # Importing scikit-learn takes a second, which each spaCy start-up would pay.
    from .solver import choose_cost, solve

    if task == "textcat":
        # Of soft labels, the likeliest may be under a half.
        truth = np.nan_to_num(truth)
        truth = (truth == truth.max(axis=1, keepdims=True)) * np.ceil(truth)
    limit = MAX_WEIGHTS // (2 * truth.shape[1])
    words, texts, spellings = count_ngrams(tokens)
    if not len(words.keys):
        return NgramModel()
    chars = Counts(spellings.keys, texts @ spellings.matrix)
    word_columns, word_idf = _commonest(words, limit)
    char_columns, char_idf = _commonest(chars, limit)
    mean_length = float(texts.sum(axis=1).mean(dtype=np.float64))
    by_word = may_count_by_word and mean_length <= MAX_BY_WORD_TOKENS
    if by_word:
        char_rows = _rows_by_word(texts, spellings.matrix[:, char_columns], char_idf)
    else:
        char_rows = _unit_rows(chars.matrix[:, char_columns], char_idf)
    word_rows = _unit_rows(words.matrix[:, word_columns], word_idf)
    features = hstack([word_rows, char_rows], format="csr", dtype=np.float64)
    table = np.zeros((features.shape[1], truth.shape[1]), dtype=np.float16)
    bias = np.zeros(truth.shape[1], dtype=np.float32)
    cost = choose_cost(features, truth, weights, task)
    for i in range(truth.shape[1]):
        table[:, i], bias[i] = solve(features, truth[:, i], weights[:, i], task, cost)
    word_table, char_table = np.split(table, [len(word_idf)])
    word_block = Block(words.keys[word_columns], word_idf, word_table)
    char_block = Block(chars.keys[char_columns], char_idf, char_table)
    return NgramModel((word_block, char_block), bias, by_word=by_word)


def _commonest(counts: Counts, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of the n-grams that the most texts have, and their IDFs."""
    texts_with = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    columns = np.sort(np.argsort(-texts_with, kind="stable")[:limit])
    idf = np.log((1 + counts.matrix.shape[0]) / (1 + texts_with[columns])) + 1
    return columns, idf.astype(np.float32)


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


# As an attribute of the thinc model, it is saved and copied with the weights.
@serialize_attr.register(NgramModel)
def _to_bytes(_: NgramModel, value: NgramModel, *where: Any) -> bytes:
    blocks = [list(block) for block in value.blocks]
    data = srsly.msgpack_dumps(
        {"blocks": blocks, "bias": value.bias, "by_word": value.by_word}
    )
    return (
        srsly.msgpack_dumps({"zlib": zlib.compress(data)}) if value.is_rounded else data
    )


@deserialize_attr.register(NgramModel)
def _from_bytes(_: NgramModel, value: bytes, *where: Any) -> NgramModel:
    saved = srsly.msgpack_loads(value)
    if is_rounded := "zlib" in saved:
        try:
            saved = srsly.msgpack_loads(zlib.decompress(saved["zlib"]))
        except zlib.error as error:
            raise ValueError(error) from error
    blocks = tuple(Block(*block) for block in saved["blocks"])
    return NgramModel(blocks, saved["bias"], is_rounded, saved.get("by_word", False))
