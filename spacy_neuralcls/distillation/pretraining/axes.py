"""The directions of a teacher's space that a student learns, and their weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SAMPLE_ROWS = 50_000
# The typical size of a stressed direction, beside 1 for all the others together.
STRESS = 0.3
# The ridge penalty for each labelled row, as a share of a component's mean variance.
PENALTY = 0.5


class Axes(NamedTuple):
    """The main components of some vectors, scaled half-way to whitening."""

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, width: int) -> "Axes":
        vectors = vectors[:: len(vectors) // SAMPLE_ROWS + 1]
        mean = vectors.mean(0, dtype=np.float32)
        centred = vectors - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(vectors))
        variances = np.maximum(variances, variances[-1] * 1e-4 + 1e-12)
        return cls(mean, (axes / variances**0.25)[:, ::-1][:, :width].copy())

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """Give the vectors' components, at unit length."""
        return unit((vectors - self.mean) @ self.matrix)


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)


def stress(
    vectors: np.ndarray, labelled: np.ndarray, labels: Sequence[str]
) -> np.ndarray:
    """Score `vectors` along the directions that tell the labels of `labelled` apart.

    A distinction such as praise against blame is a small part of an embedding, which a
    narrow student would neglect. As extra columns, these scores give it more weight.
    """
    if not len(labels):
        return vectors[:, :0]
    truth = np.equal.outer(labels, np.unique(labels)).astype(np.float32)
    centred = labelled - (mean := labelled.mean(0))
    gram = centred.T @ centred
    gram += PENALTY * gram.diagonal().mean() * np.eye(len(gram), dtype=np.float32)
    scores = (vectors - mean) @ np.linalg.solve(gram, centred.T @ truth)
    scores -= scores.mean(0)
    return STRESS * scores / np.sqrt(scores.var(0).sum())
