import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .dropout import drop
from .ragged import Indices, pool, take

# Saved weights depend on these scales: a change needs a new version.
# The root mean square of a pretrained vector's entries, whatever its source.
VECTOR_SCALE = 0.5
# The weights of the learned parts, beside 1 for the character n-grams.
WORD_WEIGHT = 0.5
FORM_WEIGHT = 1.0
PAIR_WEIGHT = 0.5

INITIAL_STD = 0.02
PROJECTED_STD = 0.7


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
        vector_dropout: float = 0.0,
        frozen_vectors: bool = True,
    ) -> None:
        super().__init__()
        self.vector_dropout, self.frozen_vectors = vector_dropout, frozen_vectors
        self.vector_width, self.word_dropout = vector_width, word_dropout
        self.learn_rate_scales = {"table": learn_rate_scale}
        table = torch.empty(rows, learned_width).normal_(std=INITIAL_STD)
        self.table = nn.Parameter(table)
        joined = vector_width + learned_width
        self.output_width = width or joined
        self.projection = nn.Linear(joined, width) if width else nn.Identity()

    @torch.no_grad()
    def start_projection(self, vectors: Tensor) -> None:
        """Begin with the main components of common words' vectors, mixed at random.

        A random projection loses most of what they say, and few rows cannot regain it.
        """
        width = self.output_width
        if not isinstance(self.projection, nn.Linear) or min(vectors.shape) <= width:
            return
        vectors = _scaled(vectors)
        mean = vectors.mean(0)
        variances, axes = torch.linalg.eigh(torch.cov(vectors.T))
        # Half-way to whitening, so that the lesser components count too.
        axes = axes[:, -width:] / variances[-width:].clamp(min=1e-6) ** 0.25
        weight = nn.init.orthogonal_(axes.new_empty(width, width)) @ axes.T
        weight *= PROJECTED_STD / ((vectors - mean) @ weight.T).std().clamp(min=1e-6)
        self.projection.weight[:, : self.vector_width] = weight
        self.projection.bias[:] = -weight @ mean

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
        if self.frozen_vectors:
            vectors = vectors.detach()
        if self.training and self.vector_dropout:
            vectors = drop(vectors, self.vector_dropout)
        vectors = _scaled(vectors)
        if not isinstance(self.projection, nn.Linear):
            learned = spelling + take(FORM_WEIGHT * form, words)
            return torch.cat([take(vectors, words), learned], 1)
        # Most of the projection depends on the word alone.
        by_word = self.projection(torch.cat([vectors, FORM_WEIGHT * form], 1))
        weight = self.projection.weight[:, self.vector_width :]
        return take(by_word, words) + F.linear(spelling, weight)


def _scaled(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=1) * (VECTOR_SCALE * vectors.shape[1] ** 0.5)
