"""The narrow network, with the lexicon and the heads that pretraining learns."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...architectures.base.stored import Base, Weights, to_codes
from ...nn.embed import Embed
from ...nn.ragged import Indices, pool
from ...nn.rnn import BiLSTM
from .axes import Axes
from .samples import TABLE_ROWS, Batch

LEXICON_WIDTH, LEARNED_WIDTH, EMBED_WIDTH, ENCODER_WIDTH = 128, 64, 64, 128
# The weights of the other losses, beside 1 for that of a text's embedding.
WORD_LOSS, BAG_LOSS, RETENTION_LOSS = 0.5, 1.0, 1.0
RETAINED_WORDS = 256
WORD_DROPOUT = 0.2


class Student(nn.Module):
    """`knowledge` has a row for each word of the lexicon: all that is known of it.

    A word's vector is a shared projection of that row, plus a correction of its own.
    What common words teach the projection therefore reaches words that no text has.
    """

    def __init__(self, knowledge: np.ndarray, text_width: int, word_width: int) -> None:
        super().__init__()
        self.knowledge = nn.Buffer(torch.from_numpy(knowledge), persistent=False)
        axes = Axes.of(knowledge, LEXICON_WIDTH).matrix
        axes /= np.linalg.norm(knowledge @ axes, axis=1).mean()
        width = axes.shape[1]
        self.projection = nn.Parameter(torch.from_numpy(axes))
        self.corrections = nn.Parameter(torch.zeros(len(knowledge), width))
        self.embed = Embed(
            vector_width=width,
            width=EMBED_WIDTH,
            learned_width=LEARNED_WIDTH,
            rows=TABLE_ROWS,
            word_dropout=WORD_DROPOUT,
            learn_rate_scale=1.0,
            frozen_vectors=False,
        )
        self.encoder = BiLSTM(
            input_width=EMBED_WIDTH,
            per_token=True,
            width=ENCODER_WIDTH,
            depth=1,
            pooling="max",
        )
        self.text_head = nn.Linear(ENCODER_WIDTH, text_width)
        self.word_head = nn.Linear(ENCODER_WIDTH, word_width)
        self.bag_head = nn.Linear(width, text_width)
        self.decoder = nn.Linear(width, knowledge.shape[1])

    def vectors(self, entries: Indices) -> Tensor:
        """Give the lexicon's rows at unit length, and zeros for the entry -1."""
        ids = torch.as_tensor(entries, device=self.knowledge.device)
        rows = ids.clamp(min=0)
        own = F.embedding(rows, self.corrections, sparse=True)
        vectors = F.normalize(self.knowledge[rows] @ self.projection + own)
        return vectors * (ids >= 0)[:, None]

    def forward(self, batch: Batch) -> Tensor:
        """Give the losses: of the texts, their words, their bags, and retention."""
        texts, words = map(self.knowledge.new_tensor, batch.targets)
        vectors = self.vectors(batch.entries)
        no_pairs = batch.rows[:0]
        x = self.embed(vectors, batch.rows, batch.bag_sizes, batch.words, no_pairs)
        states = self.encoder(x, batch.lengths)
        pooled = pool(states, batch.lengths, "max")
        # The linear model reads this mean, in which rarer words count for more.
        rarity = self.knowledge.new_tensor(np.log(batch.entries + 3))
        bags = pool(vectors * rarity[:, None], batch.lengths, "mean", batch.words)
        # Distillation alone would forget what the rarer words' vectors say.
        retained = torch.randint(len(self.knowledge), (RETAINED_WORDS,)).numpy()
        return torch.stack(
            [
                _distance(self.text_head(pooled), texts),
                WORD_LOSS * _distance(self.word_head(states), words),
                BAG_LOSS * _distance(self.bag_head(F.normalize(bags)), texts),
                RETENTION_LOSS
                * _distance(
                    self.decoder(self.vectors(retained)), self.knowledge[retained]
                ),
            ]
        )

    @torch.no_grad()
    def to_base(self, lang: str, teacher: str, words: list[str]) -> Base:
        lexicon, _ = to_codes(self.vectors(np.arange(len(words))).cpu().numpy())
        parts = map(_weights, (self.embed, self.encoder, self.text_head))
        return Base(lang, teacher, words, lexicon, *parts)


def _distance(predicted: Tensor, targets: Tensor) -> Tensor:
    """The mean cosine distance from targets of unit length."""
    cosines = (predicted * targets).sum(1) / predicted.norm(dim=1).clamp(min=1e-6)
    return 1 - cosines.mean()


def _weights(module: nn.Module) -> Weights:
    return {name: value.cpu().numpy() for name, value in module.state_dict().items()}
