import numpy as np
import pytest
from scipy.stats import binomtest

from spacy_neuralcls.components.textcat.precision import NEVER, RISK, Answers
from spacy_neuralcls.components.textcat.threshold_fitting import fit_thresholds


def answers(scores, right, share=1.0):
    return Answers.of(np.array(scores), np.array(right), np.full(len(right), share))


@pytest.mark.parametrize(("size", "precision"), [(40, 0.9), (300, 0.9), (2000, 0.96)])
def test_the_promise_is_broken_no_more_often_than_the_risk(size, precision):
    rng, broken, answered = np.random.default_rng(0), 0, 0
    for _ in range(200):
        scores = rng.uniform(0.5, 1, size)
        found = answers(scores, rng.random(size) < scores)
        threshold = found.promise(precision)[0]
        # Each score is the true chance of being right.
        broken += threshold != NEVER and (max(threshold, 0.5) + 1) / 2 < precision
        answered += threshold != NEVER
    assert broken <= RISK * 200
    assert answered > 50 or size < 300


@pytest.mark.parametrize("wrong", range(8))
def test_one_threshold_passes_as_a_binomial_test_does(wrong):
    found = answers([0.9] * 60, [i >= wrong for i in range(60)]).threshold(0.9)
    test = binomtest(60 - wrong, 60, 0.9, alternative="greater")
    assert (found != NEVER) == (test.pvalue <= RISK)


def test_a_few_right_answers_promise_less():
    scores = np.linspace(0.99, 0.5, 40)
    assert answers(scores, [True] * 10 + [False, True] * 15).promise(0.96)[0] == NEVER
    # The tenth root of the risk is 0.794.
    assert answers(scores[:10], [True] * 10).promise(0.96) == (scores[9] / 2, 0.79)


def test_copies_are_one_piece_of_evidence():
    scores, right = np.linspace(0.99, 0.6, 80), [True] * 80
    assert answers(scores, right).threshold(0.95) < 0.6
    assert answers(scores, right, share=1 / 8).threshold(0.95) == NEVER


def test_a_common_text_that_is_wrong_counts_as_often_as_it_comes():
    scores, right = np.r_[np.full(200, 0.9), np.full(50, 0.4)], np.arange(250) < 200
    found = Answers.of(scores, right, np.where(right, 1, 1 / 50))
    assert found.threshold(0.95) == pytest.approx(0.65)


def test_labels_that_are_too_rare_share_a_threshold_and_unknowns_do_not_count():
    truth = np.eye(10)[np.arange(100) % 10]
    scores = 0.1 + 0.8 * truth
    truth[0, 1], scores[0, 1] = np.nan, 0.99
    thresholds, promised = fit_thresholds("multilabel", scores, truth, 0.95)
    assert (thresholds, promised) == (pytest.approx([0.5] * 10), 0.95)
