"""Operations on a batch held as one flat array plus the length of each text.

Lengths and other indices are planned on the host, in numpy, so that no
operation waits for a GPU to tell it a shape.
"""

from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

Indices = NDArray[np.int64]
Reduction = Literal["max", "mean", "sum"]

# Runs of fewer rows are not worth a call of their own.
MIN_RUN_ROWS = 16


def starts(lengths: Indices) -> Indices:
    """Find the flat position at which each segment begins."""
    return np.cumsum(lengths) - lengths


def ranges(first: Indices, counts: Indices) -> Indices:
    """Join the `counts[i]` consecutive positions from each `first[i]`."""
    return np.arange(counts.sum()) + np.repeat(first - starts(counts), counts)


def inverse(order: Indices) -> Indices:
    """Find the permutation that undoes `order`."""
    undo = np.empty_like(order)
    undo[order] = np.arange(len(order))
    return undo


def take(rows: Tensor, index: Indices) -> Tensor:
    """Get `rows[index]`, by the operation with the fastest backward pass."""
    return rows.index_select(0, torch.as_tensor(index, device=rows.device))


def full_precision(x: Tensor) -> Tensor:
    """Cast to at least float32, since CUDA lacks some gradients in bfloat16."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


def pool(
    rows: Tensor,
    lengths: Indices,
    mode: Reduction,
    index: Indices | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """Reduce each segment of `rows`, or of `rows[index]`, to one row.

    (items, width) -> (segments, width). An empty segment gives zeros. A sum may
    have `weights`, one for each item.
    """
    rows = full_precision(rows)
    if mode == "max" and not rows.requires_grad:
        firsts = np.flatnonzero(np.diff(lengths, prepend=-1))
        if len(firsts) * MIN_RUN_ROWS <= lengths.sum() and lengths.all():
            return _max_by_run(rows if index is None else take(rows, index), lengths)
    if index is None:
        index = np.arange(len(rows))
    return F.embedding_bag(
        torch.as_tensor(index, device=rows.device),
        rows,
        torch.as_tensor(starts(lengths), device=rows.device),
        mode=mode,
        per_sample_weights=None if weights is None else weights.to(rows.dtype),
    )


def _max_by_run(rows: Tensor, lengths: Indices) -> Tensor:
    # Segments of one length make a block, whose maximum is many times as fast.
    firsts = np.flatnonzero(np.diff(lengths, prepend=-1))
    sizes, counts = lengths[firsts], np.diff(firsts, append=len(lengths))
    blocks = zip(rows.split((sizes * counts).tolist()), sizes.tolist(), strict=True)
    return torch.cat([block.unflatten(0, (-1, n)).amax(1) for block, n in blocks])
