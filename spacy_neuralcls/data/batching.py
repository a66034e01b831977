"""Batches of a bounded size, in order. spaCy's own move a long item ahead."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batch_by_size(
    items: Iterable[T], size: Callable[[T], int], limit: int, count: float = math.inf
) -> Iterator[list[T]]:
    """Yield batches that end once their sizes reach `limit`, or at `count` items."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit or len(batch) >= count:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
