"""Steps of thinc's optimizer on torch tensors, whole or a few rows at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from thinc.api import NumpyOps, Optimizer
from thinc.util import get_array_module, torch2xp
from torch import Tensor

Key = tuple[int, str]
# Of numpy, or of CuPy on a GPU.
Array = Any

DIVERGED = (
    "The {what} is NaN or infinite: the weights have diverged. Lower "
    "learn_rate in [training.optimizer], and check that the vectors are finite."
)


def update_dense(
    optimizer: Optimizer, key: Key, weights: Tensor, gradient: Tensor, scale: float
) -> None:
    """Take a step on `weights`, in place, at `scale` times the learning rate."""
    _step(optimizer, key, _as_array(weights), _as_array(gradient.contiguous()), scale)


def _step(
    optimizer: Optimizer, key: Key, weights: Array, gradient: Array, scale: float
) -> None:
    # thinc's own clipping would wait for a GPU to give each array's norm.
    limit, optimizer.grad_clip = optimizer.grad_clip, 0.0
    try:
        if limit:
            flat, xp = gradient.ravel(), get_array_module(gradient)
            gradient *= limit / xp.maximum(xp.sqrt(flat @ flat), limit)
        updated, _ = optimizer(key, weights, gradient, lr_scale=scale)
    finally:
        optimizer.grad_clip = limit
    weights[...] = updated


def _as_array(tensor: Tensor) -> Array:
    """View a tensor as an array of numpy or CuPy, whose small steps cost less."""
    return tensor.numpy() if tensor.is_cpu else torch2xp(tensor)


def defer_update(
    stand_in: Callable, key: Key, weights: Tensor, gradient: Tensor
) -> None:
    """Hand a gradient to the stand-in that `nlp.rehearse` passes for its optimizer.

    spaCy then updates the weights in place. It cannot update just a few rows.
    """
    if gradient.is_sparse:
        key, gradient = (key[0], f"{key[1]}[whole]"), gradient.to_dense()
    stand_in(key, torch2xp(weights), torch2xp(gradient.contiguous()))


def update_rows(
    optimizer: Optimizer, key: Key, table: Tensor, gradient: Tensor, scale: float
) -> None:
    """Take a step on the rows that a sparse gradient touches.

    The optimizer is shown those rows, and their state, as if they were a whole
    parameter. Whatever rule the config chose then applies to them unchanged.
    """
    gradient = gradient.coalesce()
    weights, ids = _as_array(table), _as_array(gradient.indices()[0])
    rows = weights.take(ids, 0)
    view = (key[0], f"{key[1]}[touched]")
    stores: list[dict] = [optimizer.mom1, optimizer.mom2]
    for store in stores:
        if key not in store:
            store[key] = get_array_module(weights).zeros_like(weights)
        store[view] = store[key].take(ids, 0).ravel()
    averages: dict | None = optimizer.averages
    if averages is not None:
        if key not in averages:
            averages[key] = RowAverage(weights)
        averages[view] = averages[key].read(rows, ids)

    _step(optimizer, view, rows, _as_array(gradient.values()), scale)

    weights[ids] = rows
    for store in stores:
        store[key][ids] = store.pop(view).reshape(rows.shape)
    if averages is not None:
        gaps = averages.pop(view) - rows
        averages[key].write(gaps, ids, step=optimizer.nr_update[view])


class RowAverage:
    """thinc's moving average of a table, kept without visiting idle rows.

    While a row is idle, the gap between its average and its value only shrinks
    by each step's decay. So each row stores that gap and when it was written,
    on a clock that sums the logarithms of the decays.
    """

    def __init__(self, table: Array) -> None:
        xp = get_array_module(table)
        self.gaps, self.written = xp.zeros_like(table), xp.zeros(len(table))
        self.clock = 0.0

    def read(self, rows: Array, ids: Array) -> Array:
        """Work out the averages of the rows `ids`, given their current values."""
        averages, elapsed = self.gaps.take(ids, 0), self.clock - self.written[ids]
        averages *= get_array_module(rows).exp(elapsed).astype(rows.dtype)[:, None]
        averages += rows
        return averages

    def write(self, gaps: Array, ids: Array, *, step: int) -> None:
        # Averaging a one towards zero reveals the decay that thinc uses.
        decay = np.ones(1)
        NumpyOps().update_averages(decay, np.zeros(1), step)
        self.clock += math.log(decay[0])
        self.gaps[ids], self.written[ids] = gaps, self.clock

    def apply(self, table: Tensor) -> None:
        """Replace each row that has been updated with its average."""
        weights, (ids,) = _as_array(table), self.written.nonzero()
        weights[ids] = self.read(weights.take(ids, 0), ids)
