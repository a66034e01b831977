import torch
from torch import Tensor, nn


class Output(nn.Module):
    """The last layer of a classifier: (texts, input_width) -> logits."""

    def __init__(self, *, input_width: int, output_width: int) -> None:
        super().__init__()
        self.output_width = output_width
        self.linear = nn.Linear(input_width, output_width)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)

    @torch.no_grad()
    def inherit(self, old: "Output") -> None:
        """Copy a smaller layer's weights. The new labels start out unlikely."""
        self.linear.weight.zero_()
        self.linear.bias.fill_(old.linear.bias.min())
        self.linear.weight[: old.output_width] = old.linear.weight
        self.linear.bias[: old.output_width] = old.linear.bias
