"""The kernels in numpy. A batch is a row for each token, and each text's length."""

import numpy as np

from .parts import LSTM, Activation, Convolution, Matrix, Network
from .quantize import INPUT_STEPS, INPUT_ZERO


@np.errstate(all="ignore")
def run_network(network: Network, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """From the embeddings. The caller checks that the outputs are finite."""
    filled = lengths[lengths > 0]
    for layer in network.layers:
        if isinstance(layer, LSTM):
            x = _run_lstm(layer, x, filled)
        else:
            x = _convolve(layer, x, filled)
    if network.pooling is None:
        return x
    starts = filled.cumsum() - filled
    if network.pooling == "max":
        x = np.maximum.reduceat(x, starts)
    else:
        x = np.add.reduceat(x, starts) / filled[:, None].astype(np.float32)
    for dense in network.head:
        x = _activate(dense.activation, _multiply(dense.matrix, x))
    # A text without tokens gives zeros to the last layer.
    outputs = np.tile(network.head[-1].matrix.bias, (len(lengths), 1))
    outputs[lengths > 0] = x
    return outputs


def _multiply(matrix: Matrix, x: np.ndarray) -> np.ndarray:
    if matrix.scales is None:
        return x @ matrix.weights.T + matrix.bias
    peaks = np.maximum(np.abs(x).max(axis=1, keepdims=True), np.float32(1e-20))
    return _multiply_codes(matrix, x * (INPUT_STEPS / peaks)) * peaks + matrix.bias


def _multiply_codes(matrix: Matrix, steps: np.ndarray) -> np.ndarray:
    """`steps` are the inputs, from -INPUT_STEPS to INPUT_STEPS, before rounding."""
    assert matrix.scales is not None
    rounded = np.floor(steps + (INPUT_ZERO + 0.5)) - INPUT_ZERO
    # float32 holds these sums of integers exactly, and has the fast product.
    sums = rounded @ matrix.weights.T.astype(np.float32)
    return sums * (matrix.scales / INPUT_STEPS)


def _activate(activation: Activation, x: np.ndarray) -> np.ndarray:
    if activation == "relu":
        return np.maximum(x, 0)
    if activation == "sigmoid":
        return np.tanh(x * 0.5) * 0.5 + 0.5
    return np.tanh(x) if activation == "tanh" else x


def _convolve(layer: Convolution, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    products = _multiply(layer.input, x)
    texts = np.repeat(np.arange(len(lengths)), lengths)
    states = np.tile(layer.bias, (len(x), 1))
    for shift, source, target, count in layer.taps():
        tokens = np.arange(max(-shift, 0), len(x) - max(shift, 0))
        tokens = tokens[texts[tokens] == texts[tokens + shift]]
        added = products[tokens + shift, source : source + count]
        states[tokens, target : target + count] += added
    states = _activate(layer.activation, states)
    return states + x if layer.is_residual else states


def _run_lstm(layer: LSTM, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    products = np.split(_multiply(layer.input, x), [layer.recurrent[0].outputs], axis=1)
    ends = lengths.cumsum()
    directions = zip(
        layer.recurrent, products, (ends - lengths, ends - 1), strict=False
    )
    states = [
        _recur(matrix, own, first, lengths, step=-1 if i else 1)
        for i, (matrix, own, first) in enumerate(directions)
    ]
    return np.concatenate(states, axis=1)


def _recur(
    matrix: Matrix,
    products: np.ndarray,
    first: np.ndarray,
    lengths: np.ndarray,
    *,
    step: int,
) -> np.ndarray:
    """Read all the texts together, each from its token `first`."""
    tanh = np.tanh if matrix.scales is None else _rough_tanh
    states = np.empty((len(products), matrix.inputs), np.float32)
    h = c = np.zeros((len(lengths), matrix.inputs), np.float32)
    for time in range(lengths.max(initial=0)):
        if not (unread := lengths > time).all():
            first, lengths, h, c = first[unread], lengths[unread], h[unread], c[unread]
        tokens = first + step * time
        if matrix.scales is None:
            gates = products[tokens] + h @ matrix.weights.T
        else:
            gates = products[tokens] + _multiply_codes(matrix, h * INPUT_STEPS)
        i, f, _, o = np.split(tanh(gates * 0.5) * 0.5 + 0.5, 4, axis=1)
        c = f * c + i * tanh(gates[:, 2 * matrix.inputs : 3 * matrix.inputs])
        states[tokens] = h = o * tanh(c)
    return states


def _rough_tanh(x: np.ndarray) -> np.ndarray:
    """Lambert's continued fraction to the fifth power: within 0.002."""
    x = np.clip(x, np.float32(-3.6), np.float32(3.6))
    square = x * x
    return ((square + 105) * square + 945) * x / ((square * 15 + 420) * square + 945)
