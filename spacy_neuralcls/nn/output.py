import torch
from torch import Tensor, nn

# The bias of a label that has not been trained. Saved weights depend on it.
MUTED = -1000.0
# Once it is, its logit starts this far below the others' mean.
HEAD_START = 2.0


class Output(nn.Module):
    """The last layer of a classifier: (texts, input_width) -> logits."""

    def __init__(self, *, input_width: int, output_width: int) -> None:
        super().__init__()
        self.output_width = output_width
        self.linear = nn.Linear(input_width, output_width)

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            self.unmute()
        return self.linear(x)

    @torch.no_grad()
    def inherit(self, old: "Output") -> None:
        """Copy a smaller layer's weights. Until training, new labels change nothing."""
        self.linear.weight[:] = old.linear.weight.mean(0)
        self.linear.bias.fill_(MUTED)
        self.linear.weight[: old.output_width] = old.linear.weight
        self.linear.bias[: old.output_width] = old.linear.bias

    def unmute(self) -> None:
        """Let the labels that `inherit` added start to learn."""
        # Without a branch, a GPU need not be waited for.
        bias = self.linear.bias.data
        is_trained = bias > MUTED / 2
        start = (bias * is_trained).sum() / is_trained.sum() - HEAD_START
        bias.copy_(bias.where(is_trained, start))
