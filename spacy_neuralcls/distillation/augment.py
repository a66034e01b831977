"""New texts like the user's, for a teacher to label (after Tang et al., 2019).

They need not keep their meaning, or have one: the student learns how the
teacher's answer moves with each word.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from spacy.tokens import Doc

from ..runtime.vocabulary import private_words

# The teacher and the student both read this in place of a word.
MASK = "_"
MASK_RATE = 0.03
REPLACE_RATE = 0.1
# The share of the rarer words that give way to a similar one, which may be new.
SIMILAR_RATE = 0.35
# A word is rarer if no more than this share of the texts have it.
RARE_SHARE = 0.05
NGRAM_RATE = 0.25
SPLICE_RATE = 0.25
# Few short texts have only so many variants.
ATTEMPTS = 5

# A token, and the space after it.
Word = tuple[str, str]


class MadeUp(NamedTuple):
    """A made-up text, and the positions of its two source texts, which may be one."""

    text: str
    sources: tuple[int, int]


def rarer_words(docs: Sequence[Doc]) -> list[str]:
    """List, in lower case, the words that few of the texts have."""
    counts = Counter(
        word for doc in docs for word in {t.lower_ for t in doc if t.is_alpha}
    )
    limit = max(RARE_SHARE * len(docs), 2)
    return sorted(word for word, count in counts.items() if count <= limit)


def augment(
    docs: Sequence[Doc],
    count: int,
    *,
    seed: int,
    is_new: Callable[[str], bool],
    similar: Mapping[str, Sequence[str]] = {},
    max_tokens: int | None = None,
) -> list[MadeUp]:
    """Make up at most `count` texts, keeping those for which `is_new` is true.

    `similar` has the words that may stand in for a lower-case word.
    """
    # Copies of a private word would make it seem common.
    private = private_words([token.text for token in doc] for doc in docs)
    texts = [
        [(MASK if x.lower_ in private else x.text, x.whitespace_) for x in doc]
        for doc in docs
    ]
    variants = _variants(texts, similar, max_tokens, random.Random(seed))
    attempts = islice(variants, ATTEMPTS * count)
    return [*islice((each for each in attempts if is_new(each.text)), count)]


def _variants(
    texts: list[list[Word]],
    similar: Mapping[str, Sequence[str]],
    max_tokens: int | None,
    rng: random.Random,
) -> Iterator[MadeUp]:
    # Each occurrence is there, so that words are drawn as often as they are used.
    pool = [word for text in texts for word, _ in text if word.isalnum()] or [MASK]
    while True:
        for first in rng.sample(range(len(texts)), len(texts)):
            words, second = texts[first], first
            if (draw := rng.random()) < NGRAM_RATE:
                words = _window(words, rng.randint(1, len(words)), rng)
            elif draw < NGRAM_RATE + SPLICE_RATE:
                other = texts[second := rng.randrange(len(texts))]
                *start, (last, _) = words[: rng.randint(1, len(words))]
                words = [*start, (last, " "), *other[rng.randrange(len(other)) :]]
            if max_tokens and len(words) > max_tokens:
                words = _window(words, rng.randint(max_tokens // 2, max_tokens), rng)
            text = "".join(_perturb(words, pool, similar, rng)).strip()
            yield MadeUp(text, (first, second))


def _window(words: list[Word], size: int, rng: random.Random) -> list[Word]:
    """Take `size` words in a row, half the time from the start, which says most."""
    start = rng.choice([0, rng.randint(0, len(words) - size)])
    return words[start : start + size]


def _perturb(
    words: list[Word],
    pool: list[str],
    similar: Mapping[str, Sequence[str]],
    rng: random.Random,
) -> Iterator[str]:
    for word, space in words:
        if word.isalnum() and (draw := rng.random()) < MASK_RATE + REPLACE_RATE:
            word = MASK if draw < MASK_RATE else rng.choice(pool)
        elif (others := similar.get(word.lower())) and rng.random() < SIMILAR_RATE:
            other = rng.choice(others)
            word = other.capitalize() if word.istitle() else other
        yield word + space
