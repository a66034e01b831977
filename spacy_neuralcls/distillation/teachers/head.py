"""The linear layer that turns an encoder's text vectors into logits."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...components.losses import loss_and_gradient
from ...runtime.decisions import CatsTask

# Every encoder's vectors are given this length, so one penalty suits all.
LENGTH = 10.0
PENALTY = 3.0
SOLVER_STEPS = 60


class TrainingBatch(NamedTuple):
    """`truth` and `weights` have the shape (texts, labels)."""

    task: CatsTask
    texts: list[str]
    truth: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "TrainingBatch":
        texts = [self.texts[i] for i in rows]
        return TrainingBatch(self.task, texts, self.truth[rows], self.weights[rows])

    def standardised(self) -> tuple["TrainingBatch", Any, Any]:
        """With numbers on a unit scale, and the deviation and mean that undo it."""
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


class Head(nn.Linear):
    def forward(self, vectors: Tensor) -> Tensor:
        """(texts, width) -> (texts, labels)"""
        return super().forward(LENGTH * F.normalize(vectors, dim=1))

    @torch.no_grad()
    def rescale(self, scale: np.ndarray | float, shift: np.ndarray | float) -> None:
        """Make each output `scale` times what it was, plus `shift`."""
        factors = self.bias.new_tensor(scale).expand_as(self.bias)
        self.weight.mul_(factors[:, None])
        self.bias.mul_(factors).add_(self.bias.new_tensor(shift))

    @torch.no_grad()
    def predict(self, vectors: np.ndarray) -> np.ndarray:
        return self(self.weight.new_tensor(vectors)).cpu().numpy()


def fit_head(vectors: np.ndarray, labelled: TrainingBatch) -> Head:
    """Fit a head on frozen vectors."""
    labelled, deviation, mean = labelled.standardised()
    head = Head(vectors.shape[1], labelled.truth.shape[1], device="cpu")
    for parameter in head.parameters():
        nn.init.zeros_(parameter)
    inputs = head.weight.new_tensor(vectors)
    solver = torch.optim.LBFGS(
        head.parameters(), max_iter=SOLVER_STEPS, line_search_fn="strong_wolfe"
    )

    def objective() -> float:
        solver.zero_grad()
        penalty = PENALTY / 2 * head.weight.square().sum() / len(inputs)
        penalty.backward()
        return labelled.backward(head(inputs)) + penalty.item()

    solver.step(objective)
    head.rescale(deviation, mean)
    return head
