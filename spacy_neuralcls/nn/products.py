"""An encoder's first products, looked up by word in place of being computed."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from .ragged import Indices, pool, take


class WordMap(NamedTuple):
    """A linear map that an encoder applies to each token's embedding, first of all."""

    weight: Tensor
    bias: Tensor | None = None


class Pairs(NamedTuple):
    """The part of an embedding that depends on the word before it too.

    A token's product gains `table[rows[token]] @ weight`.
    """

    table: Tensor
    rows: Indices
    weight: Tensor


class Products(NamedTuple):
    """A token's result of one `WordMap` is `table[words[token]]`, plus its pair's."""

    table: Tensor
    words: Indices
    pairs: Pairs | None = None

    def rows(self) -> Tensor:
        """(tokens, width)"""
        rows = take(self.table, self.words)
        if (pairs := self.pairs) is not None:
            rows.addmm_(take(pairs.table, pairs.rows), pairs.weight)
        return rows

    def mean(self, lengths: Indices) -> Tensor:
        """(texts, width). Averaging first leaves one product a text for the pairs."""
        means = pool(self.table, lengths, "mean", self.words)
        if (pairs := self.pairs) is not None:
            means.addmm_(pool(pairs.table, lengths, "mean", pairs.rows), pairs.weight)
        return means

    def lookup(self) -> tuple[Tensor, Indices]:
        """A table that has each token's whole product, and the token's row in it."""
        if self.pairs is None:
            return self.table, self.words
        return self.rows(), np.arange(len(self.words))
