"""Arrays as one byte an entry, with a scale for each row."""

from typing import NamedTuple

import numpy as np

STEPS = 127


class Quantized(NamedTuple):
    codes: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, array: np.ndarray) -> "Quantized":
        scales = np.abs(array).max(axis=-1, keepdims=True, initial=0) / STEPS
        codes = np.rint(array / np.where(scales > 0, scales, 1)).astype(np.int8)
        return cls(codes, scales.astype(np.float32))

    def restore(self) -> np.ndarray:
        return self.codes * self.scales
