"""A batch of texts as arrays of hashes: all that a prediction by word needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.tokens import Doc

from ..nn.ragged import Indices, ranges, starts


class Tokens(NamedTuple):
    """`orth` and `lower` have a hash for each token, and `spell` gives its string."""

    orth: np.ndarray
    lower: np.ndarray
    lengths: Indices
    spell: Callable[[int], str]

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Tokens":
        """There must be at least one Doc."""
        arrays = [doc.to_array([ORTH, LOWER]) for doc in docs]
        orth, lower = np.concatenate(arrays).T
        lengths = np.fromiter(map(len, docs), np.int64, len(docs))
        return cls(orth, lower, lengths, docs[0].vocab.strings.__getitem__)

    def select(self, texts: Indices) -> "Tokens":
        lengths = self.lengths[texts]
        index = ranges(starts(self.lengths)[texts], lengths)
        return Tokens(self.orth[index], self.lower[index], lengths, self.spell)
