import torch
from torch import Tensor, nn

from .cnn import FilterBank
from .ragged import Indices, pool, take


class CharCNN(nn.Module):
    """A word's embedding from max-pooled filters over its characters."""

    def __init__(
        self,
        *,
        input_width: int,
        width: int,
        char_width: int,
        rows: int,
        filter_widths: list[int],
    ) -> None:
        super().__init__()
        self.output_width = input_width + width
        self.table = nn.Parameter(torch.randn(rows, char_width))
        self.filters = FilterBank(
            input_width=char_width, width=width, sizes=filter_widths
        )

    def forward(
        self, x: Tensor, chars: Indices, word_lengths: Indices, words: Indices
    ) -> Tensor:
        """Embed each distinct word once, and join the results to the tokens' `x`.

        x: (tokens, input_width), where the width may be 0.
        chars: the table rows of each distinct word, one word after another.
        word_lengths: (distinct words,), how many of `chars` each has.
        words: (tokens,), each token's distinct word.
        Returns (tokens, output_width).
        """
        features = self.filters(take(self.table, chars), word_lengths)
        return torch.cat([x, take(pool(features, word_lengths, "max"), words)], 1)
