"""What `Embed` knows about a word: hashed features and a pretrained vector."""

import functools
from collections.abc import Sequence

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.vectors import BaseVectors
from thinc.api import Ops
from thinc.types import Floats2d

from ...nn.ragged import Indices
from ...runtime.features import FORM_FEATURES, embedding_features, pair_hashes, shorten


def hashed_features(
    words: Sequence[str], ngram_sizes: Sequence[int], rows: int
) -> tuple[Indices, Indices]:
    """Find the table rows of each word's three bags, and their sizes: (words, 3)."""
    sizes = tuple(ngram_sizes)
    hashes = [_hashes(shorten(word), sizes) for word in words]
    bag_sizes = np.empty((len(words), 3), dtype=np.int64)
    bag_sizes[:] = 1, 0, FORM_FEATURES
    bag_sizes[:, 1] = [len(each) - 1 - FORM_FEATURES for each in hashes]
    return (np.concatenate(hashes) % np.uint64(rows)).astype(np.int64), bag_sizes


@functools.lru_cache(maxsize=2**15)
def _hashes(word: str, ngram_sizes: tuple[int, ...]) -> np.ndarray:
    features = embedding_features(word, ngram_sizes)
    return np.fromiter(map(hash_string, features), np.uint64, len(features))


def hashed_pairs(words: np.ndarray, lengths: Indices, rows: int) -> Indices:
    return (pair_hashes(words, lengths) % np.uint64(rows)).view(np.int64)


def vector_attrs(vectors: BaseVectors) -> list[int]:
    """List the token attributes under which to look for a vector, in order."""
    return [getattr(vectors, "attr", ORTH), LOWER]


def pretrained_vectors(
    ops: Ops, vectors: BaseVectors, keys: np.ndarray, words: list[str]
) -> Floats2d:
    """Look up a vector for each row of `vector_attrs` keys, or zeros for none."""
    if (mode := getattr(vectors, "mode", None)) != "default":
        # Floret and custom vectors make one for any word.
        wanted = words if mode == "floret" else keys[:, 0].tolist()
        return ops.asarray2f(vectors.get_batch(wanted))
    find = vectors.key2row.get
    rows = np.array([find(key, find(lower, -1)) for key, lower in keys.tolist()])
    found = ops.asarray2f(vectors.data[rows])
    return found * ops.xp.asarray(rows[:, None] >= 0)
