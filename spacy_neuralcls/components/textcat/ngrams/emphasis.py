"""How much each column counts when one label's model is fitted.

An n-gram counts for more the more its rate differs between the texts with the label
and the rest, as in NBSVM (Wang and Manning, 2012). The scales are folded into the
fitted weights, so they cost nothing in prediction.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

# The mean squared length of a text's characters and vectors, beside 1 for its words.
CHAR_WEIGHT, VECTOR_WEIGHT = 0.6, 0.35
# Each n-gram is taken to be in so many more texts, with and without the label.
PRIOR_TEXTS = 2.0
# What an n-gram keeps if it says nothing of the label by itself.
FLOOR = 0.2


@dataclass
class Emphasis:
    """The first columns of `features` are `ngrams`, and the first of those `words`."""

    features: csr_array
    words: int
    ngrams: int

    def __post_init__(self) -> None:
        self.texts_with = self._count(self.features)
        self.squares = self._count(self.features, self.features.data**2)

    def scales(self, is_true: np.ndarray) -> np.ndarray:
        """Give each column's scale, for the label that the texts `is_true` have."""
        scales = np.full(self.features.shape[1], VECTOR_WEIGHT**0.5)
        scales[: self.ngrams] = self._by_evidence(is_true)
        scales[self.words : self.ngrams] *= CHAR_WEIGHT**0.5
        return scales

    def _by_evidence(self, is_true: np.ndarray) -> np.ndarray | float:
        true = self._count(self.features[np.flatnonzero(is_true)])
        share = true.sum() / max(self.texts_with.sum(), 1)
        if not 0 < share < 1:
            return 1.0
        false = self.texts_with - true
        ratio = (true / share + PRIOR_TEXTS) / (false / (1 - share) + PRIOR_TEXTS)
        scales = FLOOR + np.sqrt(np.abs(np.log(ratio, dtype=np.float32)))
        # The rows keep their mean length, so that a cost means the same for any label.
        return scales * np.sqrt(self.squares.sum() / (self.squares @ scales**2))

    def _count(self, rows: csr_array, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(rows.indices, values, self.ngrams)[: self.ngrams]
