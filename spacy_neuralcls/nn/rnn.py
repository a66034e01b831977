from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from .encoder import Encoder, split_width
from .mlp import ACTIVATIONS
from .pooling import Pool, Pooling
from .ragged import Indices, starts, take

Cell = Literal["simple", "gru", "lstm"]
CellActivation = Literal["tanh", "relu", "sigmoid", "identity"]
RNNPooling = Literal["max", "mean", "attention", "last"]

# cuDNN refuses very long sequences, so they run in pieces that pass on the state.
MAX_STEPS = 8192
OPEN_GATE = 2.0


class RNN(Encoder):
    """Stacked recurrent layers that read each text forwards, or both ways.

    `activation` is that of the simple cell.
    """

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        cell: Cell = "gru",
        bidirectional: bool = True,
        width: int,
        depth: int = 1,
        activation: CellActivation = "tanh",
        pooling: RNNPooling = "max",
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.cell, self.pooling = cell, pooling
        self.widths = split_width(width, 2 if bidirectional else 1)
        input_widths = [width if i else input_width for i in range(depth)]
        stacks = [
            nn.ModuleList(_layer(cell, activation, n, hidden) for n in input_widths)
            for hidden in self.widths
        ]
        self.forwards = stacks[0]
        self.backwards = stacks[1] if bidirectional else None
        if not per_token and pooling != "last":
            self.pool = Pool(width=width, mode=pooling)
        elif not per_token and cell != "simple":
            # Early tokens must reach the last state, so the forget gate starts open.
            for name, bias in self.named_parameters():
                if "bias_hh" in name:
                    bias.data.chunk(4 if cell == "lstm" else 3)[1].fill_(OPEN_GATE)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        stacks = (1, self.forwards), (-1, self.backwards)
        directions = [
            (_PaddedBatch(lengths, step=step), stack) for step, stack in stacks if stack
        ]
        for i in range(len(self.forwards)):
            x = self.dropout(x)
            x = torch.cat([batch.run(stack[i], x) for batch, stack in directions], 1)
        if self.per_token:
            return self.dropout(x)
        if self.pooling != "last":
            return self.dropout(self.pool(x, lengths))
        ends = np.cumsum(lengths) - 1, starts(lengths)
        last_states = list(map(take, x.split(self.widths, 1), ends))
        return self.dropout(torch.cat(last_states, 1))


class BiLSTM(RNN):
    """Stacked LSTMs that read each text forwards and backwards."""

    def __init__(
        self, *, width: int, depth: int = 1, pooling: Pooling = "max", **shapes: Any
    ) -> None:
        super().__init__(
            cell="lstm", width=width, depth=depth, pooling=pooling, **shapes
        )


class SimpleLayer(nn.Module):
    """`h_t = g(W[x_t; h_{t-1}] + b)`. torch's own has only tanh and ReLU for `g`."""

    def __init__(
        self, *, input_width: int, width: int, activation: CellActivation
    ) -> None:
        super().__init__()
        self.input = nn.Linear(input_width, width)
        self.state = nn.Linear(width, width, bias=False)
        self.activation = (
            nn.Identity() if activation == "identity" else ACTIVATIONS[activation]
        )

    def forward(self, x: Tensor, h: Tensor | None) -> tuple[Tensor, Tensor]:
        """(steps, texts, input_width) -> (steps, texts, width), and the last state."""
        inputs, weight = self.input(x), self.state.weight.T
        states = [torch.zeros_like(inputs[0]) if h is None else h]
        for step in inputs.unbind():
            states.append(self.activation(torch.addmm(step, states[-1], weight)))
        return torch.stack(states[1:]), states[-1]


def _layer(
    cell: Cell, activation: CellActivation, input_width: int, width: int
) -> nn.Module:
    if cell == "simple":
        return SimpleLayer(input_width=input_width, width=width, activation=activation)
    return (nn.GRU if cell == "gru" else nn.LSTM)(input_width, width)


class _PaddedBatch:
    """Pads texts into blocks for a one-way layer, in the order that it reads them.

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

    def run(self, layer: nn.Module, x: Tensor) -> Tensor:
        """(tokens, input_width) -> (tokens, hidden_width)"""
        sizes = [steps * texts for steps, texts in self.shapes]
        x = x.to(next(layer.parameters()).dtype)
        blocks = take(x, self.token_of_cell).split(sizes)
        outputs = []
        for block, shape in zip(blocks, self.shapes, strict=True):
            state = None
            for piece in block.view(*shape, -1).split(MAX_STEPS):
                # Many CPUs have no LSTM kernel for bfloat16. cuDNN's would take
                # float16, whose gradients vanish unless the loss is scaled.
                with torch.autocast(x.device.type, enabled=False):
                    output, state = layer(piece, state)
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
