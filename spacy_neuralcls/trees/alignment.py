"""Matching two tokenisations of one text, by the characters that are not spaces."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def edges(words: Iterable[str]) -> NDArray[np.int64]:
    """Count the characters before each word, and then all of them."""
    return np.cumsum([0, *(sum(map(len, word.split())) for word in words)])


def match_edges(source: NDArray[np.int64], target: NDArray[np.int64]) -> list[int]:
    """Find the index in `target` of each edge of `source`, or -1."""
    found = target.searchsorted(source)
    return np.where(target.take(found, mode="clip") == source, found, -1).tolist()
