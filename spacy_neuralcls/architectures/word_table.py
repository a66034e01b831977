"""All the work of a prediction that depends only on the word, done once a word."""

import threading
from itertools import repeat
from weakref import WeakKeyDictionary

import numpy as np
import torch
from spacy.attrs import LOWER, ORTH
from spacy.vectors import BaseVectors, Vectors
from thinc.api import Model
from thinc.util import xp2torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..nn.embed import Embed
from ..nn.products import Pairs, Products
from ..nn.ragged import Indices
from .bridge import TorchShim, torch_shim
from .embed import word_inputs
from .tokens import Tokens
from .word_features import hashed_pairs

# A full table starts again. Memory is taken only as it fills.
MAX_BYTES = 128 * 2**20
MAX_WORDS = 2**16

# By encoder. Kept out of the model, so that no copy, pickle or file holds one.
_tables: WeakKeyDictionary[nn.Module, "WordTable"] = WeakKeyDictionary()


class WordTable:
    """For each word met so far, its embedding times the encoder's first weights."""

    def __init__(
        self, embed: Model, shim: TorchShim, vectors: BaseVectors, stamp: tuple
    ) -> None:
        self.stamp = stamp
        self._embed, self._vectors = embed, vectors
        module: Embed = torch_shim(embed).module
        self._maps = shim.module.word_maps()
        self._like = module.table.detach()
        self._widths = [len(m.weight) for m in self._maps] or [module.output_width]
        self._pair_weights = []
        if embed.attrs["word_pairs"]:
            weights = [m.weight for m in self._maps] or [None]
            self._pair_weights = [module.pair_weight(weight) for weight in weights]
        self._lock = threading.Lock()
        self._clear(0)

    @torch.no_grad()
    def products(self, tokens: Tokens) -> list[Products]:
        """One for each of the encoder's `word_maps` or, with none, the embeddings."""
        keys, words = np.unique(tokens.orth, return_inverse=True)
        # A row never changes once it is written, so only writing needs the lock.
        with self._lock:
            found = map(self._rows.get, keys.tolist(), repeat(-1))
            rows = np.fromiter(found, np.int64, len(keys))
            if len(new := np.flatnonzero(rows < 0)):
                if len(self._rows) + len(new) > len(self._blocks[0]):
                    self._clear(len(keys))
                    new = np.arange(len(keys))
                lower = np.empty_like(keys)
                lower[words] = tokens.lower
                rows[new] = self._add(tokens, keys[new], lower[new])
            blocks = self._blocks
        words = rows[words]
        if not self._pair_weights:
            return [Products(block, words) for block in blocks]
        pairs = hashed_pairs(tokens.lower, tokens.lengths, len(self._like))
        return [
            Products(block, words, Pairs(self._like, pairs, weight))
            for block, weight in zip(blocks, self._pair_weights, strict=True)
        ]

    def _clear(self, needed: int) -> None:
        row_bytes = sum(self._widths) * self._like.element_size()
        size = max(min(MAX_BYTES // row_bytes, MAX_WORDS), needed)
        self._rows: dict[int, int] = {}
        self._blocks = [self._like.new_empty(size, width) for width in self._widths]

    def _add(self, tokens: Tokens, orth: np.ndarray, lower: np.ndarray) -> Indices:
        by_lower = getattr(self._vectors, "attr", ORTH) == LOWER
        keys = np.stack([orth, lower if by_lower else orth, lower], axis=1)
        vectors, *bags = word_inputs(self._embed, self._vectors, keys, tokens.spell)
        each = np.arange(len(keys))
        x: Tensor = torch_shim(self._embed).module(
            xp2torch(vectors, device=self._like.device), *bags, each, each[:0]
        )
        first = len(self._rows)
        results = [F.linear(x, *word_map) for word_map in self._maps] or [x]
        for block, result in zip(self._blocks, results, strict=True):
            block[first : first + len(x)] = result
        self._rows.update(zip(orth.tolist(), range(first, first + len(x)), strict=True))
        return first + each


@torch.no_grad()
def find_word_table(
    embed: Model, encode: Model, vectors: BaseVectors
) -> WordTable | None:
    """The table for today's weights, unless these layers need more than words."""
    shims = [shim for shim in embed.shims if isinstance(shim, TorchShim)]
    if not shims or shims[0].module_class is not Embed:
        return None
    if "initialize_encoder" in encode.attrs:
        return None
    # A token's norm, unlike its lower case, is not settled by its spelling.
    if not isinstance(vectors, Vectors) or vectors.attr not in (ORTH, LOWER):
        return None
    shim = torch_shim(encode)
    stamp = (
        *((each.id, each.revision) for each in (shims[0], shim)),
        id(vectors),
        id(vectors.data),
        vectors.n_keys,
    )
    table = _tables.get(shim.module)
    if table is None or table.stamp != stamp:
        table = _tables[shim.module] = WordTable(embed, shim, vectors, stamp)
    return table


def drop_word_table(encode: Model) -> None:
    _tables.pop(torch_shim(encode).module, None)
