"""Fits the early exit on dev texts, so that it costs next to no accuracy.

The whole model is calibrated, so its probabilities say what each other answer is
expected to cost. That is far steadier than counting the few dev labels that change.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from ...runtime.early_exit import EarlyExit

# The expected loss of accuracy that is allowed, and the rise in log loss, in nats.
MAX_LOSS, MAX_DIVERGENCE = 0.0005, 0.015
# The cost of one more changed answer than dev shows, which is added to those that it
# does, as in conformal risk control (Angelopoulos et al., 2022).
UNSEEN_LOSS = 0.2
# Fewer texts could not show that the loss is within its limit.
MIN_TEXTS = round(UNSEEN_LOSS / MAX_LOSS)
# If a smaller share of the texts exits, trying costs about what it saves.
MIN_SHARE = 0.2
# The margin and the temperature each depend on the other, and settle within these.
ROUNDS = 3


def fit_early_exit(
    glances: np.ndarray, network: np.ndarray, ngrams: np.ndarray, blend: Sequence[float]
) -> EarlyExit | None:
    """Find the exit with the lowest safe margin, or `None` if none is worth having.

    Args:
        glances: The glances at distinct held-out texts, as (texts, labels).
        network: The network's logits for them.
        ngrams: The n-gram model's scores.
        blend: The calibrated weights of those two.
    """
    if len(glances) < MIN_TEXTS:
        return None
    fitted = _fit_estimate(glances, network, ngrams, blend[1] / blend[0])
    estimates = fitted.estimate(glances, ngrams)
    leads = fitted.leads(estimates, ngrams)
    order = np.argsort(-leads)
    whole, quick = (
        (blend[0] * logits.astype(float) + blend[1] * ngrams)[order]
        for logits in (network, estimates)
    )
    whole, count = log_softmax(whole, axis=1), len(order)
    # Texts are picked for seeming sure, so the temperature must be fitted on those.
    for _ in range(ROUNDS):
        factor = _fit_factor(whole[:count], quick[:count])
        count = _count_safe(whole, log_softmax(factor * quick, axis=1))
        if count < MIN_SHARE * len(order):
            return None
    share = fitted.ngram_share
    return EarlyExit(
        glance_weight=factor * fitted.glance_weight,
        ngram_weight=factor * (fitted.ngram_weight + share) - share,
        bias=factor * fitted.bias,
        ngram_share=share,
        # Between two texts, so that no rounding decides the route of either.
        margin=factor * float(leads[order][count - 1 : count + 1].mean()),
    )


def _fit_estimate(
    glances: np.ndarray, network: np.ndarray, ngrams: np.ndarray, ngram_share: float
) -> EarlyExit:
    """Regress the network's logits on the other two, with a bias for each label."""
    arrays = np.array([glances, ngrams, network], dtype=float)
    # The softmax ignores what a text's labels have in common.
    arrays -= arrays.mean(axis=2, keepdims=True)
    means = arrays.mean(axis=1)
    columns = (arrays - means[:, None]).reshape(3, -1)
    weights = np.linalg.lstsq(columns[:2].T, columns[2], rcond=None)[0]
    bias = (means[2] - weights @ means[:2]).astype(np.float32)
    return EarlyExit(float(weights[0]), float(weights[1]), bias, ngram_share, 0.0)


def _fit_factor(whole: np.ndarray, quick: np.ndarray) -> float:
    """Find the multiple of some logits that best fits these log-probabilities."""
    # Importing this is slow, and only training needs it.
    from scipy.optimize import minimize_scalar

    probabilities = np.exp(whole)

    def loss(factor: float) -> float:
        return -(probabilities * log_softmax(factor * quick, axis=1)).sum()

    return float(minimize_scalar(loss, bounds=(0.25, 4), options={"xatol": 0.005}).x)


def _count_safe(whole: np.ndarray, quick: np.ndarray) -> int:
    """Count the first texts that may exit, given both routes' log-probabilities."""
    texts, probabilities = len(whole), np.exp(whole)
    kept = probabilities[np.arange(texts), quick.argmax(axis=1)]
    losses = probabilities.max(axis=1) - kept
    # A rare label could lose much of its recall within the limit on accuracy.
    answers = whole.argmax(axis=1)
    sizes = np.bincount(answers)
    balance = texts / (np.count_nonzero(sizes) * sizes[answers])
    loss = np.maximum(losses.cumsum(), (balance * losses).cumsum())
    divergence = (probabilities * (whole - quick)).sum(axis=1).cumsum()
    is_safe = loss + UNSEEN_LOSS <= MAX_LOSS * (texts + 1)
    return int((is_safe & (divergence <= MAX_DIVERGENCE * texts)).sum())
