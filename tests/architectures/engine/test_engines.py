"""Prediction by the engine, against the network's pass in torch."""

import pickle

import numpy as np
import pytest
import spacy
import torch
from thinc.api import Adam

from spacy_neuralcls.architectures.bridge import prediction
from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.engine import cache as engines
from spacy_neuralcls.architectures.network import Network
from spacy_neuralcls.runtime.engine import available_kernels
from tests.runtime.random_models import WORDS, using
from tests.support import pipelines
from tests.support.pipelines import arch

TEXTS = ["my Parcel", "", "invoice", "the late new " * 9, "help my password", "a b"] * 2
ODD_TEXT = " ".join(word for word in WORDS if "\ud83d" not in word)
ENCODERS = {
    "mlp": ("MLP", {"width": 17}),
    "linear": ("MLP", {"depth": 0, "pooling": "max"}),
    "deep-mlp": ("MLP", {"width": 9, "depth": 3, "activation": "sigmoid"}),
    "cnn": ("CNN", {"width": 17, "filter_widths": [1, 2, 5]}),
    "deep-cnn": ("CNN", {"width": 70, "depth": 3, "pooling": "mean"}),
    "bilstm": ("BiLSTM", {"width": 17}),
    "deep-bilstm": ("BiLSTM", {"width": 70, "depth": 2, "pooling": "mean"}),
    "one-way": ("RNN", {"width": 8, "cell": "lstm", "bidirectional": False}),
}


def build(encoder, factory="textcat", *, version=1, **embed):
    name, settings = ENCODERS[encoder]
    layers = {
        "embed": arch("Embed", version, learned_width=8, rows=99, **embed),
        "encode": arch(name, **settings),
    }
    nlp = pipelines.blank(name)
    if factory == "tagger":
        model = pipelines.head(factory, arch("Tok2Vec", **layers))
    else:
        model = arch("Classifier", version, **layers)
    nlp.add_pipe(factory, config={"model": model})
    for i, word in enumerate(["parcel", "My", "det"]):
        nlp.vocab.set_vector(word, np.arange(4, dtype="f") - i)
    return pipelines.trained(nlp, 3)


def model_of(nlp):
    return nlp.pipeline[-1][1].model


def outputs(nlp, model=None):
    docs = [nlp.make_doc(text) for text in [*TEXTS, ODD_TEXT]]
    return np.vstack((model or model_of(nlp)).predict(docs))


def by_torch(nlp):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "missing_part", lambda *_: "everything")
        return outputs(nlp, model_of(nlp).copy())


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize(
    ("factory", "version", "embed", "tolerance"),
    [
        ("textcat", 1, {}, 1e-5),
        ("textcat_multilabel", 1, {"word_pairs": True, "width": 12}, 1e-5),
        ("tagger", 1, {"word_pairs": True}, 1e-4),
        ("tagger", 2, {}, 1e-4),
        ("textcat", 2, {}, 0.03),
        ("textcat", 2, {"word_pairs": True, "width": None}, 0.03),
    ],
)
def test_every_kernel_gives_torchs_outputs(encoder, factory, version, embed, tolerance):
    nlp = build(encoder, factory, version=version, **embed)
    expected = by_torch(nlp)
    network = model_of(nlp).get_ref("tok2vec") if factory == "tagger" else model_of(nlp)
    for kernels in available_kernels():
        network.attrs["engine"] = engines.EngineCache()
        with using(kernels):
            np.testing.assert_allclose(outputs(nlp), expected, atol=tolerance)
        engine = Network(network).engine(nlp.vocab)
        assert engine.kernels == kernels
        assert (engine.network.embedding.table.dtype == np.int8) == (tolerance > 1e-3)


@pytest.mark.parametrize("encoder", ["mlp", "cnn", "deep-bilstm"])
@pytest.mark.parametrize(("width", "is_shared"), [(32, True), (4, False)])
def test_the_ngram_model_and_the_network_share_vectors_if_that_is_smaller(
    encoder, width, is_shared
):
    nlp = build(encoder, "neural_textcat", version=2, width=width)
    engine = Network(model_of(nlp)).engine(nlp.vocab)
    tables = engine.network.embedding.vectors.table, engine.ngrams.vectors.vectors.table
    assert (tables[0] is tables[1]) == is_shared
    assert [table.shape[1] for table in tables] == [4, 4 if is_shared else 3]
    np.testing.assert_allclose(outputs(nlp), by_torch(nlp), atol=0.03)


@pytest.mark.parametrize("encoder", ["mlp", "deep-cnn", "deep-bilstm"])
@pytest.mark.parametrize("normalize", [False, True])
def test_int8_token_states_are_close_to_torchs(encoder, normalize):
    name, settings = ENCODERS[encoder]
    embed, encode = arch("Embed", 2, rows=99), arch(name, **settings)
    tok2vec = arch("Tok2Vec", 2, embed=embed, encode=encode, normalize=normalize)
    nlp = pipelines.blank(name)
    nlp.add_pipe("tagger", config={"model": pipelines.head("tagger", tok2vec)})
    pipelines.trained(nlp, 3)
    network = Network(model_of(nlp).get_ref("tok2vec"))
    assert network.engine(nlp.vocab).network.embedding.table.dtype == np.int8
    np.testing.assert_allclose(outputs(nlp), by_torch(nlp), atol=0.08)


