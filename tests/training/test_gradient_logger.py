import io
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
from spacy.cli.train import train
from thinc.api import Adam

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.training.loggers.gradients import NAME, create_gradient_logger
from spacy_neuralcls.workflows.evaluate import evaluate
from tests.support import pipelines

CONFIG = Path(__file__).parents[2] / "configs" / "textcat_cnn.cfg"
LONG_TEXTS = ["my parcel is late again " * 12] * 10


def silent(*_):
    return lambda _: None, lambda: None


def step(nlp, data, name="textcat"):
    """One step as spaCy's loop takes it. Returns the record and the warnings."""
    stderr = io.StringIO()
    log, finish = create_gradient_logger(logger=silent, window=1)(nlp, None, stderr)
    nlp.update(data, sgd=False, annotates=["tree_builder"])
    assert "update" not in vars(nlp)
    log(None)
    finish()
    record = nlp.meta["neuralcls"]["gradients"]["components"][name]
    return record, stderr.getvalue()


def initialized(encoder, **encode):
    nlp = pipelines.pipeline(encoder, encode=encode)
    nlp.initialize(lambda: pipelines.examples(nlp))
    return nlp


def test_records_each_layers_norm_and_leaves_training_alone():
    nlp, unlogged = initialized("MLP", depth=2), initialized("MLP", depth=2)
    torch.manual_seed(0)
    record, warnings = step(nlp, pipelines.examples(nlp))
    norms = dict(zip(record["layers"], record["points"][0]["log10_norms"], strict=True))
    encode = torch_shim(nlp.get_pipe("textcat").model.get_ref("encode")).module
    for i, layer in enumerate(encode.layers):
        norm = (
            layer.weight.grad.square().sum() + layer.bias.grad.square().sum()
        ) ** 0.5
        assert norms[f"MLP.layers.{i}"] == pytest.approx(
            np.log10(norm.item()), abs=0.01
        )
    assert not warnings
    nlp.get_pipe("textcat").finish_update(Adam(0.03))
    torch.manual_seed(0)
    pipelines.update(unlogged, pipelines.examples(unlogged))
    expected = pipelines.scores(unlogged, ["my parcel"])
    np.testing.assert_array_equal(pipelines.scores(nlp, ["my parcel"]), expected)


def test_a_stock_model_is_recorded_until_the_logger_finishes():
    nlp = spacy.blank("xx")
    bow = {"@architectures": "spacy.TextCatBOW.v3", "length": 64, "ngram_size": 1}
    bow |= {"exclusive_classes": True, "no_output_layer": False}
    model = nlp.add_pipe("textcat", config={"model": bow}).model
    nlp.initialize(lambda: pipelines.examples(nlp))
    forward = model._func
    record, _ = step(nlp, pipelines.examples(nlp))
    (layer,) = (node for node in model.walk() if node.param_names)
    norm = np.linalg.norm(np.append(layer.get_grad("W"), layer.get_grad("b")))
    assert record["points"][0]["log10_norms"] == [
        pytest.approx(np.log10(norm), abs=0.01)
    ]
    assert model._func is forward


def test_a_pass_over_phrases_is_recorded():
    nlp, _ = pipelines.neural("TreeLSTM", phrases=True)
    nlp.initialize(lambda: pipelines.examples(nlp))
    record, _ = step(nlp, pipelines.examples(nlp), "neural_textcat")
    assert None not in record["points"][0]["log10_norms"]


@pytest.mark.parametrize(("activation", "warns"), [("sigmoid", True), ("relu", False)])
def test_a_deep_sigmoid_network_is_warned_of(activation, warns):
    nlp = initialized("MLP", depth=8, activation=activation)
    assert ("vanishes" in step(nlp, pipelines.examples(nlp))[1]) == warns


def test_a_simple_cell_forgets_and_an_identity_one_explodes():
    settings = {"cell": "simple", "bidirectional": False, "pooling": "last"}
    nlp = initialized("RNN", **settings)
    record, warnings = step(nlp, pipelines.labelled(nlp, LONG_TEXTS))
    assert "tokens from the end" in warnings
    assert len(record["by_distance"][0]["log10_norms"]) == 60

    nlp = initialized("RNN", activation="identity", **settings)
    encode = torch_shim(nlp.get_pipe("textcat").model.get_ref("encode")).module
    encode.forwards[0].state.weight.data = 1.5 * torch.eye(17)
    assert "explodes" in step(nlp, pipelines.labelled(nlp, LONG_TEXTS))[1]


def test_spacy_train_saves_the_norms_and_the_report_plots_them(tmp_path):
    corpus = str(pipelines.write_corpus(tmp_path / "a.spacy"))
    config = spacy.util.load_config(CONFIG)
    config["training"] |= {"max_steps": 10, "eval_frequency": 10}
    config["training"]["logger"] = {"@loggers": NAME, "window": 2}
    config["paths"] |= {"train": corpus, "dev": corpus}
    config.to_disk(tmp_path / "a.cfg", interpolate=False)
    train(tmp_path / "a.cfg", tmp_path)
    evaluate(tmp_path / "model-last", corpus, report_path=tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    for kind in ("step", "layer", "token"):
        assert f"Gradients of textcat, by {kind}" in page
