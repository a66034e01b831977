"""An embedding layer that reads a frozen transformer, for the English parser's teacher.

Give this file to `spacy train --code`.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import minibatch, registry
from thinc.api import Dropout, Linear, Model, chain, with_array
from thinc.types import Floats2d
from transformers import AutoModel, AutoTokenizer

Words = tuple[str, ...]

BATCH_TEXTS = 24
# A treebank has no spaces, and a transformer reads text best as people type it.
NO_SPACE_BEFORE = re.compile(r"[.,!?;:%)\]/-]|n't|'(s|m|d|re|ve|ll)", re.IGNORECASE)
NO_SPACE_AFTER = frozenset("([$/-")


def is_joined(last: str, word: str) -> bool:
    return last in NO_SPACE_AFTER or bool(NO_SPACE_BEFORE.fullmatch(word))


class WordStates:
    """Gives each word the mean of its pieces' states, at each of some layers."""

    def __init__(self, name: str, layers: list[int]) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.network = AutoModel.from_pretrained(name, num_hidden_layers=max(layers))
        self.layers = layers
        self.width = len(layers) * self.network.config.hidden_size
        self.cache: dict[Words, np.ndarray] = {}

    def __call__(self, texts: list[Words], *, keep: bool) -> list[np.ndarray]:
        """Compute the states. With `keep`, they are remembered for the next epoch."""
        found = self.cache if keep else {}
        missing = sorted((x for x in set(texts) if x not in found), key=self._size)
        for batch in minibatch(missing, BATCH_TEXTS):
            found.update(zip(batch, self._encode(batch), strict=True))
        return [found[words] for words in texts]

    def _pieces(self, words: Words) -> list[list[int]]:
        spaced = [
            word if is_joined(last, word) else f" {word}"
            for last, word in pairwise(("", *words))
        ]
        return self.tokenizer(spaced, add_special_tokens=False)["input_ids"]

    def _size(self, words: Words) -> tuple[int, Words]:
        return sum(map(len, self._pieces(words))), words

    @torch.no_grad()
    def _encode(self, texts: list[Words]) -> list[np.ndarray]:
        pieces = [*map(self._pieces, texts)]
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        ids = [[first, *(i for word in text for i in word), last] for text in pieces]
        inputs = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt")
        hidden = self.network(**inputs, output_hidden_states=True).hidden_states
        states = torch.cat([hidden[i] for i in self.layers], dim=2)[:, 1:].numpy()
        means = []
        for text, rows in zip(pieces, states, strict=True):
            sizes = np.array([len(word) for word in text])
            sums = np.add.reduceat(rows[: sizes.sum()], np.cumsum(sizes) - sizes)
            # A few units are far larger than the rest, and would drown them.
            means.append(np.tanh(sums / sizes[:, None].astype(np.float32)))
        return means


@registry.architectures("TransformerStates")
def build_transformer_states(
    name: str, layers: list[int], width: int
) -> Model[list[Doc], list[Floats2d]]:
    """Build a linear layer over these layers of the Hugging Face model `name`."""
    states = WordStates(name, layers)
    frozen: Model = Model(name, partial(_forward, states), dims={"nO": states.width})
    dropout: Model = Dropout()
    return chain(frozen, with_array(chain(dropout, Linear(width, states.width))))


def _forward(
    states: WordStates, model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[np.ndarray], Callable]:
    texts = [tuple(token.text for token in doc) for doc in docs]
    return states(texts, keep=is_train), lambda _: []
