import numpy as np
import torch
from torch import Tensor, nn

from ..trees.chart import all_spans
from .dropout import Dropout
from .ragged import Indices, starts, take

# Saved weights depend on these: spans are told apart by width up to the last.
WIDTH_STEPS = np.array([2, 3, 4, 5, 6, 8, 11, 16, 24, 36])


class SpanScorer(nn.Module):
    """A hidden layer over the states on each side of a span's two edges.

    It follows Stern et al. (2017), and needs no particular kind of encoder.
    """

    def __init__(self, *, input_width: int, hidden_width: int, labels: int) -> None:
        super().__init__()
        self.dropout = Dropout()
        # What stands before a sentence's first word, and after its last.
        self.outside = nn.Parameter(torch.randn(2, input_width))
        self.edges = nn.Linear(2 * input_width, 2 * hidden_width)
        self.widths = nn.Parameter(torch.zeros(len(WIDTH_STEPS) + 1, hidden_width))
        self.output = nn.Linear(hidden_width, labels)
        # Most spans have the first label, which is none.
        with torch.no_grad():
            self.output.bias[0] = np.log(10 * labels)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        """(words, input_width) -> (spans, labels), in the order of `all_spans`."""
        words, ends = np.arange(len(x)), np.cumsum(lengths)
        before = np.insert(words, starts(lengths), len(x))
        after = np.insert(words, ends, len(x) + 1)
        sides = take(torch.cat([x, self.outside]), np.stack([before, after], 1).ravel())
        # Two rows for each edge: as a span's start, and as its end.
        edges = self.dropout(self.edges(sides.view(len(before), -1)))
        rows = torch.cat([edges.view(2 * len(before), -1), self.widths])
        sentence, start, end = all_spans(lengths)
        first = starts(lengths + 1)[sentence]
        width = 2 * len(before) + WIDTH_STEPS.searchsorted(end - start, side="right")
        hidden = take(rows, 2 * (first + start))
        hidden += take(rows, 2 * (first + end) + 1)
        hidden += take(rows, width)
        return self.output(hidden.relu_())
