"""Texts that are made up from a label's name, and words like it, among common words."""

import re
from collections.abc import Sequence

import numpy as np

from ...components.textcat.ngrams.prior import STOP_WORDS
from ...runtime.text_vectors import unit_length
from .spaces import Encoder, Lexicon

# A label has so many related words, from among the commonest of the lexicon.
RELATED_WORDS, CANDIDATES, ENCODER_CANDIDATES = 20, 20_000, 6000
# The chances that a word of the name is kept, and that a related word is added.
KEPT_SHARE, RELATED_SHARE = 0.7, 0.5
# A text has at most so many other words, from among the commonest.
MAX_FILLERS, FILLER_WORDS = 14, 2000
_CLAUSES = re.compile(r"[\n,;:]|[.?!]\s")


class Author:
    """Makes up texts for the labels that have these `meanings`.

    The other words are drawn as often as they are in any text, so a model learns to
    ignore them. Without a `lexicon` there are only the meanings' own words.
    """

    def __init__(
        self, meanings: Sequence[str], lexicon: Lexicon | None, encoder: Encoder | None
    ) -> None:
        self._meanings = meanings
        self._words = lexicon.words[:FILLER_WORDS] if lexicon else []
        # By Zipf's law, from a word's rank.
        self._odds = np.cumsum(1 / (np.arange(len(self._words)) + 5))
        self._related = _related(meanings, lexicon, encoder)

    def write(self, label: int, count: int, rng: np.random.Generator) -> list[str]:
        """Make up `count` texts for a label."""
        clauses = [x.split() for x in _CLAUSES.split(self._meanings[label])]
        clauses = [words for words in clauses if words]
        return [self._text(clauses, self._related[label], rng) for _ in range(count)]

    def _text(
        self, clauses: list[list[str]], related: list[str], rng: np.random.Generator
    ) -> str:
        clause = clauses[rng.integers(len(clauses))]
        words = [word for word in clause if rng.random() < KEPT_SHARE]
        if related and (not words or rng.random() < RELATED_SHARE):
            words.append(related[int(len(related) * rng.random() ** 2)])
        words = words or clause
        if not self._words:
            return " ".join(words)
        draws = rng.random(rng.integers(MAX_FILLERS + 1)) * self._odds[-1]
        fillers = [self._words[i] for i in self._odds.searchsorted(draws)]
        start = rng.integers(len(fillers) + 1)
        return " ".join([*fillers[:start], *words, *fillers[start:]])


def _related(
    meanings: Sequence[str], lexicon: Lexicon | None, encoder: Encoder | None
) -> list[list[str]]:
    """List for each meaning the words that are nearer to it than to any other."""
    if lexicon is None:
        return [[] for _ in meanings]
    span = slice(STOP_WORDS, ENCODER_CANDIDATES if encoder else CANDIDATES)
    words = lexicon.words[span]
    if encoder is None:
        own, table = lexicon.mean_vectors(meanings), lexicon.table[span]
    else:
        vectors = unit_length(encoder([*meanings, *words]))
        vectors = unit_length(vectors - vectors.mean(axis=0))
        own, table = np.split(vectors, [len(meanings)])
    found: list[list[tuple[float, str]]] = [[] for _ in meanings]
    for word, vector in zip(words, table, strict=True):
        cosines = own @ vector
        if cosines[label := cosines.argmax()] > 0:
            found[label].append((-cosines[label], word))
    return [[word for _, word in sorted(each)[:RELATED_WORDS]] for each in found]
