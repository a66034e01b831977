"""Each task's loss, and its inverse activation. Arrays are (texts, labels)."""

from typing import Any

import numpy as np
from scipy.special import logit
from thinc.api import Ops, torch2xp, xp2torch
from thinc.backends import get_array_ops
from torch import Tensor
from torch.nn import functional as F

from ..runtime.decisions import CatsTask
from .scores import MIN_PROBABILITY


def deactivate(task: CatsTask, scores: np.ndarray) -> np.ndarray:
    """Find finite logits that give these scores, or very nearly."""
    if task == "regression":
        return scores
    scores = scores.astype(float).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    return np.log(scores) if task == "textcat" else logit(scores)


def loss_and_gradient(
    task: CatsTask,
    logits: Any,
    truth: np.ndarray,
    weights: np.ndarray,
    *,
    smoothing: float = 0.0,
) -> tuple[Tensor, Any]:
    """Compute cross-entropy, or half the squared error, summed with `weights`.

    An open label has the weight 0. Exclusive labels share their text's weight. Both
    results stay on the device of `logits`.
    """
    x = xp2torch(logits)
    y, scales = (x.new_tensor(each) for each in (np.nan_to_num(truth), weights))
    if task == "regression":
        scores, losses = x, (x - y) ** 2 / 2
    elif task == "textcat":
        y += smoothing * (1 / y.shape[1] - y)
        scores, losses = x.softmax(1), -y * x.log_softmax(1)
    else:
        y += smoothing * (0.5 - y)
        scores, losses = x.sigmoid(), F.softplus(x) - y * x
    gradient = torch2xp(scales * (scores - y), ops=get_array_ops(logits))
    return (scales * losses).sum(), gradient


def cross_entropy(ops: Ops, logits: Any, ids: np.ndarray) -> tuple[Any, Any]:
    """Compute the summed loss and its gradient. A row's true id is -1 if unknown."""
    known = ops.xp.asarray(np.flatnonzero(ids >= 0))
    true = known, ops.xp.asarray(ids[ids >= 0])
    gradient: Any = torch2xp(xp2torch(logits).softmax(1), ops=ops)
    loss = -ops.xp.log(gradient[true] + 1e-12).sum()
    gradient[true] -= 1
    gradient[ops.xp.asarray(np.flatnonzero(ids < 0))] = 0
    return loss, gradient
