"""Arrays as one byte an entry."""

from typing import NamedTuple

import numpy as np

STEPS = 127
# A product's input x in [-1, 1] is the byte INPUT_ZERO + INPUT_STEPS * x.
INPUT_STEPS, INPUT_ZERO = 63, 64
# The kernels sum a block of inputs in 16 bits, which bounds the weights of a lane.
BLOCK = 64
MAX_LANE = (2**15 - 1) // (INPUT_ZERO + INPUT_STEPS)


class Quantized(NamedTuple):
    """An array as int8 `codes`, with one of `scales` for each row."""

    codes: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, array: np.ndarray) -> "Quantized":
        scales = np.abs(array).max(axis=-1, keepdims=True, initial=0) / STEPS
        steps = array / np.where(scales > 0, scales, 1)
        return cls(np.rint(steps, out=steps).astype(np.int8), scales.astype(np.float32))

    def restore(self) -> np.ndarray:
        return self.codes * self.scales


def quantize_table(table: np.ndarray) -> tuple[np.ndarray, float]:
    """Round a table to int8 with one scale, so a sum of rows is exact in any order."""
    codes, scales = Quantized.of(table.reshape(1, -1))
    return codes.reshape(table.shape), float(scales.item())


def quantize_matrix(weights: np.ndarray) -> Quantized:
    """Round an (outputs, inputs) matrix to int8, as finely as `fits_16_bits` allows."""
    scales = np.maximum(
        np.abs(weights).max(axis=1) / STEPS, _largest_lane(weights) / MAX_LANE
    )
    scales = np.maximum(scales, np.finfo(np.float32).tiny).astype(np.float32)
    while True:
        codes = np.rint(weights / scales[:, None]).astype(np.int8)
        if (fits := fits_16_bits(codes)).all():
            return Quantized(codes, scales[:, None])
        # Rounding has carried these over the limit.
        scales[~fits] *= 1.01


def fits_16_bits(codes: np.ndarray) -> np.ndarray:
    """For each output, whether no input can overflow the kernels' partial sums."""
    # Column by column, numpy adds whole columns, and not pairs of numbers.
    return _largest_lane(codes.astype(np.int16, order="F")) <= MAX_LANE


def _largest_lane(weights: np.ndarray) -> np.ndarray:
    """Find each output's largest sum in a lane, which takes every other input pair."""
    padded = np.pad(weights, ((0, 0), (0, -weights.shape[1] % BLOCK)))
    lanes = padded.reshape(len(weights), -1, BLOCK // 4, 2, 2)
    sums = [np.maximum(side, 0).sum(axis=(2, 4)) for side in (lanes, -lanes)]
    return np.maximum(*sums).max(axis=(1, 2))
