import numpy as np
import torch
from torch import Tensor, nn

from .encoder import Encoder, share
from .ragged import Indices, Pooling, pool, starts, take

# cuDNN refuses very long sequences, so they run in pieces that pass on the state.
MAX_STEPS = 8192


class BiLSTM(Encoder):
    """Stacked LSTMs that read each text forwards and backwards."""

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        depth: int,
        pooling: Pooling,
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.pooling = pooling
        input_widths = [width if i else input_width for i in range(depth)]
        ahead, back = share(width, 2)
        self.forwards = nn.ModuleList(nn.LSTM(n, ahead) for n in input_widths)
        self.backwards = nn.ModuleList(nn.LSTM(n, back) for n in input_widths)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        ahead, back = _Reading(lengths, step=1), _Reading(lengths, step=-1)
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            x = self.dropout(x)
            x = torch.cat([ahead.run(forwards, x), back.run(backwards, x)], 1)
        return self.dropout(x if self.per_token else pool(x, lengths, self.pooling))


class _Reading:
    """Lays texts out in rectangles for a one-way LSTM, in the order of reading.

    Padding comes after the last token read, so it cannot reach a real state.
    Packed sequences do the same but miss torch's fused CPU kernel.
    """

    def __init__(self, lengths: Indices, *, step: int) -> None:
        first = starts(lengths) if step > 0 else starts(lengths) + lengths - 1
        self.shapes: list[tuple[int, int]] = []
        tokens, real = [], []
        for texts in _group_by_length(lengths):
            time = np.arange(lengths[texts[0]])[:, None]
            self.shapes.append((len(time), len(texts)))
            last = lengths[texts] - 1
            tokens.append((first[texts] + step * np.minimum(time, last)).ravel())
            real.append((time <= last).ravel())
        self.token_of_cell = np.concatenate(tokens)
        cells = np.flatnonzero(np.concatenate(real))
        self.cell_of_token = np.empty_like(cells)
        self.cell_of_token[self.token_of_cell[cells]] = cells

    def run(self, lstm: nn.Module, x: Tensor) -> Tensor:
        """(tokens, input_width) -> (tokens, hidden_width)"""
        sizes = [steps * texts for steps, texts in self.shapes]
        blocks = take(x, self.token_of_cell).split(sizes)
        outputs = []
        for block, shape in zip(blocks, self.shapes, strict=True):
            state = None
            for piece in block.view(*shape, -1).split(MAX_STEPS):
                output, state = lstm(piece, state)
                outputs.append(output.flatten(0, 1))
        return take(torch.cat(outputs), self.cell_of_token)


def _group_by_length(lengths: Indices) -> list[Indices]:
    """Group texts, longest first, so that padding adds at most a quarter."""
    order = np.argsort(-lengths, kind="stable")
    groups = []
    while len(order):
        padded = lengths[order[0]] * np.arange(1, len(order) + 1)
        count = np.count_nonzero(padded <= 1.25 * np.cumsum(lengths[order]))
        groups.append(order[:count])
        order = order[count:]
    return groups
