"""New texts like the user's, for a teacher to label (after Tang et al., 2019).

They need not keep their meaning, or have one: the student learns how the
teacher's answer moves with each word.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from spacy.tokens import Doc

# The teacher and the student both read this in place of a word.
MASK = "_"
MASK_RATE = 0.05
REPLACE_RATE = 0.15
NGRAM_RATE = 0.25
SPLICE_RATE = 0.25
# By default there are this many tokens, in at most this many texts for each real one.
TOKENS = 1_000_000
MAX_COPIES = 30
# Few short texts have only so many variants.
ATTEMPTS = 5

# A token, and the space after it.
Word = tuple[str, str]


def default_count(docs: Sequence[Doc]) -> int:
    tokens = max(sum(map(len, docs)), 1)
    return min(MAX_COPIES * len(docs), TOKENS * len(docs) // tokens)


def augment(
    docs: Sequence[Doc], count: int, *, seed: int, is_new: Callable[[str], bool]
) -> list[str]:
    """Up to `count` texts, for each of which `is_new` was true."""
    texts = [[(token.text, token.whitespace_) for token in doc] for doc in docs]
    attempts = islice(_variants(texts, random.Random(seed)), ATTEMPTS * count)
    return [*islice(filter(is_new, attempts), count)]


def _variants(texts: list[list[Word]], rng: random.Random) -> Iterator[str]:
    # Each occurrence is there, so that words are drawn as often as they are used.
    pool = [word for text in texts for word, _ in text if word.isalnum()] or [MASK]
    while True:
        for words in rng.sample(texts, len(texts)):
            if (draw := rng.random()) < NGRAM_RATE:
                size = rng.randint(1, len(words))
                start = rng.randint(0, len(words) - size)
                words = words[start : start + size]
            elif draw < NGRAM_RATE + SPLICE_RATE:
                other = rng.choice(texts)
                *first, (last, _) = words[: rng.randint(1, len(words))]
                words = [*first, (last, " "), *other[rng.randrange(len(other)) :]]
            yield "".join(_perturb(words, pool, rng)).strip()


def _perturb(words: list[Word], pool: list[str], rng: random.Random) -> Iterator[str]:
    for word, space in words:
        if word.isalnum() and (draw := rng.random()) < MASK_RATE + REPLACE_RATE:
            word = MASK if draw < MASK_RATE else rng.choice(pool)
        yield word + space
