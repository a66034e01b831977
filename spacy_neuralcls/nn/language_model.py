from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .dropout import Dropout
from .encoder import Count
from .mlp import ACTIVATIONS, Activation
from .ragged import Indices, take

# Each band of rarer words ends this many times further down the vocabulary.
# Saved weights depend on it: a change needs a new version.
BAND_GROWTH = 4


class LanguageModel(nn.Module):
    """An MLP over the last few words' embeddings (Bengio et al. 2003).

    A word's logit is its own embedding times the MLP's output, plus a bias.
    Words are numbered from the commonest. The first softmax chooses among the
    `shortlist` and one entry for each band of rarer words, and a second one
    chooses within the band, so most tokens never meet most of the vocabulary.
    """

    def __init__(
        self,
        *,
        words: int,
        context_size: int = 4,
        embed_width: int = 96,
        width: int = 256,
        depth: Count = 1,
        activation: Activation = "relu",
        shortlist: int = 1000,
    ) -> None:
        super().__init__()
        self.band_sizes = [min(shortlist, words)]
        while (end := sum(self.band_sizes)) < words:
            self.band_sizes.append(min(end * BAND_GROWTH, words) - end)
        self.activation = ACTIVATIONS[activation]
        self.dropout = Dropout()
        widths = [context_size * embed_width, *[width] * depth]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.output = nn.Linear(widths[-1], embed_width)
        self.word_bias = nn.Parameter(torch.zeros(words))
        rare_bands = len(self.band_sizes) - 1
        self.band_table = nn.Parameter(torch.zeros(rare_bands, embed_width))
        self.band_bias = nn.Parameter(torch.zeros(rare_bands))

    @torch.no_grad()
    def start_from_counts(self, counts: Indices) -> None:
        """Set the biases to give each word its frequency, with one added to each."""
        smoothed = torch.as_tensor(counts + 1.0)
        self.word_bias.copy_((smoothed / smoothed.sum()).log())
        for band, bias in enumerate(self.word_bias.split(self.band_sizes)[1:]):
            self.band_bias[band] = bias.logsumexp(0)

    def forward(self, table: Tensor, windows: Indices) -> Tensor:
        """-log P(a window's last word | the words before it).

        table: (words, embed_width). windows: (tokens, context_size + 1).
        Returns (tokens, 1).
        """
        query, targets = self._query(table, windows[:, :-1]), windows[:, -1]
        first, *rare = self._softmaxes(table)
        ends = np.cumsum(self.band_sizes)
        bands = np.searchsorted(ends, targets, side="right")
        choices = np.where(bands == 0, targets, ends[0] + bands - 1)
        losses = _cross_entropy(F.linear(query, *first), choices)
        for band, weights in enumerate(rare, 1):
            rows = np.flatnonzero(bands == band)
            logits = F.linear(take(query, rows), *weights)
            within = _cross_entropy(logits, targets[rows] - ends[band - 1])
            index = torch.as_tensor(rows, device=table.device)
            losses = losses.index_add(0, index, within)
        return losses[:, None]

    def probabilities(self, table: Tensor, contexts: Indices) -> Tensor:
        """(texts, context_size) -> (texts, words), for the word that comes next."""
        query, common = self._query(table, contexts), self.band_sizes[0]
        first, *rare = (F.linear(query, *w).softmax(1) for w in self._softmaxes(table))
        shares = first[:, common:]
        rare = [shares[:, [band]] * within for band, within in enumerate(rare)]
        return torch.cat([first[:, :common], *rare], 1)

    def _query(self, table: Tensor, contexts: Indices) -> Tensor:
        x = self.dropout(take(table, contexts.ravel()).view(len(contexts), -1))
        for layer in self.layers:
            x = self.dropout(self.activation(layer(x)))
        return self.output(x)

    def _softmaxes(self, table: Tensor) -> list[tuple[Tensor, Tensor]]:
        """List the weight and bias of the first softmax, then of each rare band's."""
        weight, *weights = table.split(self.band_sizes)
        bias, *biases = self.word_bias.split(self.band_sizes)
        first = torch.cat([weight, self.band_table]), torch.cat([bias, self.band_bias])
        return [first, *zip(weights, biases, strict=True)]


def _cross_entropy(logits: Tensor, targets: Indices) -> Tensor:
    index = torch.as_tensor(targets, device=logits.device)
    return F.cross_entropy(logits, index, reduction="none")
