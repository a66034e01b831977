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

from ....runtime import parts
from ....runtime.quantize import Quantized

ROUNDED_STEPS = 63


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
