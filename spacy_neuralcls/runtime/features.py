"""The strings and hashes by which a model knows a word.

Training and the engine share them, and `native/hashes.c` repeats them. Saved weights
depend on every one, so another value needs a field of its own in `schema.py`.
"""

import functools
from collections.abc import Sequence
from itertools import groupby

import numpy as np

# Of a longer word, only this many characters from each end are used.
EDGE_CHARS = 20
MAX_SHAPE_RUN = 4
FORM_FEATURES = 4
# The n-gram model's. The buckets are too few for a key to identify an account number.
CHAR_SIZES = (2, 3, 4, 5)
NGRAM_KEY_BITS = 24
# Any large odd number keeps the pairs (a, b) and (b, a) apart.
PAIR_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_MURMUR_FACTOR = 0xC6A4A7935BD1E995
_MASK = 2**64 - 1


def murmur(text: str) -> int:
    """Hash a string as spaCy's `hash_string` does, with no need for spaCy."""
    data = text.encode("utf-8", "surrogatepass")
    whole = len(data) - len(data) % 8
    value = 1 ^ (len(data) * _MURMUR_FACTOR & _MASK)
    for start in range(0, whole, 8):
        block = int.from_bytes(data[start : start + 8], "little")
        block = block * _MURMUR_FACTOR & _MASK
        block = (block ^ block >> 47) * _MURMUR_FACTOR & _MASK
        value = (value ^ block) * _MURMUR_FACTOR & _MASK
    if tail := data[whole:]:
        value = (value ^ int.from_bytes(tail, "little")) * _MURMUR_FACTOR & _MASK
    value = (value ^ value >> 47) * _MURMUR_FACTOR & _MASK
    return value ^ value >> 47


def shorten(word: str) -> str:
    """Keep only the two ends of a very long word."""
    if len(word) <= 2 * EDGE_CHARS:
        return word
    return word[:EDGE_CHARS] + word[-EDGE_CHARS:]


def embedding_features(word: str, ngram_sizes: tuple[int, ...]) -> list[str]:
    """List a word's features: itself, its n-grams and `FORM_FEATURES` of its form."""
    word = shorten(word)
    lower = word.lower()
    marked = f"<{lower}>"
    return [
        f"w{lower}",
        *["n" + marked[part] for part in _ngram_slices(len(marked), ngram_sizes)],
        f"c{word_shape(word)}",
        f"p{word[:1]}",
        f"s{lower[-2:]}",
        f"t{lower[-3:]}",
    ]


def char_features(lower: str) -> list[str]:
    """List the character n-grams that the n-gram model counts in a word."""
    marked = f" {shorten(lower)} "
    return [marked[part] for part in _ngram_slices(len(marked), CHAR_SIZES)]


def ngram_keys(hashes: np.ndarray | Sequence[int]) -> np.ndarray:
    """The n-gram model's key for each hash."""
    return (np.asarray(hashes, np.uint64) % 2**NGRAM_KEY_BITS).astype(np.uint32)


def pair_hashes(words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The hash of each word with the word before it, or with its text's start."""
    previous = np.roll(words, 1)
    previous[(np.cumsum(lengths) - lengths)[lengths > 0]] = 1
    return previous * PAIR_MULTIPLIER + words


def word_shape(word: str) -> str:
    """Spell a word as `X`, `x` and `d`, with each run cut short."""
    runs = groupby(map(_shape_char, word))
    return "".join("".join(run)[:MAX_SHAPE_RUN] for _, run in runs)


def _shape_char(char: str) -> str:
    if char.isalpha():
        return "X" if char.isupper() else "x"
    return "d" if char.isdigit() else char


@functools.lru_cache(maxsize=256)
def _ngram_slices(length: int, sizes: tuple[int, ...]) -> list[slice]:
    return [slice(i, i + n) for n in sizes for i in range(length - n + 1)]
