"""The best mix, on held-out rows, of the encoder and the undistilled model."""

from typing import Any, NamedTuple

import numpy as np

from ...components.losses import loss_and_gradient
from ...components.textcat.calibration import fit_weights
from .pool import TrainingBatch

# The mean and the deviation of the weights of the two models and of a constant.
PRIOR = np.array([0.6, 0.5, 0.0]), np.array([1.0, 0.5, 1.0])


class Mix(NamedTuple):
    """A weighted sum of two models' logits and a constant.

    Numbers are mixed on a unit scale, which `deviation` and `mean` undo.
    """

    weights: list[float]
    deviation: Any
    mean: Any

    @classmethod
    def fit(
        cls, encoder: np.ndarray, own: np.ndarray, held_out: TrainingBatch
    ) -> "Mix":
        """Fit the weights to the two models' logits for the rows of `held_out`."""
        (task, _, truth, weights), deviation, mean = held_out.standardised()
        members = cls([], deviation, mean)._members(encoder, own)
        return cls(fit_weights(task, members, truth, weights, PRIOR), deviation, mean)

    def logits(self, encoder: np.ndarray, own: np.ndarray) -> np.ndarray:
        mixed = np.tensordot(self.weights, self._members(encoder, own), 1)
        return mixed * self.deviation + self.mean

    def _members(self, encoder: np.ndarray, own: np.ndarray) -> np.ndarray:
        scaled = [(each - self.mean) / self.deviation for each in (encoder, own)]
        return np.stack([*scaled, np.ones_like(encoder)], dtype=np.float64)


def calibrated_loss(logits: np.ndarray, held_out: TrainingBatch) -> float:
    """Measure the loss at the best temperature, which is less noisy than accuracy."""
    nothing = np.zeros_like(logits) + held_out.standardised()[2]
    found = Mix.fit(logits, nothing, held_out).logits(logits, nothing)
    task, _, truth, weights = held_out
    return float(loss_and_gradient(task, found, truth, weights)[0])
