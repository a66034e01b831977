"""The texts that a teacher learns from, and those that it labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from ...components.losses import loss_and_gradient
from ...runtime.decisions import CatsTask


class TrainingBatch(NamedTuple):
    """Labelled texts. `truth` and `weights` have the shape (texts, labels)."""

    task: CatsTask
    texts: list[str]
    truth: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "TrainingBatch":
        texts = [self.texts[i] for i in rows]
        return TrainingBatch(self.task, texts, self.truth[rows], self.weights[rows])

    def standardised(self) -> tuple["TrainingBatch", Any, Any]:
        """Put numbers on a unit scale, and give the deviation and mean to undo it."""
        if self.task != "regression":
            return self, 1.0, 0.0
        mean, deviation = self.truth.mean(axis=0), self.truth.std(axis=0) + 1e-9
        return self._replace(truth=(self.truth - mean) / deviation), deviation, mean

    def backward(self, logits: Tensor) -> float:
        """Backpropagate the mean loss of a text, and return it."""
        values, weights = logits.detach().cpu().numpy(), self.weights / len(logits)
        loss, gradient = loss_and_gradient(self.task, values, self.truth, weights)
        logits.backward(logits.new_tensor(gradient))
        return float(loss)


@dataclass(frozen=True)
class TextPool:
    """The user's texts, as a teacher and its student may use them.

    Attributes:
        labels: The model's labels.
        labelled: The labelled rows, and then their labelled phrases.
        unlabelled: Texts and phrases with no label.
        whole: The texts that are not phrases, with or without a label.
        held_out: The dev and test texts, which nothing may learn.
    """

    labels: list[str]
    labelled: TrainingBatch
    unlabelled: list[str]
    whole: list[str]
    held_out: list[str]

    @property
    def texts(self) -> list[str]:
        return self.labelled.texts + self.unlabelled
