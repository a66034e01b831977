import numpy as np
import pytest
import torch

from spacy_neuralcls.nn.char_cnn import CharCNN
from tests.nn import reference


@pytest.mark.parametrize("input_width", [0, 3])
def test_follows_its_equation(input_width):
    torch.manual_seed(0)
    module = CharCNN(
        input_width=input_width, width=7, char_width=4, rows=9, filter_widths=[1, 2, 5]
    ).double()
    spellings = [[3], [1, 8, 8, 0, 2, 5, 4], [7, 1]]
    words = np.array([2, 0, 1, 2, 2])
    x = torch.randn(len(words), input_width, dtype=torch.float64, requires_grad=True)

    actual = module(x, np.concatenate(spellings), np.array([1, 7, 2]), words)
    spelt = torch.stack([reference.char_cnn(module, spellings[w]) for w in words])
    expected = torch.cat([x, spelt], 1)

    assert actual.shape[1] == module.output_width
    torch.testing.assert_close(actual, expected)
    direction, inputs = torch.randn_like(actual), [x, *module.parameters()]
    torch.testing.assert_close(
        *(torch.autograd.grad(y, inputs, direction) for y in (actual, expected))
    )
