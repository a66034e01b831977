"""A start for a classifier's last layer, solved from a pretrained encoder's vectors.

Above a random last layer, the first steps are spent on that layer, and their noise
damages the encoder (Kumar et al., 2022).
"""

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import to_numpy

from ...architectures.base.embedder import CASE_OUTPUTS
from ...architectures.base.stored import Weights, load_base
from ...architectures.bridge.shim import torch_shim
from ...architectures.classifier import Classifier
from ...architectures.embed.state import Embedding
from ...runtime.text_vectors import unit_length
from .ngrams.prior import Name
from .truth import Truth

# The ridge penalty, as a multiple of the mean variance of the vectors' entries.
PENALTY = 3.0
# The true label's logit leads the others by this, times the log of twice their number.
# A surer start would leave the encoder too little to learn from.
LEAD = 0.2
# The weight of a cosine with a name.
NAME_WEIGHT = 7.0


def solve_output(
    classifier: Classifier,
    docs: list[Doc],
    truth: Truth,
    names: dict[int, Name],
    made_up: list[int],
) -> None:
    """Set the last layer to a ridge regression from the Docs' vectors to `truth`.

    The Docs that are labels' `names`, or are `made_up` from those, take no part in it.
    Instead, each such label's logit gains a text's likeness to its name.
    """
    values, weights = truth.dense()
    weights[[*made_up, *(name.text for name in names.values())]] = 0
    with classifier.in_torch():
        vectors = to_numpy(classifier.encode_docs(docs)).astype(float)
    matrix, bias = ridge_start(vectors, values, weights[:, 0])
    if names and (path := Embedding(classifier.embed).base):
        _add_names(matrix, bias, vectors, names, load_base(path).head)
    shim = torch_shim(classifier.output)
    solved = {"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)}
    shim.module.linear.load_state_dict(solved)
    shim.revision += 1


def _add_names(
    matrix: np.ndarray,
    bias: np.ndarray,
    vectors: np.ndarray,
    names: dict[int, Name],
    head: Weights,
) -> None:
    """Add, in place, the cosine of a text's embedding with each name's, by the base."""
    weight, offset = head["weight"][:-CASE_OUTPUTS], head["bias"][:-CASE_OUTPUTS]
    embedded = vectors @ weight.T + offset
    # A layer cannot divide by each text's own length.
    length = np.linalg.norm(embedded, axis=1).mean()
    typical = unit_length(embedded).mean(axis=0)
    own = unit_length(embedded[[name.text for name in names.values()]])
    own = unit_length(own - (own.mean(axis=0) if len(own) > 1 else typical))
    own *= NAME_WEIGHT * np.array([[name.strength] for name in names.values()])
    matrix[:, [*names]] += (own @ weight).T / length
    bias[[*names]] += own @ (offset / length - typical)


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
