import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .ragged import Indices, full_precision


class Window(nn.Module):
    """A linear map over the `size` tokens around each token: a convolution.

    An even size reaches one token further right than left. Positions outside
    the token's own text count as zeros.
    """

    def __init__(self, *, input_width: int, output_width: int, size: int) -> None:
        super().__init__()
        bound = (input_width * size) ** -0.5
        weight = torch.empty(size, output_width, input_width).uniform_(-bound, bound)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(output_width))

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        """(tokens, input_width) -> (tokens, output_width)"""
        # Multiplying first and summing after never copies the wide input.
        products = full_precision(F.linear(x, self.weight.flatten(0, 1)))
        size, width, _ = self.weight.shape
        # With a gap of -1 around each text, a window is a slice.
        tokens = np.arange(len(x))
        places = tokens + (size - 1) * np.repeat(np.arange(len(lengths)), lengths)
        spaced = np.full(places[-1] + size, -1)
        spaced[places + (size - 1) // 2] = tokens * size
        rows = spaced[places[:, None] + np.arange(size)]
        inside = np.flatnonzero(rows >= 0)
        rows += np.arange(size)
        offsets = np.cumsum(np.bincount(inside // size + 1))[:-1]
        index, bags = (
            torch.as_tensor(each, device=x.device)
            for each in (rows.ravel()[inside], offsets)
        )
        sums = F.embedding_bag(index, products.view(-1, width), bags, mode="sum")
        return sums.add_(self.bias)
