"""Fits, on dev data, how much the network and the n-gram model each count."""

import numpy as np

from ...runtime.decisions import CatsTask
from ..losses import loss_and_gradient

# The weights of the network, the n-gram model and a constant. Each task has the
# mean and the deviation of a normal prior, which steadies a small dev set.
UNCALIBRATED = (1.0, 0.0, 0.0)
PRIORS = {
    "textcat": ((0.6, 2.0, 0.0), (0.3, 3.0, 1.0)),
    "multilabel": ((0.6, 2.0, 0.0), (0.3, 3.0, 2.0)),
    "regression": ((0.5, 0.5, 0.0), (0.3, 0.3, 0.3)),
}
# The prior of a fourth weight, for any feature columns.
COLUMNS_PRIOR = (1.0, 0.5)
# Without vectors, a network that has seen few texts seldom adds to the n-grams,
# and a dev set under this size cannot show that. The network's prior is then:
SMALL_DEV, SMALL_DEV_NETWORK_PRIOR = 200, (0.1, 0.15)
# A dev set of fewer texts than this counts for less than its size.
FEW_TEXTS = 30
# Where neither model does better than chance on new texts, the n-grams still know the
# training texts and their copies. So they keep this weight.
MIN_NGRAM_WEIGHT = 0.1


def fit_blend(
    task: CatsTask,
    member_logits: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    *,
    has_vectors: bool,
) -> list[float]:
    """Find the likeliest weights for `member_logits`: (members, texts, labels).

    With the network alone, this is temperature scaling (Guo et al., 2017).
    """
    mean, deviation = np.array(PRIORS[task])
    if not member_logits[1].any():
        mean, deviation = np.array(UNCALIBRATED), np.ones(3)
    elif not has_vectors and len(truth) < SMALL_DEV:
        mean[0], deviation[0] = SMALL_DEV_NETWORK_PRIOR
        if task == "regression":
            # Shares that fall short of 1 would pull every number to the mean.
            mean[1] = 1 - mean[0]
    if len(member_logits) > len(mean):
        mean, deviation = np.c_[[mean, deviation], COLUMNS_PRIOR]
    deviation = deviation * min(len(truth) / FEW_TEXTS, 1)
    floor = MIN_NGRAM_WEIGHT * member_logits[1].any()
    return fit_weights(task, member_logits, truth, weights, (mean, deviation), floor)


def fit_weights(
    task: CatsTask,
    member_logits: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    prior: tuple[np.ndarray, np.ndarray],
    floor: float = 0.0,
) -> list[float]:
    """Fit the weights of two models, a constant and any columns, under a `prior`.

    The second model's weight is at least `floor`.
    """
    # Importing this is slow, and only training needs it.
    from scipy.optimize import minimize

    mean, deviation = prior

    def objective(blend: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.tensordot(blend, member_logits, 1)
        loss, d_logits = loss_and_gradient(task, logits, truth, weights)
        gap = (blend - mean) / deviation
        gradient = np.tensordot(member_logits, d_logits) + gap / deviation
        return float(loss) + gap @ gap / 2, gradient

    bounds = [(0.01, None), (floor, None), (None, None), (0, None)][: len(mean)]
    return minimize(objective, mean, jac=True, bounds=bounds).x.tolist()
