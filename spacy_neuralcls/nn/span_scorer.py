import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..runtime.trees.chart import all_spans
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
        return self.output(self.hidden(x, lengths))

    def edge_rows(self, x: Tensor, lengths: Indices) -> Tensor:
        """Encode each edge as a span's start and end: (edges, 2, hidden_width)."""
        words, ends = np.arange(len(x)), np.cumsum(lengths)
        before = np.insert(words, starts(lengths), len(x))
        after = np.insert(words, ends, len(x) + 1)
        sides = take(torch.cat([x, self.outside]), np.stack([before, after], 1).ravel())
        edges = self.dropout(self.edges(sides.view(len(before), -1)))
        return edges.view(len(before), 2, -1)

    def hidden(self, x: Tensor, lengths: Indices) -> Tensor:
        edges = self.edge_rows(x, lengths).flatten(0, 1)
        rows = torch.cat([edges, self.widths])
        sentence, start, end = all_spans(lengths)
        first = starts(lengths + 1)[sentence]
        width = len(edges) + WIDTH_STEPS.searchsorted(end - start, side="right")
        hidden = take(rows, 2 * (first + start))
        hidden += take(rows, 2 * (first + end) + 1)
        hidden += take(rows, width)
        return hidden.relu_()


class BracketScorer(SpanScorer):
    """Its first output is the log-odds that a span has no label.

    The others choose the label if it has one. So most spans need only one output.
    """

    def __init__(self, **sizes: int) -> None:
        super().__init__(**sizes)
        with torch.no_grad():
            self.output.bias[0] = np.log(10)

    def forward(self, x: Tensor, lengths: Indices, labelled: Indices) -> Tensor:  # type: ignore[override]
        """In one vector: each span's first output, then the others of `labelled`."""
        hidden, weight, bias = (
            self.hidden(x, lengths),
            self.output.weight,
            self.output.bias,
        )
        labels = F.linear(take(hidden, labelled), weight[1:], bias[1:])
        return torch.cat([hidden @ weight[0] + bias[0], labels.flatten()])
