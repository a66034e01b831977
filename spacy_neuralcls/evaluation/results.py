"""A model's predictions for a labelled file, beside the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..data.options import Task


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Results:
    """A model's `predicted` values beside the `truth`, in which NaN is unknown.

    Both have the shape (texts, labels).
    """

    task: Task
    source: Path
    texts: Sequence[str]
    lines: Sequence[int]
    # The model's labels, and then the `unseen` ones that only the file has.
    labels: tuple[str, ...]
    unseen: tuple[str, ...] = ()
    truth: np.ndarray
    predicted: np.ndarray
    history: Mapping[str, Any] = field(default_factory=dict)
    # A warning, if the model has learned many of the texts.
    overlap: str | None = None
    words: int
    seconds: float

    def counts(self) -> np.ndarray:
        """Count how often each label is true, and is predicted, in (2, labels)."""
        known = (~np.isnan(self.truth)).sum(axis=0)
        return np.stack([known, known])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LabelResults(Results):
    """A classifier's results: probabilities, and its answers marked in `chosen`."""

    chosen: np.ndarray
    thresholds: Mapping[str, float] = field(default_factory=dict)
    # The precision that the model was asked to abstain for.
    precision: float | None = None
    # Whether the last of the exclusive `labels` stands for no class, and so no answer.
    has_none: bool = False

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's true and likeliest label. -1 means no scores."""
        if self.has_none:
            return self.truth.argmax(axis=1), self.chosen.argmax(axis=1)
        scored = self.predicted.max(axis=1) > 0
        likeliest = np.where(scored, self.predicted.argmax(axis=1), -1)
        return self.truth.argmax(axis=1), likeliest

    def counts(self) -> np.ndarray:
        if self.task == "textcat":
            return _tally(self.pairs(), len(self.labels))
        chosen = self.chosen & ~np.isnan(self.truth)
        return np.stack([(self.truth >= 0.5).sum(axis=0), chosen.sum(axis=0)])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TagResults(Results):
    """A tagger's results: indices into `labels`, for each token with a gold tag."""

    # For each token: the index of its text, and its start and end in that text.
    places: np.ndarray

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each token's true and predicted tag. -1 is none of `labels`."""
        return self.truth, self.predicted

    def counts(self) -> np.ndarray:
        return _tally(self.pairs(), len(self.labels))


def _tally(pairs: tuple[np.ndarray, np.ndarray], size: int) -> np.ndarray:
    return np.stack([np.bincount(ids[ids >= 0], minlength=size) for ids in pairs])
