"""What `Embed` knows about a word: hashed features and a pretrained vector."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.lang.lex_attrs import word_shape
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.vectors import BaseVectors
from thinc.api import Ops
from thinc.types import Floats2d

from ..nn.ragged import Indices, starts

# Of a longer word, only this many characters from each end are used.
EDGE_CHARS = 20
# Any large odd number keeps the pairs (a, b) and (b, a) apart.
PAIR_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hashed_features(
    words: Sequence[str], ngram_sizes: Sequence[int], rows: int
) -> tuple[Indices, Indices]:
    """The table rows of each word's three bags, and the bags' sizes: (words, 3)."""
    sizes = tuple(ngram_sizes)
    hashes = [_hashes(shorten(word), sizes) for word in words]
    bag_sizes = np.empty((len(words), 3), dtype=np.int64)
    bag_sizes[:] = 1, 0, 4
    bag_sizes[:, 1] = [len(word_hashes) - 5 for word_hashes in hashes]
    return (np.concatenate(hashes) % np.uint64(rows)).astype(np.int64), bag_sizes


def shorten(word: str) -> str:
    if len(word) <= 2 * EDGE_CHARS:
        return word
    return word[:EDGE_CHARS] + word[-EDGE_CHARS:]


@functools.lru_cache(maxsize=2**15)
def _hashes(word: str, ngram_sizes: tuple[int, ...]) -> np.ndarray:
    # Saved tables depend on these exact strings: a change needs a new version.
    lower = word.lower()
    marked = f"<{lower}>"
    features = [
        f"w{lower}",
        *["n" + marked[part] for part in _ngram_slices(len(marked), ngram_sizes)],
        f"c{word_shape(word)}",
        f"p{word[:1]}",
        f"s{lower[-2:]}",
        f"t{lower[-3:]}",
    ]
    return np.fromiter(map(hash_string, features), np.uint64, len(features))


@functools.lru_cache(maxsize=256)
def _ngram_slices(length: int, sizes: tuple[int, ...]) -> list[slice]:
    return [slice(i, i + n) for n in sizes for i in range(length - n + 1)]


def pair_hashes(words: np.ndarray, lengths: Indices) -> np.ndarray:
    """The hash of each word with the word before it, or with its text's start."""
    previous = np.roll(words, 1)
    previous[starts(lengths[lengths > 0])] = 1
    return previous * PAIR_MULTIPLIER + words


def hashed_pairs(words: np.ndarray, lengths: Indices, rows: int) -> Indices:
    return (pair_hashes(words, lengths) % np.uint64(rows)).view(np.int64)


def vector_attrs(vectors: BaseVectors) -> list[int]:
    """The token attributes under which to look for a vector, in order."""
    return [getattr(vectors, "attr", ORTH), LOWER]


def pretrained_vectors(
    ops: Ops, vectors: BaseVectors, keys: np.ndarray, spell: Callable[[int], str]
) -> Floats2d:
    """A vector for each row of `vector_attrs` keys, or zeros where there is none."""
    if (mode := getattr(vectors, "mode", None)) != "default":
        # Floret and custom vectors make one for any word.
        words = keys[:, 0].tolist()
        words = [*map(spell, words)] if mode == "floret" else words
        return ops.asarray2f(vectors.get_batch(words))
    find = vectors.key2row.get
    rows = np.array([find(key, find(lower, -1)) for key, lower in keys.tolist()])
    found = ops.asarray2f(vectors.data[rows])
    return found * ops.xp.asarray(rows[:, None] >= 0)
