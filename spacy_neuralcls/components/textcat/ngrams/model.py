"""A linear model over TF-IDF n-grams, whose scores are added to the network's.

It is solved outright before the network's first step. Its loss is convex, and
a solver reaches in seconds an optimum that minibatches would only approach.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import srsly
from thinc.api import deserialize_attr, serialize_attr

from ....architectures.embed.state import OwnVectors
from ....architectures.engine.embedding import unit_vectors
from ....runtime import parts
from ....runtime.parts import SparseWeights
from ....runtime.quantize import STEPS, Quantized
from .features import Columns, word_idf

ROUNDED_STEPS = 63


class Block(NamedTuple):
    """One kind of n-gram: sorted keys, their IDFs, and (keys, labels) weights."""

    keys: np.ndarray
    idf: np.ndarray
    weights: np.ndarray | SparseWeights


class VectorWeights(NamedTuple):
    """The (width, labels) weights on a text's vector. The network holds the vectors."""

    weights: np.ndarray
    unseen_idf: float


@dataclass(frozen=True, eq=False)
class NgramModel:
    """The fitted weights. `blocks` are the words' and the characters', or are empty."""

    blocks: tuple[Block, ...] = ()
    bias: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.float32))
    # Rounded weights are saved compressed.
    is_rounded: bool = False
    by_word: bool = False
    vectors: VectorWeights | None = None

    def compile(
        self,
        labels: int,
        own: OwnVectors | None = None,
        *,
        int8: bool,
        shares: bool = False,
    ) -> parts.Ngrams | None:
        """Convert it for the engine, or return `None` if it is not fitted.

        Args:
            labels: How many there are. One that was added since the fit gets -1,
                which is an SVM's sure no.
            own: The word vectors that it was fitted with.
            int8: Round the n-grams' weights to one byte each.
            shares: Leave the vectors at full width, for the network to read too.
        """
        if not self.blocks:
            return None
        words, chars = (_compile_block(block, labels, int8) for block in self.blocks)
        bias = np.pad(self.bias, (0, labels - len(self.bias)), constant_values=-1)
        vectors = None
        if self.vectors and own:
            weights = _with_labels(self.vectors.weights, labels)
            if shares or labels >= len(weights):
                table = unit_vectors(own)
            else:
                # Each word's score for each label takes less room than its vector.
                table, weights = unit_vectors(own, weights), np.eye(labels)
            columns = Columns(words.keys, words.idf)
            vectors = parts.VectorBlock(
                replace(table, by_lower=True),
                word_idf(columns, own["keys"], self.vectors.unseen_idf),
                weights.astype(np.float16),
            )
        return parts.Ngrams(words, chars, bias, self.by_word, vectors)

    def rounded(self) -> "NgramModel":
        """Make a copy with so few distinct weights that they compress well."""
        blocks = []
        for keys, idf, weights in self.blocks:
            if isinstance(weights, SparseWeights):
                weights = replace(weights, values=_round(weights.values))
            else:
                weights = _round(weights)
            blocks.append(Block(keys, idf, weights))
        return replace(self, blocks=tuple(blocks), is_rounded=True)


def _compile_block(block: Block, labels: int, int8: bool) -> parts.NgramBlock:
    weights, scales = block.weights, np.ones(labels, np.float32)
    if not isinstance(weights, SparseWeights):
        weights = _with_labels(weights, labels)
        if int8:
            codes, scales = Quantized.of(weights.T.astype(np.float32))
            weights = np.ascontiguousarray(codes.T)
    elif int8:
        values = weights.values.astype(np.float32)
        scales = np.full(labels, np.finfo(np.float32).tiny)
        np.maximum.at(scales, weights.labels, np.abs(values) / STEPS)
        codes = np.rint(values / scales[weights.labels]).astype(np.int8)
        weights = replace(weights, values=codes)
    return parts.NgramBlock(block.keys, block.idf, weights, scales.ravel())


def _with_labels(weights: np.ndarray, labels: int) -> np.ndarray:
    return np.pad(weights, ((0, 0), (0, labels - weights.shape[1])))


def _round(weights: np.ndarray) -> np.ndarray:
    step = float(np.abs(weights).max(initial=0)) / ROUNDED_STEPS or 1.0
    # Adding 0 makes every zero a positive one.
    return (np.round(weights.astype(np.float32) / step) * step + 0.0).astype(np.float16)


# As an attribute of the thinc model, it is saved and copied with the weights.
@serialize_attr.register(NgramModel)
def _to_bytes(_: NgramModel, value: NgramModel, *where: Any) -> bytes:
    blocks = [
        [keys, idf, [weights.sizes, weights.labels, weights.values]]
        if isinstance(weights, SparseWeights)
        else [keys, idf, weights]
        for keys, idf, weights in value.blocks
    ]
    saved = {"blocks": blocks, "bias": value.bias, "by_word": value.by_word}
    if value.vectors:
        saved["vectors"] = [*value.vectors]
    data = srsly.msgpack_dumps(saved)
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
    blocks = tuple(
        Block(
            keys, idf, table if isinstance(table, np.ndarray) else SparseWeights(*table)
        )
        for keys, idf, table in saved["blocks"]
    )
    vectors = VectorWeights(*saved["vectors"]) if "vectors" in saved else None
    by_word = saved.get("by_word", False)
    return NgramModel(blocks, saved["bias"], is_rounded, by_word, vectors)
