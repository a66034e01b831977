"""Words beyond the user's own, which an encoder holds to be like them."""

from collections.abc import Sequence

import numpy as np

from .static_vectors import whole_words
from .transformer import Transformer

NEIGHBOURS = 20
MIN_LETTERS = 3
# A vocabulary lists its commoner pieces first.
MAX_VOCABULARY = 60_000
WORDS_AT_ONCE = 256


def similar_words(encoder: Transformer, words: Sequence[str]) -> dict[str, list[str]]:
    """Find each word's nearest others in the encoder's vocabulary, in order."""
    known = [x for x in whole_words(encoder) if x.isalpha() and len(x) >= MIN_LETTERS]
    if len(known := known[:MAX_VOCABULARY]) < 2 or not words:
        return {}
    table = encoder.input_vectors(known)
    mean = table.mean(axis=0)
    table -= mean
    table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
    found, count = {}, min(NEIGHBOURS, len(known) - 1)
    for start in range(0, len(words), WORDS_AT_ONCE):
        part = words[start : start + WORDS_AT_ONCE]
        nearness = (encoder.input_vectors(part) - mean) @ table.T
        for word, row in zip(part, nearness, strict=True):
            nearest = np.argpartition(-row, count)[: count + 1]
            others = (known[i] for i in nearest[np.argsort(-row[nearest])])
            found[word] = [other for other in others if other.lower() != word]
    return found
