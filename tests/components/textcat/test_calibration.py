"""Losses, calibration and scores against torch, scikit-learn and brute force."""

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn import metrics
from torch.nn import functional as F

from spacy_neuralcls.components.losses import loss_and_gradient
from spacy_neuralcls.components.scores import score_labels, score_numbers
from spacy_neuralcls.components.textcat.calibration import fit_blend
from spacy_neuralcls.components.textcat.threshold_fitting import (
    best_threshold,
    fit_thresholds,
)


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("task", ["textcat", "multilabel", "regression"])
def test_the_loss_and_its_gradient_equal_torchs(task, rng):
    logits = torch.tensor(rng.normal(size=(6, 4)) * 3, requires_grad=True)
    truth = torch.tensor(np.eye(4)[rng.integers(4, size=6)])
    weights = torch.tensor(rng.random((6, 1)))
    if task == "textcat":
        losses = F.cross_entropy(logits, truth, reduction="none", label_smoothing=0.1)
    elif task == "multilabel":
        smooth = truth * 0.9 + 0.05
        losses = F.binary_cross_entropy_with_logits(logits, smooth, reduction="none")
    else:
        losses = F.mse_loss(logits, truth, reduction="none") / 2
    expected = (losses.view(6, -1) * weights).sum()
    expected.backward()
    arrays = (x.detach().numpy() for x in (logits, truth, weights))
    loss, gradient = loss_and_gradient(task, *arrays, smoothing=0.1)
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, logits.grad)


@pytest.mark.parametrize("blend", [(0.25, 0.0), (2.0, 0.0), (0.5, 3.0)])
def test_recovers_the_blend_that_made_the_labels(blend, rng):
    logits = rng.normal(size=(3, 6000, 4))
    logits[1] *= bool(blend[1])
    logits[2] = 1
    chances = softmax(blend[0] * logits[0] + blend[1] * logits[1], axis=1)
    truth = rng.multinomial(1, chances).astype(float)
    found = fit_blend("textcat", logits, truth, np.ones_like(truth), has_vectors=False)
    assert found[:2] == pytest.approx(blend, rel=0.15)


def test_on_a_small_dev_set_a_network_without_vectors_counts_for_less(rng):
    truth = np.eye(3)[rng.integers(3, size=40)]
    logits = 0.3 * (truth + rng.normal(size=(3, 40, 3)))
    logits[2] = 1
    without, with_vectors = (
        fit_blend("textcat", logits, truth, np.ones_like(truth), has_vectors=has)[0]
        for has in (False, True)
    )
    assert 0 < without < with_vectors / 2


def test_no_other_threshold_has_a_better_f(rng):
    scores = rng.integers(1, 20, size=40) / 20
    right = rng.random(40) < scores * 0.9

    def merit(threshold):
        return metrics.f1_score(right, scores >= threshold)

    assert merit(best_threshold(scores, right)) == max(map(merit, set(scores)))


@pytest.mark.parametrize("exclusive", [True, False])
def test_label_scores_equal_scikit_learns(exclusive, rng):
    truth = np.eye(4)[rng.integers(4, size=80)]
    scores = softmax(
        rng.integers(3, size=(80, 4)) + truth * rng.random((80, 1)), axis=1
    )
    chosen = np.eye(4, dtype=bool)[scores.argmax(1)] if exclusive else scores > 0.3
    found = score_labels(truth, scores, chosen, "abcd", exclusive=exclusive)
    for mean in ("micro", "macro"):
        expected = metrics.precision_recall_fscore_support(truth, chosen, average=mean)
        assert [found[f"cats_{mean}_{x}"] for x in "prf"] == pytest.approx(expected[:3])
    assert found["cats_macro_auc"] == pytest.approx(
        metrics.roc_auc_score(truth, scores)
    )
    assert found["cats_accuracy"] == metrics.accuracy_score(truth, chosen)
    pair = (truth, scores) if exclusive else (truth.ravel(), scores.ravel())
    assert found["cats_likelihood"] == pytest.approx(np.exp(-metrics.log_loss(*pair)))


def test_calibration_error_and_a_label_that_never_occurs():
    scores = np.array([[0.95, 0.05, 0], [0.95, 0.05, 0], [0.35, 0.65, 0]])
    truth = np.eye(3)[[0, 1, 1]]
    found = score_labels(truth, scores, scores > 0.9, "abc", exclusive=True)
    assert found["cats_ece"] == pytest.approx((2 * 0.45 + 0.35) / 3)
    assert found["cats_f_per_type"]["c"] == {"p": None, "r": None, "f": None}
    assert found["cats_macro_f"] == pytest.approx(2 / 3)
    assert (found["cats_coverage"], found["cats_answered_p"]) == (2 / 3, 0.5)


def test_number_scores_equal_scikit_learns(rng):
    truth = rng.normal(size=(30, 1))
    guess = truth + rng.normal(size=(30, 1))
    found = score_numbers(np.vstack([truth, [np.nan]]), np.vstack([guess, [9]]))
    assert found["cats_r2"] == pytest.approx(metrics.r2_score(truth, guess))
    assert found["cats_mae"] == pytest.approx(metrics.mean_absolute_error(truth, guess))
    assert found["cats_pearson"] == pytest.approx(np.corrcoef(truth.T, guess.T)[0, 1])
    assert score_numbers(truth, np.zeros_like(truth))["cats_pearson"] == 0


def sure_scores(confidence):
    return np.column_stack([confidence, 1 - confidence]), np.eye(2)[
        [0] * len(confidence)
    ]


def test_a_model_that_is_always_right_still_refuses_its_least_sure_texts(rng):
    scores, truth = sure_scores(rng.uniform(0.5, 1, 2000))
    [threshold, _] = fit_thresholds("textcat", scores, truth, 0.95).thresholds
    assert (scores[:, 0] < threshold).mean() == pytest.approx(0.09, abs=0.005)
    assert fit_thresholds("textcat", scores, truth, None).thresholds == [0, 0]


def test_that_threshold_is_steady_and_never_above_the_precision(rng):
    scores, truth = sure_scores(1 - rng.exponential(0.1 / 2.8, 2000))
    assert fit_thresholds("textcat", scores, truth, 0.95)[0][0] == pytest.approx(
        0.9, 1e-4
    )
    scores, truth = sure_scores(np.full(50, 0.999))
    assert fit_thresholds("textcat", scores, truth, 0.95)[0][0] == 0.95


def test_texts_of_no_class_are_parted_from_the_others(rng):
    confidence = np.append(rng.uniform(0.45, 0.6, 50), rng.uniform(0, 0.2, 50))
    scores, truth = np.outer(confidence, [1, 0.6]), np.outer(confidence > 0.3, [1.0, 0])
    [threshold, _] = fit_thresholds(
        "textcat", scores, truth, None, has_none=True
    ).thresholds
    assert 0.2 < threshold < 0.45


def test_a_weak_model_does_not_reach_its_f_by_labelling_every_text(rng):
    truth = (rng.random((400, 2)) < 0.3).astype(float)
    scores = rng.uniform(0.1, 0.4, (400, 2)) + 0.02 * truth
    chosen = scores >= fit_thresholds("multilabel", scores, truth, None).thresholds
    assert chosen[~truth.any(axis=1)].any(axis=1).mean() <= 0.055
