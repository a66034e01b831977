"""The last layer's start, against scikit-learn's ridge regression."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from spacy_neuralcls.components.textcat.output_fitting import LEAD, PENALTY, ridge_start

RNG = np.random.default_rng(0)
TRUTH = np.eye(3)[RNG.integers(3, size=50)]
VECTORS = RNG.normal(1, 1, (50, 6)) + TRUTH @ RNG.normal(size=(3, 6))


def test_it_is_a_weighted_ridge_regression_with_a_fixed_lead():
    weights = RNG.uniform(0, 2, 50)
    matrix, bias = ridge_start(VECTORS, TRUTH, weights)
    variance = np.cov(VECTORS.T, aweights=weights, ddof=0).diagonal().mean()
    ridge = Ridge(PENALTY * variance * weights.sum()).fit(VECTORS, TRUTH, weights)
    ratios = matrix / ridge.coef_.T
    np.testing.assert_allclose(ratios, ratios.mean(), rtol=1e-3)
    logits = VECTORS @ matrix + bias
    leads = logits[TRUTH == 1] - logits[TRUTH == 0].reshape(50, 2).mean(axis=1)
    assert np.average(leads, weights=weights) == pytest.approx(LEAD * np.log(6))


@pytest.mark.parametrize(("vectors", "weight"), [(VECTORS, 0), (np.ones((50, 6)), 1)])
def test_rows_that_say_nothing_give_no_weights(vectors, weight):
    for array in ridge_start(vectors, TRUTH, np.full(50, weight)):
        np.testing.assert_allclose(array, 0, atol=1e-6)
