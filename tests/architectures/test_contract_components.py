"""Every encoder in every stock component."""

from itertools import pairwise

import numpy as np
import pytest
import spacy
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Adam

from tests.support import pipelines
from tests.support.pipelines import (
    ENCODERS,
    arch,
    examples,
    pipeline,
    scores,
    trained,
    update,
)

pytestmark = pytest.mark.filterwarnings("error")

METRICS = {
    "textcat": "cats_macro_f",
    "textcat_multilabel": "cats_macro_f",
    "tagger": "tag_acc",
    "ner": "ents_f",
}


def listener(encoder):
    return {
        "@architectures": "spacy.Tok2VecListener.v1",
        "width": ENCODERS[encoder]["width"],
    }


def learn(nlp, data, metrics, limit):
    """Train on `data` until it is learned, or for `limit` steps."""
    optimizer = Adam(0.03)
    for start, stop in pairwise([0, *range(15, limit, 10), limit]):
        update(nlp, data, stop - start, optimizer=optimizer, drop=0.1)
        results = nlp.evaluate(data)
        if all(results[metric] == 1 for metric in metrics):
            break


@pytest.mark.parametrize("factory", METRICS)
def test_learns_saves_and_loads(encoder, factory, tmp_path):
    nlp = pipeline(encoder, factory)
    multi_label = factory == "textcat_multilabel"
    data = examples(nlp, 48, multi_label=multi_label)
    nlp.initialize(lambda: data)
    learn(nlp, data, [METRICS[factory]], 25 if factory in ("textcat", "tagger") else 50)
    nlp.to_disk(tmp_path)
    results = [
        each.evaluate(examples(each, seed=1, multi_label=multi_label))[METRICS[factory]]
        for each in (nlp, spacy.load(tmp_path))
    ]
    assert results[0] == results[1] > 0.85


def test_a_shared_tok2vec_learns_from_its_listeners(encoder, tmp_path):
    nlp = pipelines.blank(encoder)
    nlp.add_pipe("tok2vec", config={"model": pipelines.network("Tok2Vec", encoder)})
    for factory in ("tagger", "ner"):
        model = pipelines.head(factory, listener(encoder))
        nlp.add_pipe(factory, config={"model": model})
    model = pipelines.network("Classifier", encoder, embed=listener(encoder))
    nlp.add_pipe("textcat", config={"model": model})
    data = examples(nlp, 48)
    nlp.initialize(lambda: data)
    before = nlp("late parcel").tensor
    learn(nlp, data, METRICS.values(), 40)

    assert before.shape == (2, ENCODERS[encoder]["width"])
    assert not np.allclose(before, nlp("late parcel").tensor)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    results = loaded.evaluate(examples(loaded, seed=1))
    assert min(results[metric] for metric in METRICS.values()) > 0.85
    assert [len(doc) for doc in loaded.pipe(["", "late parcel", ""])] == [0, 2, 0]


def test_embeds_with_a_stock_tok2vec_layer(encoder):
    stock = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 16,
        "depth": 1,
        "embed_size": 100,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": True,
        "pretrained_vectors": None,
    }
    nlp = pipeline(encoder, embed=stock)
    trained(nlp, 20, data=examples(nlp, 48))
    assert nlp.evaluate(examples(nlp, seed=1))["cats_macro_f"] > 0.85


def test_the_encoder_alone_is_a_whole_model(encoder):
    nlp = pipelines.blank(encoder)
    layers = {"encode": arch(encoder)}
    if encoder == "CharCNN":
        layers = {"embed": arch(encoder), "encode": arch("MLP")}
    nlp.add_pipe("textcat", config={"model": arch("Classifier", **layers)})
    data = examples(nlp)
    optimizer = nlp.initialize(lambda: data)
    first = update(nlp, data, optimizer=optimizer)["textcat"]
    assert update(nlp, data, 5, optimizer=optimizer)["textcat"] < first


@pytest.mark.parametrize("factory", ["textcat", "tagger"])
def test_initializes_from_labels_alone(encoder, factory):
    nlp = pipeline(encoder, factory)
    for label in ("a", "b"):
        nlp.get_pipe(factory).add_label(label)
    nlp.initialize()
    doc = nlp("late parcel")
    assert set(doc.cats) == {"a", "b"} or doc[0].tag_ in ("a", "b")


@pytest.mark.parametrize(
    ("factory", "exclusive"), [("textcat", False), ("textcat_multilabel", True)]
)
def test_refuses_an_output_that_contradicts_the_component(factory, exclusive):
    nlp = pipelines.blank("MLP")
    settings = {"exclusive_classes": exclusive}
    models = [pipelines.network("Classifier", name, **settings) for name in ENCODERS]
    for model in (*models, arch("Perceptron", **settings)):
        pipe = nlp.add_pipe(factory, config={"model": model})
        with pytest.raises(ValueError, match="exclusive_classes"):
            pipe.initialize(lambda: examples(nlp))
        nlp.remove_pipe(factory)


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("name", ["Classifier", "Perceptron"])
def test_the_config_chooses_the_output_with_no_component(name, exclusive):
    config = arch(name, exclusive_classes=exclusive)
    model = spacy.registry.resolve({"model": config})["model"]
    docs = pipelines.gold_docs(Vocab(), 2)
    model.initialize(X=docs, Y=np.eye(2, 5, dtype="f"))
    assert np.allclose(model.predict(docs).sum(axis=1), 1) == exclusive


def test_a_new_label_keeps_old_weights_and_is_learnable(classifier, tmp_path):
    texts = ["late parcel", "my invoice", "new password"]
    classifier.to_disk(tmp_path / "old")
    nlp = spacy.load(tmp_path / "old")
    nlp.get_pipe("textcat").add_label("returns")
    old = scores(nlp, texts)[:, :3]
    expected = scores(classifier, texts)
    np.testing.assert_allclose(old / old.sum(1, keepdims=True), expected, atol=1e-5)

    data = examples(nlp, cues=pipelines.CUES | {"refund": "returns"})
    update(nlp, data, 25)
    nlp.to_disk(tmp_path / "new")
    relearned = scores(spacy.load(tmp_path / "new"), [each.text for each in data])
    assert relearned.argmax(1).tolist() == [0, 1, 2, 3] * 6


def test_two_thousand_labels(encoder):
    nlp = pipeline(encoder)
    data = [
        Example.from_dict(nlp.make_doc(f"item {i}"), {"cats": {f"label{i}": 1.0}})
        for i in range(2000)
    ]
    nlp.initialize(lambda: data)
    update(nlp, data[:8], 40)
    result = scores(nlp, ["item 3"])
    assert result.shape == (1, 2000)
    assert result.argmax() == 3
