"""Every encoder on a GPU, against the same weights on the CPU."""

import numpy as np
import pytest
import spacy
import torch
from thinc.api import Adam, require_cpu, require_gpu
from thinc.compat import has_cupy_gpu

from tests.support.pipelines import examples, pipeline, scores, trained

pytestmark = pytest.mark.skipif(
    not (has_cupy_gpu and torch.cuda.is_available()), reason="needs CUDA and CuPy"
)

TEXTS = ["late parcel", "", "my invoice again", "help " * 70_000]


@pytest.fixture(autouse=True)
def gpu():
    require_gpu()
    yield
    require_cpu()


def outputs(nlp, factory):
    if "textcat" in factory:
        return scores(nlp, TEXTS)
    model = nlp.get_pipe(factory).model.get_ref("tok2vec")
    states = model.predict(list(nlp.pipe(TEXTS[:3])))
    return model.ops.to_numpy(states if factory == "ner" else model.ops.flatten(states))


@pytest.mark.parametrize(
    ("factory", "metric"),
    [
        ("textcat", "cats_macro_f"),
        ("textcat_multilabel", "cats_macro_f"),
        ("neural_textcat", "cats_macro_f"),
        ("tagger", "tag_acc"),
        ("ner", "ents_f"),
    ],
)
def test_learns_on_a_gpu_and_loads_on_either(encoder, factory, metric, tmp_path):
    nlp = pipeline(encoder, factory)
    nlp.vocab.set_vector("parcel", np.arange(4, dtype="float32"))
    data = examples(nlp, 96, multi_label=factory == "textcat_multilabel")
    optimizer = Adam(0.02, use_averages=True)
    trained(nlp, 80, data=data, optimizer=optimizer, drop=0.1)
    assert torch.cuda.memory_allocated() > 0
    with nlp.use_params(optimizer.averages):
        assert nlp.evaluate(examples(nlp, seed=1))[metric] > 0.85
        expected = outputs(nlp, factory)
        nlp.to_disk(tmp_path)

    for require in (require_gpu, require_cpu):
        require()
        # cuDNN's LSTM multiplies in TF32, which has ten bits of precision.
        actual = outputs(spacy.load(tmp_path), factory)
        np.testing.assert_allclose(actual, expected, atol=1e-2)
