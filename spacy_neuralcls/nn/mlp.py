from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn

from .encoder import Count, Encoder
from .pooling import Pool, Pooling
from .ragged import Indices
from .window import Window

Activation = Literal["relu", "tanh", "sigmoid"]
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
}


class MLP(Encoder):
    """Hidden layers `g(Wx + b)` over pooled embeddings or a token's window.

    With no hidden layer a text's vector is the pooled one, and a token's
    state is a linear map of its window.
    """

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        depth: Count = 1,
        activation: Activation = "relu",
        window_size: Count = 2,
        # Pipelines saved before this was a setting do not give it.
        pooling: Pooling = "mean",
    ) -> None:
        output_width = width if per_token or depth else input_width
        super().__init__(output_width=output_width, per_token=per_token)
        self.depth = depth
        self.activation = ACTIVATIONS[activation]
        input_widths = [width if i else input_width for i in range(depth)]
        if per_token:
            self.window = Window(
                input_width=input_width, output_width=width, size=2 * window_size + 1
            )
            input_widths = input_widths[1:]
        else:
            self.pool = Pool(width=input_width, mode=pooling)
        self.layers: Any = nn.ModuleList(nn.Linear(n, width) for n in input_widths)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        # Dropout applies to the tokens. On their mean it would erase too much.
        x = self.dropout(x)
        if self.per_token:
            x = self.window(x, lengths)
            x = self.dropout(self.activation(x)) if self.depth else x
        else:
            x = self.pool(x, lengths)
        for layer in self.layers:
            x = self.dropout(self.activation(layer(x)))
        return x
