"""Default networks under spaCy's default optimizer, with only the model swapped."""

import numpy as np
import pytest
import spacy
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_neuralcls.architectures.embed.own_vectors import vector_holders
from tests.support import pipelines
from tests.support.pipelines import arch

HEADLINE = ["MLP", "CNN", "BiLSTM", "TreeLSTM"]
MOODS = {"what a fine day": "glad", "the bus is late again": "sad"}
TAGGED = {"we like red buses": "NVJN", "take slow trains": "VJN"}


def build(encoder, factory, data):
    fix_random_seed(0)
    nlp = pipelines.blank(encoder)
    layers = {"embed": arch("Embed", rows=2000), "encode": arch(encoder)}
    model = arch("Classifier", **layers)
    if factory == "tagger":
        model = pipelines.head(factory, arch("Tok2Vec", **layers))
    nlp.add_pipe(factory, config={"model": model})
    examples = [Example.from_dict(nlp.make_doc(text), gold) for text, gold in data]
    return nlp, examples, nlp.initialize(lambda: examples)


def fit(nlp, examples, optimizer, steps=50):
    return pipelines.update(nlp, examples, steps, optimizer=optimizer)


def moods():
    for text, mood in MOODS.items():
        yield text, {"cats": {name: float(name == mood) for name in MOODS.values()}}


@pytest.mark.parametrize("factory", ["textcat", "textcat_multilabel"])
@pytest.mark.parametrize("encoder", HEADLINE)
def test_a_classifier_overfits_and_then_takes_a_new_label(encoder, factory):
    nlp, examples, optimizer = build(encoder, factory, moods())
    assert fit(nlp, examples, optimizer)[factory] < 0.01
    before = pipelines.scores(nlp, MOODS)
    assert before.diagonal().min() > 0.9

    nlp.get_pipe(factory).add_label("cross")
    nlp.from_bytes(nlp.to_bytes())
    after = pipelines.scores(nlp, MOODS)
    np.testing.assert_allclose(after, np.c_[before, [0, 0]], atol=1e-6)

    cats = {"glad": 0, "sad": 0, "cross": 1}
    examples.append(Example.from_dict(nlp.make_doc("how dare you"), {"cats": cats}))
    fit(nlp, examples, optimizer, 30)
    assert nlp("how dare you").cats["cross"] > 0.5


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("encoder", HEADLINE)
def test_a_tagger_overfits_even_incomplete_data(encoder, has_gaps):
    data = [(text, {"tags": list(tags)}) for text, tags in TAGGED.items()]
    if has_gaps:
        data[0][1]["tags"][0] = data[1][1]["tags"][0] = ""
    nlp, examples, optimizer = build(encoder, "tagger", data)
    assert fit(nlp, examples, optimizer)["tagger"] < 1e-5
    assert [token.tag_ for token in nlp("we like slow trains")[1:]] == list("VJN")


def over_stock_embed(encoder):
    embed = {"@architectures": "spacy.MultiHashEmbed.v2", "width": 16}
    embed |= {"attrs": ["LOWER"], "rows": [500], "include_static_vectors": False}
    encode = arch(encoder, width=24)
    tok2vec = {"@architectures": "spacy.Tok2Vec.v2", "embed": embed, "encode": encode}
    return tok2vec


@pytest.mark.parametrize(
    ("factory", "score"), [("tagger", "tag_acc"), ("ner", "ents_f")]
)
@pytest.mark.parametrize("encoder", ["MLP", "CNN", "BiLSTM"])
def test_an_encoder_goes_into_spacys_own_tok2vec(encoder, factory, score, tmp_path):
    nlp = pipelines.blank(encoder)
    model = pipelines.head(factory, over_stock_embed(encoder))
    nlp.add_pipe(factory, config={"model": model})
    pipelines.trained(nlp).to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.evaluate(pipelines.examples(loaded, seed=1))[score] > 0.9
    assert [len(doc) for doc in loaded.pipe(["", "late"])] == [0, 1]


STOCK_ENCODER = {
    "@architectures": "spacy.MaxoutWindowEncoder.v2",
    "width": 64,
    "depth": 1,
    "window_size": 1,
    "maxout_pieces": 2,
}
OVER_BASE = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": arch("Embed", 3),
    "encode": STOCK_ENCODER,
}


@pytest.mark.parametrize(
    ("factory", "model", "score"),
    [
        ("tagger", pipelines.head("tagger", arch("Embed", 3)), "tag_acc"),
        ("ner", pipelines.head("ner", OVER_BASE), "ents_f"),
        ("textcat", {"tok2vec": OVER_BASE}, "cats_micro_f"),
    ],
)
def test_the_base_goes_under_spacys_own_layers(factory, model, score, tmp_path):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config={"model": model})
    pipelines.trained(nlp).to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert any(vector_holders(loaded))
    assert loaded.evaluate(pipelines.examples(loaded, seed=1))[score] > 0.9
    assert [len(doc) for doc in loaded.pipe(["", "late"])] == [0, 1]


def test_a_tree_encoder_names_the_tok2vec_that_it_needs():
    nlp = pipelines.blank("TreeLSTM")
    model = pipelines.head("tagger", over_stock_embed("TreeLSTM"))
    nlp.add_pipe("tagger", config={"model": model})
    with pytest.raises(ValueError, match=r"Use spacy_neuralcls\.Tok2Vec"):
        pipelines.trained(nlp)
