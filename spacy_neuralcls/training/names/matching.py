"""Matching unlabelled texts to labels, by the names and by any labelled rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ...runtime.text_vectors import unit_length
from .spaces import Encoder, Lexicon, character_ngrams, place

# Only the start of a text is compared with the names.
COMPARED_CHARS = 2000
# A text is averaged with its nearest few, which mostly share its label.
NEIGHBOURS, SLAB_TEXTS = 10, 1000
# Each round moves a label's vector to its texts, but keeps this share for its name.
ROUNDS, NAME_SHARE = 6, 0.35
# Directions in which all texts vary count for less, but this evens that out.
SHRINKAGE = 8
# The weight of spelling that a text shares with a name, beside 1 for their cosine.
OVERLAP_WEIGHT, ENCODER_OVERLAP_WEIGHT = 0.4, 0.1
# The weights of a transformer's choice, and of the rows that have the label.
HINT_WEIGHT, ROWS_WEIGHT = 0.3, 0.3
# Scores are in standard deviations times these: to choose, and as a prior for rows.
SHARP, SOFT = 6.0, 2.0
# Kernel ridge regression on the rows corrects this share of that prior.
PRIOR_SHARE, RIDGE, NGRAM_KERNEL_SHARE, CORRECTED_SHARP = 0.5, 0.5, 0.4, 20.0


class Matcher:
    """Labels `texts` by self-training from the labels' `meanings`.

    The last `rows` of the texts are those whose labels `match` may be told.
    """

    def __init__(
        self,
        meanings: Sequence[str],
        texts: Sequence[str],
        rows: int,
        lexicon: Lexicon | None,
        encoder: Encoder | None = None,
    ) -> None:
        labels, self._first_row = len(meanings), len(texts) - rows
        every = [text[:COMPARED_CHARS] for text in (*meanings, *texts)]
        ngrams = character_ngrams(every, labels)
        vectors = place(every, ngrams, lexicon, encoder, slice(labels, None))
        self._names, own = np.split(vectors, [labels])
        self._vectors = _with_neighbours(own)
        self._own, self._ngrams = own, ngrams[labels:]
        weight = OVERLAP_WEIGHT if encoder is None else ENCODER_OVERLAP_WEIGHT
        self._overlap = weight * (self._ngrams @ ngrams[:labels].T).toarray()
        spread = self._vectors.T @ self._vectors / len(texts)
        spread[np.diag_indices_from(spread)] += SHRINKAGE / len(spread)
        self._whitening = np.linalg.inv(spread)

    def match(
        self, rows: np.ndarray, truth: np.ndarray, hints: np.ndarray
    ) -> np.ndarray:
        """Give each unlabelled text's share of each label.

        Args:
            rows: The numbers of the labelled rows to learn from.
            truth: Their labels, as (rows, labels).
            hints: For each unlabelled text, a label's number that counts for it, or -1.
        """
        known, evidence = self._first_row + rows, self._overlap.copy()
        hinted = np.flatnonzero(hints >= 0)
        evidence[hinted, hints[hinted]] += HINT_WEIGHT
        counts = truth.sum(axis=0)[:, None]
        pull = ROWS_WEIGHT * truth.T @ self._own[known] / np.sqrt(1 + counts)
        # A label with no words and no rows would gather texts by chance.
        is_open = (self._names + pull).any(axis=1)
        kernel = self._kernel(known)
        inverse = np.linalg.inv(kernel[known] + RIDGE * np.eye(len(known), dtype="f"))
        centres = self._names
        for _ in range(ROUNDS + 1):
            scores = self._vectors @ centres.T + evidence
            scores -= scores.mean(axis=1, keepdims=True)
            scores = np.where(is_open, scores / (scores.std() + 1e-6), -np.inf)
            shares = softmax(SHARP * scores, axis=1)
            if len(known):
                prior = PRIOR_SHARE * softmax(SOFT * scores, axis=1)
                corrected = prior + kernel @ (inverse @ (truth - prior[known]))
                shares = softmax(CORRECTED_SHARP * corrected, axis=1)
                shares[known] = truth
            found = unit_length(shares.T @ self._vectors @ self._whitening)
            centres = NAME_SHARE * self._names + (1 - NAME_SHARE) * found
            centres = unit_length(centres + pull)
        return shares[: self._first_row]

    def _kernel(self, known: np.ndarray) -> np.ndarray:
        """Give each text's likeness to each of the `known` ones."""
        spelling = (self._ngrams @ self._ngrams[known].T).toarray()
        meaning = self._own @ self._own[known].T
        return NGRAM_KERNEL_SHARE * spelling + (1 - NGRAM_KERNEL_SHARE) * meaning


def _with_neighbours(vectors: np.ndarray) -> np.ndarray:
    """Mix each vector, half and half, with the mean of those nearest to it."""
    count = min(NEIGHBOURS, len(vectors) // NEIGHBOURS + 1)
    means = []
    for start in range(0, len(vectors), SLAB_TEXTS):
        cosines = vectors[start : start + SLAB_TEXTS] @ vectors.T
        means.append(vectors[np.argpartition(cosines, -count)[:, -count:]].mean(axis=1))
    return unit_length(vectors + np.concatenate(means))
