"""From the states of a text's tokens to one vector."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Literal

import numpy as np
from torch import Tensor, nn

from .ragged import Indices, pool, take

Pooling = Literal["max", "mean", "attention"]

# Each thread has its own value, so threads can share a module.
_recorded: ContextVar[list[Tensor] | None] = ContextVar("recorded", default=None)


@contextlib.contextmanager
def recording_attention() -> Iterator[list[Tensor]]:
    """Collect a weight for each token from every encoder that pools by attention."""
    found: list[Tensor] = []
    previous = _recorded.set(found)
    try:
        yield found
    finally:
        _recorded.reset(previous)


def record_attention(token_weights: Callable[[], Tensor]) -> None:
    """Record the result of `token_weights`, which runs only during a recording."""
    if (found := _recorded.get()) is not None:
        found.append(token_weights())


class Pool(nn.Module):
    """The maximum, the mean or a learned weighting of each segment's rows.

    Attention weighs a row `h` by the softmax of `v · tanh(Wh + b)` over its
    segment, as in Yang et al. (2016). The other modes have no weights.
    """

    def __init__(self, *, width: int, mode: Pooling) -> None:
        super().__init__()
        self.mode = mode
        if mode == "attention":
            self.hidden = nn.Linear(width, min(width, 64))
            self.query = nn.Linear(self.hidden.out_features, 1, bias=False)

    def forward(
        self, rows: Tensor, lengths: Indices, index: Indices | None = None
    ) -> Tensor:
        """Pool each segment: (items, width) -> (segments, width).

        The segments are those of `rows`, which are then tokens, or of `rows[index]`.
        """
        if self.mode != "attention":
            return pool(rows, lengths, self.mode, index)
        weights = self.weights(rows, lengths, index)
        if index is None:
            record_attention(lambda: weights)
        return pool(rows, lengths, "sum", index, weights)

    def weights(self, rows: Tensor, lengths: Indices, index: Indices | None) -> Tensor:
        """Compute each item's share of its segment's attention: (items,)."""
        scores = self.query(self.hidden(rows).tanh())
        if index is not None:
            scores = take(scores, index)
        segments = np.repeat(np.arange(len(lengths)), lengths)
        peaks = pool(scores.detach(), lengths, "max")
        # In single precision, the sum over a long text loses its small terms.
        odds = (scores - take(peaks, segments)).double().exp()
        totals = pool(odds, lengths, "sum")
        return (odds / take(totals, segments)).squeeze(1).to(peaks.dtype)
