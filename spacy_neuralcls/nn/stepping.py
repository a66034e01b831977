"""A recurrent layer's prediction from its input products, a token at a time.

torch's fused kernels would multiply the input again, which is most of their work.
"""

import numpy as np
import torch
from torch import Tensor, nn

from .products import Products, WordMap
from .ragged import Indices, inverse, starts, take

# With fewer texts than this to a step, the fused kernels are faster on long ones.
MIN_TEXTS_A_STEP = 4
FEW_STEPS = 16


def is_worth_stepping(lengths: Indices) -> bool:
    steps = int(lengths.max())
    return steps <= FEW_STEPS or int(lengths.sum()) >= MIN_TEXTS_A_STEP * steps


def input_map(layer: nn.LSTM | nn.GRU) -> WordMap:
    weight, _, bias, state_bias = _weights(layer)
    return WordMap(weight, bias + state_bias if isinstance(layer, nn.LSTM) else bias)


def run_steps(
    layer: nn.LSTM | nn.GRU, products: Products, lengths: Indices, *, step: int
) -> Tensor:
    """Each token's state, reading forwards if `step` is 1: (tokens, hidden_width)."""
    order = np.argsort(-lengths, kind="stable")
    first = starts(lengths) if step > 0 else starts(lengths) + lengths - 1
    # Step by step, the texts that are still being read: always the first few.
    counts = np.cumsum(np.bincount(lengths)[::-1])[::-1][1:]
    time = np.repeat(np.arange(len(counts)), counts)
    tokens = first[order[np.arange(len(time)) - starts(counts)[time]]] + step * time
    table, words = products.lookup()
    sizes = counts.tolist()
    rows = torch.as_tensor(words[tokens], device=table.device).split(sizes)
    states = table.new_empty(len(tokens), layer.hidden_size)
    _, weight, _, bias = _weights(layer)
    weight, bias = weight.T.to(table.dtype), bias.to(table.dtype)
    h = c = table.new_zeros(len(lengths), layer.hidden_size)
    for size, index, out in zip(sizes, rows, states.split(sizes), strict=True):
        inputs = table.index_select(0, index)
        if isinstance(layer, nn.LSTM):
            c = _lstm_step(inputs.addmm_(h[:size], weight), c[:size], out)
        else:
            _gru_step(inputs, torch.addmm(bias, h[:size], weight), h[:size], out)
        h = out
    return take(states, inverse(tokens))


def _lstm_step(scores: Tensor, c: Tensor, out: Tensor) -> Tensor:
    i, f, candidate, o = scores.chunk(4, 1)
    candidate = candidate.tanh()
    scores.sigmoid_()
    c = candidate.mul_(i).addcmul_(f, c)
    torch.tanh(c, out=out).mul_(o)
    return c


def _gru_step(inputs: Tensor, recurrent: Tensor, h: Tensor, out: Tensor) -> None:
    gates = 2 * h.shape[1]
    r, z = (inputs[:, :gates] + recurrent[:, :gates]).sigmoid_().chunk(2, 1)
    candidate = torch.addcmul(inputs[:, gates:], r, recurrent[:, gates:]).tanh_()
    torch.lerp(candidate, h, z, out=out)


def _weights(layer: nn.Module) -> list[Tensor]:
    names = "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"
    return [getattr(layer, name) for name in names]
