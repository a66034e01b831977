import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .ragged import Indices, pool, take

# Saved weights depend on these scales: a change needs a new version.
# The root mean square of a pretrained vector's entries, whatever its source.
VECTOR_SCALE = 0.5
# The weights of the learned parts, beside 1 for the character n-grams.
WORD_WEIGHT = 0.5
FORM_WEIGHT = 1.0
PAIR_WEIGHT = 0.5

INITIAL_STD = 0.02


class Embed(nn.Module):
    """A token is its frozen pretrained vector beside a learned one.

    The learned vector is a weighted sum over three bags of hashed rows, each
    averaged: the word, its character n-grams, and its form (shape and affixes).
    A row for the pair that it makes with the word before it may be added.
    """

    def __init__(
        self,
        *,
        vector_width: int,
        width: int | None,
        learned_width: int,
        rows: int,
        word_dropout: float,
        learn_rate_scale: float,
    ) -> None:
        super().__init__()
        self.vector_width, self.word_dropout = vector_width, word_dropout
        self.learn_rate_scales = {"table": learn_rate_scale}
        table = torch.empty(rows, learned_width).normal_(std=INITIAL_STD)
        self.table = nn.Parameter(table)
        joined = vector_width + learned_width
        self.output_width = width or joined
        self.projection = nn.Linear(joined, width) if width else nn.Identity()

    def forward(
        self,
        vectors: Tensor,
        rows: Indices,
        bag_sizes: Indices,
        words: Indices,
        pairs: Indices,
    ) -> Tensor:
        """Embed each distinct word once, then spread the results over the tokens.

        vectors: (distinct words, vector_width), zeros where a word has none.
        rows: the table rows of every bag, one bag after another.
        bag_sizes: (distinct words, 3).
        words: (tokens,), each token's distinct word.
        pairs: (tokens,), the table row of each token's word pair, or empty.
        Returns (tokens, output_width).
        """
        touched, index = np.unique(np.concatenate([rows, pairs]), return_inverse=True)
        ids = torch.as_tensor(touched, device=self.table.device)
        # The sparse gradient lets a step cost the same for any size of table.
        gathered = F.embedding(ids, self.table, sparse=True)
        bags = pool(gathered, bag_sizes.ravel(), "mean", index[: len(rows)])
        word, ngrams, form = bags.unflatten(0, (-1, 3)).unbind(1)
        spelling = take(WORD_WEIGHT * word + ngrams, words)
        if len(pairs):
            spelling = spelling + PAIR_WEIGHT * take(gathered, index[len(rows) :])
        if self.training and self.word_dropout:
            keep = torch.rand(len(words), 1, device=ids.device) >= self.word_dropout
            spelling = spelling * keep
        vectors = F.normalize(vectors, dim=1) * VECTOR_SCALE * vectors.shape[1] ** 0.5
        learned = spelling + take(FORM_WEIGHT * form, words)
        return self.projection(torch.cat([take(vectors, words), learned], 1))
