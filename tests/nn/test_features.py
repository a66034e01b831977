import numpy as np
import pytest
import torch

from spacy_neuralcls.nn.features import Features, Standardize
from tests.nn import reference


@pytest.mark.parametrize("depth", [0, 2])
def test_follows_its_equation_with_the_statistics_of_every_batch(depth):
    rng = np.random.default_rng(0)
    values = rng.normal([0, 1e9, -3], [1, 10, 1e-6], size=(40, 3))
    module = Features(
        input_width=2, counts={"a": 1, "b": 2}, width=5, depth=depth, activation="tanh"
    ).double()
    for batch in np.split(values, [1, 1, 8, 30]):
        module(torch.zeros(len(batch), 2).double(), batch, np.arange(len(batch)))

    x = torch.randn(4, 2, dtype=torch.float64)
    actual = module.eval()(x, values[:3], np.array([0, 1, 3]))

    scores = (values[:3] - values.mean(0)) / values.std(0)
    expected = torch.cat([x, torch.tensor(np.insert(scores, 2, 0, axis=0))], 1)
    for layer in module.layers:
        expected = torch.stack([reference.affine(layer, h).tanh() for h in expected])
    assert actual.shape[1] == module.output_width
    torch.testing.assert_close(actual, expected, atol=1e-6, rtol=0)


def test_a_constant_gives_zero_and_an_outlier_is_clipped():
    module = Standardize(width=2)
    for _ in range(3):
        module(torch.tensor([[0.1, 1], [0.1, 2], [0.1, 3]], dtype=torch.float64))
    scores = module.eval()(torch.tensor([[7.0, 1e12], [0.1, -1e12]]).double())
    assert scores.tolist() == [[0, 5], [0, -5]]
