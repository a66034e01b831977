"""Weights for the n-gram model that come from the labels' names, and from no solver.

A solver that has only a few words for each label learns the wrong ones, such as "my".
So a label is scored by how like its name a text is, in spelling and in word vectors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.strings import get_string_id
from spacy.training import Example

from ....architectures.embed.state import OwnVectors
from ....runtime.text_vectors import unit_length
from ...gold import PRIOR_KEY
from .features import Features

# The weights of the vectors' cosine, and of the character n-grams'.
VECTOR_WEIGHT, SPELLING_WEIGHT = 2.5, 1.0
# Vectors are whitened by the commonest words, with this share of their variance added
# to each axis. The commonest of all fill most of any text, and count again.
COMMON_WORDS, SHRINKAGE = 3000, 0.3
STOP_WORDS, STOP_WEIGHT = 100, 0.5
# The word of this rank counts half as much as a rare one.
HALF_WEIGHT_RANK = 200


class Name(NamedTuple):
    """The training text that is a label's name, and how much its likeness counts."""

    text: int
    strength: float


def find_names(
    examples: Sequence[Example], labels: Sequence[str]
) -> tuple[dict[int, Name], list[int]]:
    """Find each label's name, and the made-up texts, which only show what is common."""
    names, made_up = {}, []
    for i, gold in enumerate(example.reference for example in examples):
        if (strength := gold.user_data.get(PRIOR_KEY)) == 0:
            made_up.append(i)
        elif strength:
            label = max(gold.cats, key=gold.cats.__getitem__)
            names[labels.index(label)] = Name(i, strength)
    return names, made_up


class Prior:
    """The weights that `names` add, for the `features` of the texts with `tokens`."""

    def __init__(
        self,
        names: dict[int, Name],
        tokens: Sequence[Sequence[str]],
        features: Features,
        vectors: OwnVectors | None,
    ) -> None:
        self._names, self._tokens = names, tokens
        self._features, self._vectors = features, vectors
        if names and vectors:
            self._mean, self._axes = whitening(vectors["codes"], STOP_WEIGHT)

    def add(self, label: int, on_ngrams: np.ndarray, on_vectors: np.ndarray) -> None:
        """Add to a label's weights, in place."""
        if (name := self._names.get(label)) is None:
            return
        chars = slice(len(self._features.words.keys), len(on_ngrams))
        row = self._features.matrix[[name.text]].toarray()[0]
        on_ngrams[chars] += name.strength * SPELLING_WEIGHT * row[chars]
        if self._vectors:
            direction = self._direction(self._tokens[name.text], self._vectors)
            on_vectors += name.strength * VECTOR_WEIGHT * direction

    def _direction(self, words: Sequence[str], own: OwnVectors) -> np.ndarray:
        """Give weights on a sum of vectors, for its whitened cosine with `words`."""
        keys = np.array([get_string_id(word.lower()) for word in words], np.uint64)
        ranks = own["rows"][np.isin(own["keys"], keys)]
        vectors = unit_length(own["codes"][ranks].astype(np.float32))
        mean = by_rarity(ranks) @ unit_length((vectors - self._mean) @ self._axes)
        # A text's sum is not centred, so what all words share must count for nothing.
        shared = unit_length(self._mean @ self._axes)
        mean = unit_length(mean - (mean @ shared) * shared)
        return self._axes @ mean / len(mean) ** 0.5


def whitening(
    table: np.ndarray, stop_weight: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Find the mean of a table's unit vectors, and axes along which they vary alike."""
    common = unit_length(table[:COMMON_WORDS].astype(np.float32))
    centred = common - (mean := common.mean(axis=0))
    spread = centred.T @ centred / len(centred)
    spread += stop_weight * centred[:STOP_WORDS].T @ centred[:STOP_WORDS] / STOP_WORDS
    variances, axes = np.linalg.eigh(spread)
    return mean, axes / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-9)


def by_rarity(ranks: np.ndarray) -> np.ndarray:
    """Weigh words by their rank from 0, the commonest least."""
    ranks = ranks.astype(np.float32) + 1
    return ranks / (ranks + HALF_WEIGHT_RANK)
