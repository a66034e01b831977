"""Lays weights out as `kernels.h` and `model.h` describe them."""

from typing import NamedTuple

import numpy as np

from ..parts import LSTM, Matrix
from ..quantize import BLOCK, INPUT_STEPS, INPUT_ZERO
from ..reference_lstm import gate_units

FLOAT_PANEL, INT8_PANEL = 16, 64
# An LSTM's units come in multiples of the widest vector.
UNIT_MULTIPLE = 32
CACHE_LINE = 64


class PackedMatrix(NamedTuple):
    """`offsets` and `scales` are `None` for floats. The bias has the padding too."""

    inputs: int
    weights: np.ndarray
    offsets: np.ndarray | None
    scales: np.ndarray | None
    bias: np.ndarray


class PackedIndex(NamedTuple):
    keys: np.ndarray
    starts: np.ndarray
    shift: int


def pack_matrix(matrix: Matrix) -> PackedMatrix:
    if matrix.scales is None:
        panels = pad(matrix.weights, FLOAT_PANEL).reshape(
            -1, FLOAT_PANEL, matrix.inputs
        )
        weights, bias = panels.transpose(0, 2, 1), pad(matrix.bias, FLOAT_PANEL)
        return PackedMatrix(matrix.inputs, weights, None, None, bias)
    codes = pad(pad(matrix.weights, INT8_PANEL), BLOCK, axis=1)
    panels = codes.reshape(len(codes) // INT8_PANEL, INT8_PANEL, -1, 4)
    return PackedMatrix(
        matrix.inputs,
        panels.transpose(0, 2, 1, 3),
        -INPUT_ZERO * codes.sum(axis=1, dtype=np.int32),
        pad(matrix.scales / INPUT_STEPS, INT8_PANEL),
        pad(matrix.bias, INT8_PANEL),
    )


def pad_gates(layer: LSTM) -> tuple[Matrix, list[Matrix]]:
    """The input and the recurrent matrices, with each gate in whole vectors.

    In int8, they are also scaled to the integers of `reference_lstm`.
    """
    sizes = [matrix.inputs for matrix in layer.recurrent]
    recurrent = [_pad_gates(matrix, [matrix.inputs]) for matrix in layer.recurrent]
    return _pad_gates(layer.input, sizes), recurrent


def _pad_gates(matrix: Matrix, sizes: list[int]) -> Matrix:
    def padded(array: np.ndarray) -> np.ndarray:
        gates = np.split(array, np.repeat(sizes, 4).cumsum()[:-1])
        return np.concatenate([pad(gate, UNIT_MULTIPLE) for gate in gates])

    weights = padded(matrix.weights)
    if matrix.scales is None:
        return Matrix(weights, None, padded(matrix.bias))
    units = np.concatenate([*map(gate_units, sizes)])
    return Matrix(weights, padded(matrix.scales * units), padded(matrix.bias * units))


def pack_index(keys: np.ndarray, key_bits: int) -> PackedIndex:
    """Hashes are spread evenly, so about one key shares each value of the high bits."""
    bits = min(len(keys).bit_length(), key_bits)
    shift = key_bits - bits
    counts = np.bincount((keys >> shift).astype(np.intp), minlength=2**bits)
    starts = (counts.cumsum() - counts).astype(np.uint32)
    last = np.array([np.iinfo(keys.dtype).max], keys.dtype)
    return PackedIndex(np.concatenate([keys, last]), starts, shift)


def pack_ngram_weights(weights: np.ndarray, kernels: str) -> np.ndarray:
    """Rows of whole vectors. Half precision would be slow to multiply."""
    dtype = np.int8 if weights.dtype == np.int8 else np.float32
    lanes = 16 if kernels == "avx512" or weights.shape[1] > 8 else 8
    return pad(weights.astype(dtype, copy=False), lanes, axis=1)


def pad(array: np.ndarray, multiple: int, axis: int = 0) -> np.ndarray:
    padding = [(0, 0)] * array.ndim
    padding[axis] = 0, -array.shape[axis] % multiple
    return np.pad(array, padding) if padding[axis][1] else array


def aligned(array: np.ndarray) -> np.ndarray:
    """A contiguous copy that starts on a cache line."""
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
