"""A start for a classifier's last layer, solved from a pretrained encoder's vectors.

Above a random last layer, the first steps are spent on that layer, and their noise
damages the encoder (Kumar et al., 2022).
"""

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import to_numpy

from ...architectures.bridge.shim import torch_shim
from ...architectures.classifier import Classifier
from .truth import Truth

# The ridge penalty, as a multiple of the mean variance of the vectors' entries.
PENALTY = 3.0
# The true label's logit leads the others by this, times the log of twice their number.
# A surer start would leave the encoder too little to learn from.
LEAD = 0.2


def solve_output(classifier: Classifier, docs: list[Doc], truth: Truth) -> None:
    """Set the last layer to a ridge regression from the Docs' vectors to `truth`."""
    values, weights = truth.dense()
    with classifier.in_torch():
        vectors = to_numpy(classifier.encode_docs(docs)).astype(float)
    matrix, bias = ridge_start(vectors, values, weights[:, 0])
    shim = torch_shim(classifier.output)
    solved = {"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)}
    shim.module.linear.load_state_dict(solved)
    shim.revision += 1


def ridge_start(
    vectors: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find a matrix of (width, labels) and a bias, for exclusive labels."""
    width, labels = vectors.shape[1], truth.shape[1]
    shares = weights / (weights.sum() or 1)
    mean = shares @ vectors
    weighted = (vectors - mean).T * shares
    covariance, signal = weighted @ (vectors - mean), weighted @ truth
    ridge = (PENALTY * covariance.trace() / width + 1e-6) * np.eye(width)
    matrix = np.linalg.solve(covariance + ridge, signal)
    # A text's logits add up to 0, so the true label's mean logit gives its lead.
    lead = (signal * matrix).sum() * labels / (labels - 1)
    matrix *= LEAD * np.log(2 * labels) / max(lead, 0.01)
    return matrix, -mean @ matrix
