"""The LSTM's recurrence in numpy.

With int8 weights, all its values are 16-bit integers. A gate's input and a cell count
in steps of 2**-10, and a gate and a state in steps of 2**-15. The inputs of the three
sigmoids are halved, since sigmoid(x) is (1 + tanh(x / 2)) / 2.
"""

import numpy as np

from .parts import Matrix
from .quantize import INPUT_STEPS

CELL_BITS, FRACTION_BITS = 10, 15
# 256 tanh(x) at every quarter from 0 to 4, fitted for straight lines between them.
# Those lines are within 0.006.
TANH_KNOTS = (0, 63, 119, 164, 196, 218, 232, 241, 247, 250, 253, 254, *[255] * 5)
_TANH = np.interp(np.arange(4096) / 256, range(17), TANH_KNOTS) * 256


def gate_units(units: int) -> np.ndarray:
    """Give the factor that turns each of one direction's gates into an integer."""
    return np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), units) * 2**CELL_BITS


def recur(
    matrix: Matrix,
    products: np.ndarray,
    first: np.ndarray,
    lengths: np.ndarray,
    *,
    step: int,
) -> np.ndarray:
    """Compute each token's state. The texts are read together, each from `first`."""
    advance = _float_step if matrix.scales is None else _integer_step
    weights = matrix.weights.T.astype(np.float32)
    states = np.empty((len(products), matrix.inputs), np.float32)
    h = c = np.zeros((len(lengths), matrix.inputs), np.float32)
    for time in range(lengths.max(initial=0)):
        if not (unread := lengths > time).all():
            first, lengths, h, c = first[unread], lengths[unread], h[unread], c[unread]
        tokens = first + step * time
        h, c = advance(matrix, weights, products[tokens], h, c)
        states[tokens] = h
    return states


def _float_step(
    _: Matrix, weights: np.ndarray, products: np.ndarray, h: np.ndarray, c: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    i, f, candidate, o = np.split(products + h @ weights, 4, axis=1)
    i, f, o = (np.tanh(gate / 2) / 2 + 0.5 for gate in (i, f, o))
    c = f * c + i * np.tanh(candidate)
    return o * np.tanh(c), c


def _integer_step(
    matrix: Matrix,
    weights: np.ndarray,
    products: np.ndarray,
    h: np.ndarray,
    c: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    assert matrix.scales is not None
    units = gate_units(matrix.inputs)
    steps = _multiply((h * 2**FRACTION_BITS).astype(np.int32), INPUT_STEPS)
    # float32 holds these sums of integers exactly, and has the fast product.
    sums = steps.astype(np.float32) @ weights
    recurrent = _to_short(sums * (matrix.scales * units / INPUT_STEPS))
    gates = _to_short(_to_short(products * units) + recurrent)
    i, f, candidate, o = np.split(gates, 4, axis=1)
    i, f, o = (_tanh(gate, FRACTION_BITS - 1) + 2**14 for gate in (i, f, o))
    kept = _multiply(f, c.astype(np.int32))
    c = _to_short(kept + _multiply(i, _tanh(candidate, CELL_BITS)))
    h = _multiply(o, _tanh(c, FRACTION_BITS))
    return h.astype(np.float32) / 2**FRACTION_BITS, c


def _to_short(x: np.ndarray) -> np.ndarray:
    return np.rint(np.nan_to_num(x)).clip(-(2**15), 2**15 - 1).astype(np.int32)


def _multiply(fraction: np.ndarray, x: np.ndarray | int) -> np.ndarray:
    return (fraction * x + 2**14) >> FRACTION_BITS


def _tanh(x: np.ndarray, bits: int) -> np.ndarray:
    magnitude = _TANH[np.minimum(np.abs(x), len(_TANH) - 1)].astype(np.int32)
    return np.sign(x) * (magnitude >> 16 - bits)
