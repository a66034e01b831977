from typing import Any

import torch
from torch import Tensor, nn

from .encoder import Encoder, split_width
from .pooling import Pool, Pooling
from .ragged import Indices
from .window import Window


class FilterBank(nn.Module):
    """Filters of several widths, side by side, under a ReLU."""

    def __init__(self, *, input_width: int, width: int, sizes: list[int]) -> None:
        super().__init__()
        self.filters: Any = nn.ModuleList(
            Window(input_width=input_width, output_width=count, size=size)
            for size, count in zip(sizes, split_width(width, len(sizes)), strict=True)
        )

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        return torch.cat([window(x, lengths) for window in self.filters], 1).relu()


class CNN(Encoder):
    """The convolutional network of Kim (2014). Further layers are residual."""

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        depth: int = 1,
        filter_widths: list[int] = [1, 3, 5],  # noqa: B006 (never changed)
        pooling: Pooling = "max",
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.layers: Any = nn.ModuleList(
            FilterBank(
                input_width=width if i else input_width,
                width=width,
                sizes=filter_widths,
            )
            for i in range(depth)
        )
        if not per_token:
            self.pool = Pool(width=width, mode=pooling)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        x = self.layers[0](self.dropout(x), lengths)
        for layer in self.layers[1:]:
            x = x + layer(self.dropout(x), lengths)
        return self.dropout(x if self.per_token else self.pool(x, lengths))
