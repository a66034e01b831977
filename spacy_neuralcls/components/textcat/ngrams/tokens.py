"""A batch of texts as arrays of hashes, from which n-grams are counted."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.strings import StringStore

from ....nn.ragged import Indices


class Tokens(NamedTuple):
    """`lower` has a hash for each token's lower case, and `spell` gives its string."""

    lower: np.ndarray
    lengths: Indices
    spell: Callable[[int], str]

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Tokens":
        strings, keys, lengths = StringStore(), [], []
        for words in texts:
            keys += [strings.add(word.lower()) for word in words]
            lengths.append(len(words))
        lower = np.array(keys, dtype=np.uint64)
        return cls(lower, np.array(lengths, dtype=np.int64), strings.__getitem__)
