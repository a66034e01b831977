"""Torch's weights as the engine's matrices."""

import numpy as np
from torch import Tensor

from ...runtime import parts
from ...runtime.quantize import quantize_matrix
from ..bridge.updates import DIVERGED

# No weight of a sound network comes near this, and a product of two stays finite.
MAX_WEIGHT = 1e12

Layer = parts.Convolution | parts.LSTM


def token_layer(
    weights: np.ndarray,
    bias: np.ndarray,
    activation: parts.Activation = "identity",
    int8: bool = False,
) -> parts.Convolution:
    """Make a layer that applies `activation(Wx + b)` to each token."""
    matrix = to_matrix(weights, None, int8)
    return parts.Convolution(matrix, [1], [len(bias)], bias, activation, False)


def to_matrix(weights: np.ndarray, bias: np.ndarray | None, int8: bool) -> parts.Matrix:
    bias = np.zeros(len(weights), np.float32) if bias is None else bias
    if not int8:
        return parts.Matrix(weights, None, bias)
    codes, scales = quantize_matrix(weights)
    return parts.Matrix(codes, scales.ravel(), bias)


def to_array(weights: Tensor) -> np.ndarray:
    """Copy weights to numpy, and refuse those that have diverged."""
    array = weights.detach().cpu().numpy().copy()
    # The kernels' saturating steps could hide this.
    if not np.abs(array).max() < MAX_WEIGHT:
        raise ValueError(DIVERGED.format(what="next output of the network"))
    return array
