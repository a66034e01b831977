"""The kernels in numpy. A batch is a row for each token, and each text's length."""

import numpy as np

from .parts import LSTM, Activation, Convolution, Matrix, Network
from .quantize import INPUT_STEPS, INPUT_ZERO
from .reference_lstm import recur


@np.errstate(all="ignore")
def run_network(network: Network, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Run a network on the tokens' embeddings. Its outputs may not be finite."""
    x = run_layers(network, x, lengths[lengths > 0])
    return x if network.pooling is None else run_head(network, x, lengths)


def run_layers(network: Network, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Compute each token's state, for texts that are not empty."""
    for layer in network.layers:
        if isinstance(layer, LSTM):
            x = _run_lstm(layer, x, lengths)
        else:
            x = _convolve(layer, x, lengths)
    return x


def run_head(network: Network, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Pool each text's states, and compute its logits."""
    filled = lengths[lengths > 0]
    starts = filled.cumsum() - filled
    if network.pooling == "max":
        x = np.maximum.reduceat(x, starts)
    else:
        x = np.add.reduceat(x, starts) / filled[:, None].astype(np.float32)
    for dense in network.head:
        x = _activate(dense.activation, multiply(dense.matrix, x))
    # A text without tokens gives zeros to the last layer.
    outputs = np.tile(network.head[-1].matrix.bias, (len(lengths), 1))
    outputs[lengths > 0] = x
    return outputs


def multiply(matrix: Matrix, x: np.ndarray) -> np.ndarray:
    if matrix.scales is None:
        return x @ matrix.weights.T + matrix.bias
    peaks = np.maximum(np.abs(x).max(axis=1, keepdims=True), np.float32(1e-20))
    steps = np.floor(x * (INPUT_STEPS / peaks) + (INPUT_ZERO + 0.5)) - INPUT_ZERO
    # float32 holds these sums of integers exactly, and has the fast product.
    sums = steps @ matrix.weights.T.astype(np.float32)
    return sums * (matrix.scales / INPUT_STEPS) * peaks + matrix.bias


def _activate(activation: Activation, x: np.ndarray) -> np.ndarray:
    if activation == "relu":
        return np.maximum(x, 0)
    if activation == "sigmoid":
        return np.tanh(x * 0.5) * 0.5 + 0.5
    return np.tanh(x) if activation == "tanh" else x


def _convolve(layer: Convolution, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    products = multiply(layer.input, x)
    texts = np.repeat(np.arange(len(lengths)), lengths)
    states = np.tile(layer.bias, (len(x), 1))
    for size, count, source, target in layer.banks():
        by_position = np.split(
            products[:, source : source + size * count], size, axis=1
        )
        for shift, added in enumerate(by_position, -((size - 1) // 2)):
            tokens = np.arange(max(-shift, 0), len(x) - max(shift, 0))
            tokens = tokens[texts[tokens] == texts[tokens + shift]]
            states[tokens, target : target + count] += added[tokens + shift]
    states = _activate(layer.activation, states)
    return states + x if layer.is_residual else states


def _run_lstm(layer: LSTM, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    products = np.split(multiply(layer.input, x), [layer.recurrent[0].outputs], axis=1)
    ends = lengths.cumsum()
    directions = zip(
        layer.recurrent, products, (ends - lengths, ends - 1), strict=False
    )
    states = [
        recur(matrix, own, first, lengths, step=-1 if i else 1)
        for i, (matrix, own, first) in enumerate(directions)
    ]
    return np.concatenate(states, axis=1)
