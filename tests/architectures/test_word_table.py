"""Prediction by word, against the network's ordinary pass."""

import numpy as np
import pytest
import torch
from thinc.api import Adam

from spacy_neuralcls.architectures import prediction, word_table
from spacy_neuralcls.architectures.bridge import torch_shim
from spacy_neuralcls.nn.embed import Embed
from tests import pipelines

TEXTS = ["my Parcel", "", "invoice", "the late new " * 9, "help my password", "a b"] * 2


def build(encoder, factory="textcat", **embed):
    block = pipelines.arch("Embed", learned_width=8, rows=99, **embed)
    nlp = pipelines.pipeline(encoder, factory, embed=block)
    nlp.vocab.set_vector("parcel", np.arange(4, dtype="f"))
    return pipelines.trained(nlp, 3)


def outputs(nlp):
    return np.vstack(nlp.pipeline[-1][1].model.predict([*nlp.pipe(TEXTS)]))


def ordinary(nlp):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prediction, "find_word_table", lambda *_: None)
        return outputs(nlp)


def table_of(nlp):
    encode = nlp.get_pipe("textcat").model.get_ref("encode")
    return word_table._tables.get(torch_shim(encode).module)


@pytest.mark.parametrize(
    ("factory", "embed"),
    [("textcat", {}), ("tagger", {"word_pairs": True, "width": 12})],
)
def test_the_table_changes_no_output(encoder, factory, embed, monkeypatch):
    nlp = build(encoder, factory, **embed)
    expected = ordinary(nlp)
    np.testing.assert_allclose(outputs(nlp), expected, atol=1e-5)
    monkeypatch.setattr(prediction, "CPU_PART_TOKENS", 2)
    np.testing.assert_allclose(outputs(nlp), expected, atol=1e-5)


def test_a_known_word_is_not_embedded_again(monkeypatch):
    nlp = build("CNN")
    expected = outputs(nlp)
    monkeypatch.delattr(Embed, "forward")
    np.testing.assert_array_equal(outputs(nlp), expected)


def test_a_full_table_starts_again(monkeypatch):
    monkeypatch.setattr(word_table, "MAX_WORDS", 5)
    nlp = build("CNN")
    for i in range(9):
        nlp(f"my a{i} b{i}")
        assert len(table_of(nlp)._rows) <= 5
    np.testing.assert_allclose(outputs(nlp), ordinary(nlp), atol=1e-5)


def test_new_weights_or_vectors_drop_the_table():
    nlp, optimizer = build("CNN"), Adam(0.1, use_averages=True)
    saved, first = nlp.to_bytes(), outputs(nlp)
    pipelines.update(nlp, pipelines.examples(nlp), 3, optimizer=optimizer)
    assert table_of(nlp) is None
    latest = outputs(nlp)
    with nlp.use_params(optimizer.averages):
        np.testing.assert_allclose(outputs(nlp), ordinary(nlp), atol=1e-5)
    np.testing.assert_array_equal(outputs(nlp), latest)
    nlp.vocab.set_vector("invoice", np.ones(4, dtype="f"))
    np.testing.assert_allclose(outputs(nlp), ordinary(nlp), atol=1e-5)
    nlp.vocab.reset_vectors(width=4)
    np.testing.assert_allclose(outputs(nlp.from_bytes(saved)), first, atol=1e-5)


def test_mixed_precision_learns_and_keeps_full_weights(encoder):
    nlp = pipelines.trained(pipelines.pipeline(encoder, mixed_precision=True))
    assert nlp.evaluate(pipelines.examples(nlp, seed=1))["cats_micro_f"] > 0.85
    module = torch_shim(nlp.get_pipe("textcat").model.get_ref("encode")).module
    assert {weights.dtype for weights in module.parameters()} <= {torch.float32}
