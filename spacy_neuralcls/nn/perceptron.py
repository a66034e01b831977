"""The perceptron's weights and its rule. It takes no gradient, so it is numpy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .ragged import Indices

# A long text with many labels is summed in parts of this many weights.
PART_WEIGHTS = 2**20


class Perceptron:
    """One threshold unit for each label, over binary features.

    A text is the distinct buckets of its features. All units share one table, in
    which label `k` weighs bucket `i` at `i + k`, so labels cost no memory.
    """

    def __init__(self, *, buckets: int, labels: int, multi_label: bool) -> None:
        self.buckets, self.labels, self.multi_label = buckets, labels, multi_label
        self.weights = np.zeros(buckets + labels)
        # Each change, times the number of texts seen before it. The weights after
        # every text so far then add up to `seen * weights - delays`.
        self.delays = np.zeros(buckets + labels)
        self.seen = 0

    def activations(self, x: Indices, *, averaged: bool = False) -> np.ndarray:
        """Compute `w·x` for each label, by the current weights or their average."""
        current = self._dot(self.weights, x)
        if not averaged or not self.seen:
            return current
        return (self.seen * current - self._dot(self.delays, x)) / self.seen

    def step(self, activations: np.ndarray) -> np.ndarray:
        """Give each label a 0 or 1. Of exclusive labels, the first highest wins."""
        if self.multi_label:
            return (activations >= 0).astype(np.float32)
        return (np.arange(self.labels) == activations.argmax()).astype(np.float32)

    def learn(self, x: Indices, truth: np.ndarray, rate: float) -> None:
        """Apply `w += rate * (y - ŷ) * x`, for each label whose truth is not NaN."""
        errors = truth - self.step(self.activations(x))
        for label in np.flatnonzero(np.abs(errors) > 0):
            change = rate * float(errors[label])
            self.weights[x + label] += change
            self.delays[x + label] += change * self.seen
        self.seen += 1

    def resize(self, labels: int) -> None:
        """Make room for more labels. The weights of the old ones stay."""
        self.weights = np.pad(self.weights, (0, labels - self.labels))
        self.delays = np.pad(self.delays, (0, labels - self.labels))
        self.labels = labels

    def _dot(self, table: np.ndarray, x: Indices) -> np.ndarray:
        rows = sliding_window_view(table, self.labels)
        size = max(PART_WEIGHTS // self.labels, 1)
        total = np.zeros(self.labels)
        for start in range(0, len(x), size):
            total += rows[x[start : start + size]].sum(axis=0)
        return total
