"""Each task's link from logits to scores, and its loss. Arrays are (texts, labels)."""

from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, logsumexp, softmax
from thinc.api import Ops, torch2xp, xp2torch

from .decisions import CatsTask


def activate(task: CatsTask, logits: np.ndarray) -> np.ndarray:
    if task == "regression":
        return logits
    return softmax(logits, axis=1) if task == "textcat" else expit(logits)


def log_odds(task: CatsTask, logits: np.ndarray, label: int) -> np.ndarray:
    """(texts,). Unlike a probability, it still moves when the model is sure."""
    if task != "textcat":
        return logits[:, label]
    return logits[:, label] - logsumexp(np.delete(logits, label, axis=1), axis=1)


def loss_and_gradient(
    task: CatsTask,
    logits: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    *,
    smoothing: float = 0.0,
) -> tuple[float, np.ndarray]:
    """Cross-entropy, or half the squared error, summed with `weights`.

    An open label has the weight 0. Exclusive labels share their text's weight.
    """
    truth = np.nan_to_num(truth)
    if task == "regression":
        losses = (logits - truth) ** 2 / 2
    elif task == "textcat":
        truth = truth + smoothing * (1 / truth.shape[1] - truth)
        losses = -truth * log_softmax(logits, axis=1)
    else:
        truth = truth + smoothing * (0.5 - truth)
        losses = np.logaddexp(0, logits) - truth * logits
    return float((weights * losses).sum()), weights * (activate(task, logits) - truth)


def cross_entropy(ops: Ops, logits: Any, ids: np.ndarray) -> tuple[float, Any]:
    """The summed loss and its gradient, for one true id a row or -1 if it is open."""
    known = ops.xp.asarray(np.flatnonzero(ids >= 0))
    true = known, ops.xp.asarray(ids[ids >= 0])
    gradient = torch2xp(xp2torch(logits).softmax(1), ops=ops)
    loss = -float(ops.xp.log(gradient[true] + 1e-12).sum())
    gradient[true] -= 1
    gradient[ops.xp.asarray(ids < 0)] = 0
    return loss, gradient
