from typing import Any

import torch
from torch import Tensor, nn

from .encoder import Encoder, share
from .pooling import Pool, Pooling
from .products import Products, WordMap
from .ragged import Indices
from .window import Window


class FilterBank(nn.Module):
    """Filters of several widths, side by side, under a ReLU."""

    def __init__(self, *, input_width: int, width: int, sizes: list[int]) -> None:
        super().__init__()
        self.filters: Any = nn.ModuleList(
            Window(input_width=input_width, output_width=count, size=size)
            for size, count in zip(sizes, share(width, len(sizes)), strict=True)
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
        depth: int,
        filter_widths: list[int],
        pooling: Pooling,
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
        return self._finish(self.layers[0](self.dropout(x), lengths), lengths)

    def word_maps(self) -> list[WordMap]:
        return [window.word_map() for window in self.layers[0].filters]

    def from_products(
        self, products: list[Products], lengths: Indices, *trees: Indices
    ) -> Tensor:
        windows = zip(self.layers[0].filters, products, strict=True)
        parts = (window.from_products(each, lengths) for window, each in windows)
        if len(self.layers) == 1 and not self.per_token and self.pool.mode == "max":
            # The ReLU can wait for the maximum, and then has far fewer rows.
            return torch.cat([self.pool(part, lengths) for part in parts], 1).relu_()
        return self._finish(torch.cat([*parts], 1).relu_(), lengths)

    def _finish(self, x: Tensor, lengths: Indices) -> Tensor:
        for layer in self.layers[1:]:
            x = x + layer(self.dropout(x), lengths)
        return self.dropout(x if self.per_token else self.pool(x, lengths))
