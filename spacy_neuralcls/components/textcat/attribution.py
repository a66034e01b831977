"""Which words decided a score: delete each in turn, and see how far it drops.

This needs no gradient, so it is the same for every encoder and for n-grams.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from spacy.tokens import Doc

from ...architectures.excerpts import excerpts
from ...trees.spans import DEFAULT_KEY

# A longer text is explained a passage at a time, which keeps the cost linear.
PASSAGE_TOKENS = 128


def attribute(
    doc: Doc,
    score: Callable[[list[Doc]], np.ndarray],
    tree_keys: Sequence[str] = (DEFAULT_KEY,),
) -> list[float]:
    """Measure how far the `score` of each token's passage falls without the token."""
    if not len(doc):
        return []
    passages = np.array_split(np.arange(len(doc)), math.ceil(len(doc) / PASSAGE_TOKENS))
    drops: list[float] = []
    for passage in excerpts(doc, passages, tree_keys):
        tokens = np.arange(len(passage))
        shorter = excerpts(passage, (np.delete(tokens, i) for i in tokens), tree_keys)
        scores = score([passage, *shorter])
        drops += (scores[0] - scores[1:]).tolist()
    return drops
