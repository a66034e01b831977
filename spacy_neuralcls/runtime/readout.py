"""Labels, scaling and calibration: from the engine's outputs to scores."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from .checks import require
from .decisions import CatsTask
from .feature_columns import Cells, Column, column_logits
from .topics import Topics


@dataclass(frozen=True, eq=False)
class Readout:
    """How outputs become scores. The lists of numbers are in the order of `labels`."""

    task: CatsTask
    labels: list[str]
    # The weights of the network, the n-gram model and a constant.
    blend: list[float]
    # Only in regression do they differ from 0 and 1.
    means: list[float]
    deviations: list[float]
    thresholds: list[float]
    # The share of right answers that the thresholds were fitted for.
    precision: float | None
    # Otherwise a blank text has 0 for every label, as under the stock components.
    scores_empty_texts: bool
    # The output for texts that belong to no class, which users do not see.
    none_label: str | None = None
    # Their weights include their share of the blend.
    columns: list[Column] = field(default_factory=list)
    topics: Topics | None = None

    def __post_init__(self) -> None:
        require(self.task in get_args(CatsTask), "a known task")
        require(len(set(self.labels)) == len(self.labels), "distinct labels")
        for numbers in (self.blend, self.means, self.deviations, self.thresholds):
            size = 3 if numbers is self.blend else len(self.labels)
            require(len(numbers) == size, f"{size} numbers in the calibration")
            require(all(map(math.isfinite, numbers)), "a finite calibration")
        if self.none_label is not None:
            require(self.none_label in self.labels, "an output for no class")
            require(len(self.labels) > 1, "an output for a label")
        for column in self.columns:
            require(column.weights.shape[1] == len(self.labels), "a weight a label")

    def logits(
        self,
        network: np.ndarray,
        ngrams: np.ndarray | None,
        rows: Sequence[Cells] = (),
    ) -> np.ndarray:
        """Calibrated logits or, in regression, numbers on the labels' own scale."""
        logits = self.blend[0] * network + self.blend[2]
        if ngrams is not None:
            logits += self.blend[1] * ngrams
        if rows:
            logits += column_logits(self.columns, rows)
        if self.task == "regression":
            return logits * self._scales[1] + self._scales[0]
        return logits

    @functools.cached_property
    def _scales(self) -> np.ndarray:
        return np.array([self.means, self.deviations], dtype=np.float64)


def activate(task: CatsTask, logits: np.ndarray) -> np.ndarray:
    """Turn (texts, labels) logits into probabilities. Numbers stay as they are."""
    if task == "regression":
        return logits
    if task == "multilabel":
        odds = np.exp(-np.abs(logits))
        return np.where(logits < 0, odds, 1) / (1 + odds)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def hide_none(
    values: np.ndarray, labels: Sequence[str], none_label: str | None
) -> np.ndarray:
    """Drop the column of `none_label` from a (texts, labels) array."""
    if none_label not in labels:
        return values
    return np.delete(values, labels.index(none_label), axis=1)


def log_odds(task: CatsTask, logits: np.ndarray, label: int) -> np.ndarray:
    """A label's log-odds for each text, which still move when the model is sure."""
    if task != "textcat":
        return logits[:, label]
    others = np.delete(logits, label, axis=1)
    return logits[:, label] - np.logaddexp.reduce(others, axis=1)
