"""The benchmark's quicker trigram must still be NLTK's."""

import pytest
from nltk.lm.smoothing import KneserNey

from benchmarks.kneser_ney import END, ORDER, fit, trigrams
from tests.support.language_models import LINES


def test_counting_once_changes_no_probability():
    words = sorted(set(" ".join(LINES[:-1]).split()))
    model = fit([line.split() for line in LINES], words)
    grams = trigrams([["the", "dog", "gets", "fed"], ["gets", "quokka", "eats"]])

    def scores():
        model.estimator.discount = 0.75
        return [model.score(w, g[:-1]) for g in grams for w in (*words, END, "quokka")]

    quick = scores()
    model.estimator = KneserNey(model.vocab, model.counts, ORDER)
    assert quick == pytest.approx(scores())
    assert sum(quick) == pytest.approx(len(grams))
