"""Lays weights out as `kernels.h` and `model.h` describe them."""

from typing import NamedTuple

import numpy as np

from ..parts import LSTM, Matrix, NgramBlock, SparseWeights
from ..quantize import BLOCK, INPUT_STEPS, INPUT_ZERO
from ..reference_lstm import gate_units

FLOAT_PANEL, INT8_PANEL = 16, 64
# An LSTM's units come in multiples of the widest vector.
UNIT_MULTIPLE = 32
CACHE_LINE = 64
# A larger table is read in place.
MAX_COPIED_BYTES = 2**24
# Within both limits sparse weights are spelt out, since short rows add faster whole.
MAX_DENSE_LABELS, MAX_DENSE_WEIGHTS = 128, 2**25


class PackedMatrix(NamedTuple):
    """A matrix in padded panels. `offsets` and `scales` are `None` for floats."""

    inputs: int
    weights: np.ndarray
    offsets: np.ndarray | None
    scales: np.ndarray | None
    bias: np.ndarray


def pack_matrix(matrix: Matrix, kernels: str) -> PackedMatrix:
    if matrix.scales is None:
        panels = pad(matrix.weights, FLOAT_PANEL).reshape(
            -1, FLOAT_PANEL, matrix.inputs
        )
        weights, bias = panels.transpose(0, 2, 1), pad(matrix.bias, FLOAT_PANEL)
        return PackedMatrix(matrix.inputs, weights, None, None, bias)
    codes = pad(pad(matrix.weights, INT8_PANEL), BLOCK, axis=1)
    dtype, group = (np.int16, 1) if kernels == "portable" else (np.int8, 4)
    groups = codes.astype(dtype).reshape(
        len(codes) // INT8_PANEL, INT8_PANEL, -1, group
    )
    return PackedMatrix(
        matrix.inputs,
        groups.transpose(0, 2, 1, 3),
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


def index_keys(keys: np.ndarray, key_bits: int) -> tuple[np.ndarray, int]:
    """Index sorted keys by their high bits. Returns each value's start, and the shift.

    Hashes are spread evenly, so about one key has each value.
    """
    bits = min(len(keys).bit_length(), key_bits)
    shift = key_bits - bits
    counts = np.bincount((keys >> shift).astype(np.intp), minlength=2**bits)
    return (counts.cumsum() - counts).astype(np.uint32), shift


def end_with_largest(array: np.ndarray) -> np.ndarray:
    return np.append(array, np.array(np.iinfo(array.dtype).max, array.dtype))


class PackedNgrams(NamedTuple):
    """A block's records, whose weights are `width` wide unless they are `sparse`."""

    records: np.ndarray
    width: int
    starts: np.ndarray | None = None
    sparse: np.ndarray | None = None


def pack_ngrams(block: NgramBlock, kernels: str) -> PackedNgrams:
    """Make a record for each n-gram: its key, its IDF and any dense weights."""
    keys, labels, weights = len(block.keys), len(block.scales), block.weights
    width = labels + -labels % (16 if kernels == "avx512" else 8)
    if isinstance(weights, SparseWeights):
        if labels > MAX_DENSE_LABELS or keys * width > MAX_DENSE_WEIGHTS:
            sparse = np.empty(len(weights.values), [("label", "u4"), ("value", "f4")])
            sparse["label"], sparse["value"] = weights.labels, weights.values
            return PackedNgrams(_records(block), width, weights.starts, sparse)
        weights = weights.dense_rows(np.arange(keys), labels)
    # Half precision would be slow.
    dtype = np.int8 if weights.dtype == np.int8 else np.float32
    records = _records(block, ("weights", dtype, (width,)))
    records["weights"][:-1, :labels] = weights
    return PackedNgrams(records, width)


def _records(block: NgramBlock, *more_fields: tuple) -> np.ndarray:
    fields = [("key", "u4"), ("idf", "f4"), *more_fields]
    records = np.zeros(len(block.keys) + 1, fields)
    records["key"], records["idf"][:-1] = end_with_largest(block.keys), block.idf
    return records


def pad(array: np.ndarray, multiple: int, axis: int = 0) -> np.ndarray:
    padding = [(0, 0)] * array.ndim
    padding[axis] = 0, -array.shape[axis] % multiple
    return np.pad(array, padding) if padding[axis][1] else array


class Arena:
    """Keeps arrays alive, contiguous and aligned to cache lines.

    They share blocks that are large enough for numpy to ask for huge pages. Lookups
    are scattered, and would otherwise often miss the processor's table of pages.
    """

    def __init__(self) -> None:
        self._kept: list[np.ndarray] = []
        self._room = np.empty(0, np.uint8)

    def keep(self, array: np.ndarray) -> np.ndarray:
        if array.nbytes > MAX_COPIED_BYTES:
            self._kept.append(np.require(array, requirements=["C", "A"]))
            return self._kept[-1]
        if array.nbytes + CACHE_LINE > len(self._room):
            self._room = np.empty(MAX_COPIED_BYTES + CACHE_LINE, np.uint8)
        start = -self._room.ctypes.data % CACHE_LINE
        place, self._room = np.split(self._room[start:], [array.nbytes])
        self._kept.append(place.view(array.dtype).reshape(array.shape))
        self._kept[-1][...] = array
        return self._kept[-1]
