import numpy as np
import pytest

from spacy_neuralcls.architectures import excerpts
from spacy_neuralcls.architectures.bridge.shim import torch_shim
from tests.support import pipelines


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(excerpts, "MAX_TRAINING_TOKENS", 8)


def test_the_excerpts_of_a_long_text_open_alike_and_cover_it():
    words = [f"w{i}" for i in range(22)]
    doc = pipelines.blank("MLP")(" ".join(words))
    np.random.seed(0)
    drawn = [excerpts.training_excerpt(doc, []).text.split() for _ in range(60)]
    assert all(part[:4] == words[:4] and len(part) <= 8 for part in drawn)
    assert set().union(*drawn) == set(words)


@pytest.mark.parametrize("name", ["BiLSTM", "TreeLSTM"])
def test_training_reads_an_excerpt_of_a_long_text(name):
    nlp = pipelines.trained(pipelines.pipeline(name), 1)
    module = torch_shim(nlp.get_pipe("textcat").model.get_ref("encode")).module
    lengths = []
    module.register_forward_pre_hook(lambda _, inputs: lengths.extend(inputs[1]))
    pipelines.update(nlp, pipelines.labelled(nlp, ["late parcel", "my invoice " * 50]))
    assert lengths == [2, 8]
