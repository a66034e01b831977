"""Checks of a model's parts, which may come from a damaged file."""

from typing import Any

import numpy as np


def require(condition: object, expectation: str) -> None:
    if not condition:
        raise ValueError(f"expected {expectation}")


def check_type(name: str, value: object, *kinds: type | None) -> None:
    """Check that the type is exactly one of `kinds`, so a flag is not a number."""
    if (None if value is None else type(value)) not in kinds:
        raise ValueError(f"{name} has the wrong type, {type(value).__name__}")


def check_items(name: str, values: Any, *kinds: type) -> None:
    check_type(name, values, list)
    for value in values:
        check_type(name, value, *kinds)


def check_array(name: str, array: Any, dtypes: str, *shape: int | None) -> None:
    """Check the dtype, among the names in `dtypes`, and the shape. `None` is over 0."""
    if not isinstance(array, np.ndarray) or array.dtype.name not in dtypes.split():
        raise ValueError(f"expected {name} to be an array of {dtypes}")
    fits = array.ndim == len(shape) and all(
        size > 0 if expected is None else size == expected
        for size, expected in zip(array.shape, shape, strict=True)
    )
    require(fits, f"{name} to have the shape {shape}, but found {array.shape}")


def check_ascending(name: str, keys: np.ndarray) -> None:
    require((keys[1:] > keys[:-1]).all(), f"{name} to be in ascending order")
