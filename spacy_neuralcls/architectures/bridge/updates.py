"""Steps of thinc's optimizer on torch tensors, whole or a few rows at a time."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from thinc.api import NumpyOps, Optimizer
from thinc.types import FloatsXd
from thinc.util import torch2xp, xp2torch
from torch import Tensor

Key = tuple[int, str]

DIVERGED = (
    "The {what} is NaN or infinite: the weights have diverged. Lower "
    "learn_rate in [training.optimizer], and check that the vectors are finite."
)


def update_dense(
    optimizer: Optimizer, key: Key, weights: Tensor, gradient: Tensor, scale: float
) -> None:
    """Take a step on `weights`, in place, at `scale` times the learning rate."""
    # thinc's own clipping would ask a GPU for each tensor's norm.
    limit, optimizer.grad_clip = optimizer.grad_clip, 0.0
    try:
        if limit:
            clip([gradient], torch.linalg.vector_norm(gradient), limit)
        array = cast(FloatsXd, torch2xp(weights))
        d_array = cast(FloatsXd, torch2xp(gradient.contiguous()))
        updated, _ = optimizer(key, array, d_array, lr_scale=scale)
    finally:
        optimizer.grad_clip = limit
    result = xp2torch(updated, device=weights.device)
    if result.data_ptr() != weights.data_ptr():
        weights.copy_(result)


def defer_update(
    stand_in: Callable, key: Key, weights: Tensor, gradient: Tensor
) -> None:
    """Hand a gradient to the stand-in that `nlp.rehearse` passes for its optimizer.

    spaCy then updates the weights in place. It cannot update just a few rows.
    """
    if gradient.is_sparse:
        key, gradient = (key[0], f"{key[1]}[whole]"), gradient.to_dense()
    stand_in(key, torch2xp(weights), torch2xp(gradient.contiguous()))


def clip(gradients: list[Tensor], norm: Tensor, limit: float) -> None:
    """Scale `gradients`, whose joint norm is `norm`, to at most `limit`."""
    if norm.device.type != "cpu" or norm > limit:
        scale = (limit / norm).clamp(max=1)
        for gradient in gradients:
            gradient.mul_(scale)


def update_rows(
    optimizer: Optimizer, key: Key, table: Tensor, gradient: Tensor, scale: float
) -> None:
    """Take a step on the rows that a sparse gradient touches.

    The optimizer is shown those rows, and their state, as if they were a whole
    parameter. Whatever rule the config chose then applies to them unchanged.
    """
    gradient = gradient.coalesce()
    ids = gradient.indices()[0]
    rows = table.index_select(0, ids)
    view = (key[0], f"{key[1]}[touched]")
    stores: list[dict] = [optimizer.mom1, optimizer.mom2]
    for store in stores:
        if key not in store:
            store[key] = torch.zeros_like(table)
        store[view] = torch2xp(store[key].index_select(0, ids).view(-1))
    averages: dict | None = optimizer.averages
    if averages is not None:
        if key not in averages:
            averages[key] = RowAverage(table)
        averages[view] = torch2xp(averages[key].read(rows, ids))

    update_dense(optimizer, view, rows, gradient.values(), scale)

    _put_rows(table, ids, rows)
    for store in stores:
        moments = xp2torch(store.pop(view), device=table.device)
        _put_rows(store[key], ids, moments.view_as(rows))
    if averages is not None:
        average = xp2torch(averages.pop(view), device=table.device)
        averages[key].write(average - rows, ids, step=optimizer.nr_update[view])


def _put_rows(table: Tensor, ids: Tensor, rows: Tensor) -> None:
    # numpy copies whole rows, and is several times as fast as torch's `index_copy_`.
    array: Any = torch2xp(table)
    array[torch2xp(ids)] = torch2xp(rows)


class RowAverage:
    """thinc's moving average of a table, kept without visiting idle rows.

    While a row is idle, the gap between its average and its value only shrinks
    by each step's decay. So each row stores that gap and when it was written,
    on a clock that sums the logarithms of the decays.
    """

    def __init__(self, table: Tensor) -> None:
        self.gaps = torch.zeros_like(table)
        self.written = table.new_zeros(len(table), dtype=torch.float64)
        self.clock = 0.0

    def read(self, rows: Tensor, ids: Tensor | None = None) -> Tensor:
        """Work out the averages of the rows `ids`, given their current values."""
        gaps = self.gaps if ids is None else self.gaps.index_select(0, ids)
        written = self.written if ids is None else self.written.index_select(0, ids)
        remaining = (self.clock - written).exp().to(rows.dtype)
        return torch.addcmul(rows, gaps, remaining[:, None])

    def write(self, gaps: Tensor, ids: Tensor, *, step: int) -> None:
        # Averaging a one towards zero reveals the decay that thinc uses.
        decay = np.ones(1)
        NumpyOps().update_averages(decay, np.zeros(1), step)
        self.clock += math.log(decay[0])
        _put_rows(self.gaps, ids, gaps)
        self.written[ids] = self.clock
