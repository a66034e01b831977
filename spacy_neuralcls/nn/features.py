import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .encoder import Encoder
from .mlp import ACTIVATIONS, Activation
from .ragged import Indices

# In standard deviations: one outlier must not outvote the rest of the network.
# Saved weights depend on it.
LIMIT = 5.0


class Standardize(nn.Module):
    """`(x - mean) / deviation`, by the statistics of every row trained on so far.

    A column that has never varied gives 0, since nothing was learned from it.
    """

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, *, width: int) -> None:
        super().__init__()
        for name, size in (("count", 1), ("mean", width), ("variance", width)):
            self.register_buffer(name, torch.zeros(size, dtype=torch.float64))

    def forward(self, x: Tensor) -> Tensor:
        """(rows, width) -> (rows, width), in double precision."""
        if self.training and len(x):
            self._observe(x)
        scores = ((x - self.mean) / self.variance.sqrt()).clamp(-LIMIT, LIMIT)
        return scores.where(self.variance > 0, 0.0)

    def _observe(self, x: Tensor) -> None:
        # Merging two sets' moments this way is exact for a constant column.
        variance, mean = torch.var_mean(x, dim=0, correction=0)
        self.count += len(x)
        share, shift = len(x) / self.count, mean - self.mean
        self.mean += share * shift
        self.variance += share * (variance - self.variance + (1 - share) * shift**2)


class Features(Encoder):
    """Hidden layers, if any, over a text's vector joined to its designed features.

    Unlike the other encoders it takes a row for each text, and has no token view.
    """

    def __init__(
        self,
        *,
        input_width: int,
        counts: dict[str, int],
        width: int,
        depth: int,
        activation: Activation,
    ) -> None:
        # `counts` has the number of features from each source.
        features = sum(counts.values())
        joined = input_width + features
        super().__init__(output_width=width if depth else joined, per_token=False)
        self.counts = counts
        self.standardize = Standardize(width=features)
        self.activation = ACTIVATIONS[activation]
        self.layers = nn.ModuleList(
            nn.Linear(width if i else joined, width) for i in range(depth)
        )

    def forward(self, x: Tensor, values: NDArray[np.float64], texts: Indices) -> Tensor:
        """(texts, input_width) -> (texts, output_width)

        `values` has the features of the rows `texts`. The others get the mean.
        """
        scores = self.standardize(torch.as_tensor(values, device=x.device))
        features = x.new_zeros(len(x), scores.shape[1])
        features[torch.as_tensor(texts, device=x.device)] = scores.to(x.dtype)
        x = torch.cat([x, features], 1)
        for layer in self.layers:
            x = self.dropout(self.activation(layer(x)))
        return x