@pytest.mark.parametrize(("version", "tolerance"), [(1, 1e-5), (2, 0.02)])
@pytest.mark.parametrize(
    ("pooling", "context"), [("max", 10), ("mean", 0), ("root", 0)]
)
def test_the_treelstm_gives_torchs_scores_for_texts_and_phrases(
    version, tolerance, pooling, context
):
    embed = arch("Embed", version, learned_width=8, rows=99, word_pairs=version == 1)
    settings = {"input_gate": version == 2, "context_width": context}
    encode = arch("TreeLSTM", version, width=17, pooling=pooling, **settings)
    model = arch("Classifier", version, embed=embed, encode=encode)
    nlp, pipe = pipelines.neural("TreeLSTM", model=model, phrases=True, ngrams=False)
    nlp.vocab.set_vector("parcel", np.arange(4, dtype="f"))
    pipelines.trained(nlp, 3)

    def both():
        pipe.model.attrs["engine"] = engines.EngineCache()
        docs = list(nlp.pipe([*TEXTS, ODD_TEXT]))
        return np.vstack(
            [pipe.predict(docs), pipe.predict([doc for doc in docs if doc])]
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "has_tree_engine", lambda *_: False)
        expected = both()
    for kernels in available_kernels():
        with using(kernels):
            np.testing.assert_allclose(both(), expected, atol=tolerance)
        assert pipe.classifier.engines(nlp.vocab).trees.leaves.kernels == kernels


def test_torch_gives_the_same_outputs_in_parts(encoder, monkeypatch):
    monkeypatch.setattr(engines, "has_tree_engine", lambda *_: False)
    monkeypatch.setattr(engines, "missing_part", lambda *_: "everything")
    nlp = pipelines.trained(pipelines.pipeline(encoder), 3)
    expected = pipelines.scores(nlp, TEXTS)
    monkeypatch.setattr(prediction, "CPU_PART_TOKENS", 2)
    np.testing.assert_allclose(pipelines.scores(nlp, TEXTS), expected, atol=1e-5)


def test_new_weights_or_vectors_replace_the_engine():
    nlp, optimizer = build("cnn"), Adam(0.1, use_averages=True)
    saved, first = nlp.to_bytes(), outputs(nlp)
    pipelines.update(nlp, pipelines.examples(nlp), 3, optimizer=optimizer)
    latest = outputs(nlp)
    np.testing.assert_allclose(latest, by_torch(nlp), atol=1e-5)
    with nlp.use_params(optimizer.averages):
        np.testing.assert_allclose(outputs(nlp), by_torch(nlp), atol=1e-5)
    np.testing.assert_array_equal(outputs(nlp), latest)
    nlp.vocab.set_vector("invoice", np.ones(4, dtype="f"))
    np.testing.assert_allclose(outputs(nlp), by_torch(nlp), atol=1e-5)
    nlp.vocab.reset_vectors(width=4)
    np.testing.assert_allclose(outputs(nlp.from_bytes(saved)), first, atol=1e-5)


def test_the_engine_is_kept_between_calls_and_never_saved():
    nlp = build("bilstm", version=2)
    saved, expected = nlp.to_bytes(), outputs(nlp)
    engine = Network(model_of(nlp)).engine(nlp.vocab)
    outputs(nlp)
    assert Network(model_of(nlp)).engine(nlp.vocab) is engine
    assert model_of(nlp).to_bytes() == model_of(nlp.from_bytes(saved)).to_bytes()
    np.testing.assert_array_equal(outputs(pickle.loads(pickle.dumps(nlp))), expected)


def test_a_language_without_rules_uses_the_docs_tokens():
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: spacy.tokens.Doc(nlp.vocab, text.split("|"))
    nlp.add_pipe("neural_textcat", config={"model": {"encode": {"width": 8}}})
    rows = [("a b|c", {"x": 1}), ("a|b c", {"y": 1})]
    pipelines.trained(nlp, 1, data=pipelines.annotated(nlp, rows))
    plain, wide, other = pipelines.scores(nlp, ["a.|c", "\uff41.| |c", "a|.|c"])
    assert plain.tolist() == wide.tolist() != other.tolist()


def test_mixed_precision_learns_and_keeps_full_weights(encoder):
    nlp = pipelines.trained(pipelines.pipeline(encoder, mixed_precision=True), 20)
    assert nlp.evaluate(pipelines.examples(nlp, seed=1))["cats_micro_f"] > 0.85
    module = torch_shim(nlp.get_pipe("textcat").model.get_ref("encode")).module
    assert {weights.dtype for weights in module.parameters()} <= {torch.float32}
