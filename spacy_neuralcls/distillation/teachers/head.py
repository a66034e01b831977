"""The linear layer that turns an encoder's text vectors into logits."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .pool import TrainingBatch

# Every encoder's vectors are given this length, so one penalty suits all.
LENGTH = 10.0
PENALTY = 3.0
SOLVER_STEPS = 60


class Head(nn.Linear):
    """A linear layer over vectors that are first scaled to one length."""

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
