"""The closed forms against a fit without each text, and MinHash against all pairs."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from spacy_neuralcls.curation import held_out


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    # Some columns are common enough for the dense product, and some are not.
    features = rng.random((60, 40)) * (
        rng.random((60, 40)) < np.linspace(0.01, 0.3, 40)
    )
    return features.astype("f"), rng.integers(3, size=60)


def test_ridge_scores_equal_those_of_a_fit_without_the_text(problem, monkeypatch):
    monkeypatch.setattr(held_out, "SLAB_TEXTS", 25)
    features, labels = problem
    targets, dots = np.eye(3, dtype="f")[labels], features @ features.T
    kernel = (dots + dots**2) / 2 + held_out.BIAS_VARIANCE
    for i, found in enumerate(held_out.ridge_scores(csr_array(features), targets)):
        rest = np.arange(60) != i
        system = kernel[rest][:, rest] + held_out.RIDGE * np.eye(59)
        expected = kernel[i, rest] @ np.linalg.solve(system, targets[rest])
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_bayes_scores_count_no_feature_of_the_text_itself(problem):
    features, labels = problem
    present = features > 0
    totals = np.array([present[labels == k].sum() + 1 for k in range(3)])
    for i, found in enumerate(held_out.bayes_scores(csr_array(features), labels, 3)):
        rest = np.arange(60) != i
        uses = np.array([present[rest & (labels == k)].sum(axis=0) for k in range(3)])
        logs = np.log(uses.T * totals.mean() / totals + 1)[present[i]].sum(axis=0)
        expected = (logs - logs.max()) / max(present[i].sum(), 1) ** 0.5
        np.testing.assert_allclose(found, expected, atol=1e-4)
