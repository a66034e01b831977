"""NLTK's interpolated Kneser-Ney trigram, the language model's peer."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from nltk.lm import KneserNeyInterpolated, Vocabulary
from nltk.lm.smoothing import KneserNey
from nltk.util import ngrams

ORDER = 3
DISCOUNTS = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
# Tokens hold no spaces, so these cannot be mistaken for one.
START, END, UNKNOWN = "< start >", "< end >", "< unknown >"

Gram = tuple[str, ...]
Texts = Sequence[Sequence[str]]


class CountedOnce(KneserNey):
    """NLTK's smoothing, which would scan every n-gram for each probability."""

    @functools.cached_property
    def _continuations(self) -> dict[Gram, tuple[Counter[str], int]]:
        types: dict[Gram, Counter[str]] = defaultdict(Counter)
        for order in range(2, ORDER + 1):
            for context, words in self.counts[order].items():
                types[context[1:]].update(words.keys())
        return {context: (words, words.total()) for context, words in types.items()}

    def _continuation_counts(self, word: str, context: Gram = ()) -> tuple[int, int]:
        words, total = self._continuations[context]
        return words[word], total

    def alpha_gamma(self, word: str, context: Gram) -> tuple[float, float]:
        # NLTK's formula, but it recounts a context's followers at every call.
        followers = self.counts[context]
        if len(context) + 1 == ORDER:
            count, total = followers[word], followers.N()
        else:
            count, total = self._continuation_counts(word, context)
        alpha = max(count - self.discount, 0.0) / total
        return alpha, self.discount * len(followers) / total


def trigrams(texts: Texts) -> list[Gram]:
    """One for each word and for each text's end. The start is never predicted."""
    padded = ([*[START] * (ORDER - 1), *text, END] for text in texts)
    return [gram for text in padded for gram in ngrams(text, ORDER)]


def fit(texts: Texts, words: Sequence[str]) -> KneserNeyInterpolated:
    vocabulary = Vocabulary([*words, START, END], unk_label=UNKNOWN)
    model = KneserNeyInterpolated(ORDER, vocabulary=vocabulary)
    model.fit([gram[i:] for i in range(ORDER)] for gram in trigrams(texts))
    model.estimator = CountedOnce(model.vocab, model.counts, ORDER)
    return model


def perplexities(
    train: Texts, dev: Texts, test: Texts, words: Sequence[str]
) -> dict[str, float]:
    """With the discount that is best on dev. All but `words` are one unknown word."""
    model, dev_grams = fit(train, words), trigrams(dev)
    on_dev = {}
    for discount in DISCOUNTS:
        model.estimator.discount = discount
        on_dev[discount] = model.perplexity(dev_grams)
    best = model.estimator.discount = min(on_dev, key=on_dev.__getitem__)
    for gram in dev_grams[:: len(dev_grams) // 20 + 1]:
        total = sum(model.score(word, gram[:-1]) for word in (*words, END, UNKNOWN))
        if not math.isclose(total, 1):
            raise ValueError(f"After {gram[:-1]}, the probabilities sum to {total}.")
    on_test = model.perplexity(trigrams(test))
    return {"discount": best, "dev": on_dev[best], "test": on_test}
