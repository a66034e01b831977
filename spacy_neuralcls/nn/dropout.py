import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Inverted dropout whose `rate` the bridge sets before each training step.

    Drawing one random number for each element, as torch's own dropout does,
    takes a quarter of an MLP's step on a CPU. This cuts each draw into four.
    """

    def __init__(self) -> None:
        super().__init__()
        self.rate = 0.0

    def forward(self, x: Tensor) -> Tensor:
        return drop(x, self.rate) if self.training and self.rate else x


def drop(x: Tensor, rate: float) -> Tensor:
    draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device)
    noise = draws.random_(-(2**63), None).view(torch.int16)[: x.numel()]
    keep = noise.view(x.shape) >= int(rate * 2**16) - 2**15
    return x * keep.to(x.dtype).div_(1 - rate)
