"""Which hashed n-grams a text has. Saved weights depend on every hash here."""

import functools
from collections.abc import Sequence

import numpy as np
from spacy.attrs import LOWER
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from ...nn.ragged import Indices
from ...runtime.features import PAIR_MULTIPLIER, shorten

# The bias is the weight of a feature that every text has.
BIAS = np.zeros(1, dtype=np.uint64)
# Stands before and after a text, so that n-grams can tell how it starts and ends.
EDGE = np.ones(1, dtype=np.uint64)


def hashed_ngrams(
    doc: Doc,
    *,
    ngram_size: int,
    char_sizes: Sequence[int],
    buckets: int,
    dropout: float = 0.0,
) -> Indices:
    """Find the distinct buckets of the text's n-grams and of the bias."""
    words = doc.to_array(LOWER)
    hashes: list[np.ndarray] = [words]
    ngrams = marked = np.concatenate([EDGE, words, EDGE])
    for n in range(1, min(ngram_size, len(marked))):
        ngrams = ngrams[:-1] * PAIR_MULTIPLIER + marked[n:]
        hashes.append(ngrams)
    if sizes := tuple(char_sizes):
        strings = doc.vocab.strings
        for key in set(words.tolist()):
            hashes.append(_char_ngrams(shorten(strings[key]), sizes))
    features = np.unique(np.concatenate(hashes) % np.uint64(buckets))
    if dropout:
        features = features[np.random.random(len(features)) >= dropout]
    return np.union1d(BIAS, features).astype(np.int64)


@functools.lru_cache(maxsize=2**14)
def _char_ngrams(word: str, sizes: tuple[int, ...]) -> np.ndarray:
    marked = f"<{word}>"
    # The space keeps a piece of a word apart from a whole word of that spelling.
    hashes = [
        hash_string(f" {marked[i : i + n]}")
        for n in sizes
        for i in range(len(marked) - n + 1)
    ]
    return np.array(hashes, dtype=np.uint64)
