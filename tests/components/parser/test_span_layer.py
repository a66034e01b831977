"""ChartParser.v2's loss and probabilities, against their equations."""

import numpy as np
import pytest
import torch
from thinc.api import Adam

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.components.parser.labels import MIN_BRACKET_PROBABILITY, UNKNOWN
from spacy_neuralcls.components.parser.span_layer import learn_spans, likely_spans
from spacy_neuralcls.nn.span_scorer import SpanScorer
from spacy_neuralcls.runtime.engine import available_kernels
from tests.runtime.random_models import using
from tests.support import treebank

LENGTHS = np.array([1, 45, 3])


@pytest.fixture
def layer():
    layer = treebank.parser(2).get_pipe("constituency_parser").model.get_ref("spans")
    torch.manual_seed(0)
    return layer.copy()


def probabilities(layer, x):
    outputs = SpanScorer.forward(torch_shim(layer).module, x, LENGTHS)
    none = outputs[:, :1].sigmoid()
    return torch.cat([none, (1 - none) * outputs[:, 1:].softmax(1)], 1)


@pytest.mark.parametrize("kernels", available_kernels())
def test_the_engine_skips_just_the_spans_that_cannot_gain(layer, kernels):
    x = torch.randn(LENGTHS.sum(), 32)
    expected = probabilities(layer, x).detach().numpy()
    with using(kernels):
        spans, actual = likely_spans(layer, x.numpy(), LENGTHS)
    is_likely = 1 - expected[:, 0] > MIN_BRACKET_PROBABILITY
    assert 0 < len(spans) < len(expected)
    assert spans.tolist() == np.flatnonzero(is_likely).tolist()
    np.testing.assert_allclose(actual, expected[spans], atol=1e-4)


def test_int8_edges_follow_the_weights_as_they_learn(layer):
    x = torch.randn(LENGTHS.sum(), 32)
    ids = np.ones(len(probabilities(layer, x)), np.int64)
    for _ in range(2):
        expected = probabilities(layer, x).detach().numpy()
        spans, actual = likely_spans(layer, x.numpy(), LENGTHS, int8=True)
        assert len(spans)
        np.testing.assert_allclose(actual, expected[spans], atol=0.1)
        learn_spans(layer, x.numpy(), LENGTHS, ids)
        layer.finish_update(Adam(0.05))


def test_the_loss_is_the_negative_log_probability_of_each_known_chain(layer):
    x = (0.3 * torch.randn(LENGTHS.sum(), 32)).requires_grad_()
    every = probabilities(layer, x)
    ids = np.random.default_rng(0).integers(UNKNOWN, every.shape[1], len(every))
    expected = -every[np.flatnonzero(ids >= 0), ids[ids >= 0]].log().sum()
    loss, d_x = learn_spans(layer, x.detach().numpy(), LENGTHS, ids)
    assert loss == pytest.approx(expected.item(), rel=1e-3)
    np.testing.assert_allclose(d_x, torch.autograd.grad(expected, x)[0], atol=0.01)
