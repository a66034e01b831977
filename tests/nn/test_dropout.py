import pytest
import torch

from spacy_neuralcls.nn.dropout import Dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_drops_each_position_at_the_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout = Dropout()
    dropout.rate = rate
    y = dropout(torch.ones(20001, 8))
    assert y.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    # Four neighbours share one random draw, so check each column.
    assert (y == 0).float().mean(0).tolist() == pytest.approx([rate] * 8, abs=0.015)
    both = ((y[:, 0] == 0) & (y[:, 1] == 0)).float().mean()
    assert both == pytest.approx(rate**2, abs=0.015)


def test_does_nothing_in_evaluation():
    dropout = Dropout().eval()
    dropout.rate = 0.5
    assert dropout(torch.ones(100)).eq(1).all()
