import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .ragged import Indices, starts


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
        size, width, _ = self.weight.shape
        # Multiplying first and summing after never copies the wide input.
        products = F.linear(x, self.weight.flatten(0, 1)).view(-1, width)
        slots = np.arange(size)
        neighbours = np.arange(len(x))[:, None] + slots - (size - 1) // 2
        first = np.repeat(starts(lengths), lengths)[:, None]
        end = first + np.repeat(lengths, lengths)[:, None]
        inside = (first <= neighbours) & (neighbours < end)
        index = torch.as_tensor((neighbours * size + slots)[inside], device=x.device)
        offsets = torch.as_tensor(starts(inside.sum(axis=1)), device=x.device)
        return F.embedding_bag(index, products, offsets, mode="sum") + self.bias
