"""Attention pooling, and its weights on the Doc."""

import functools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import Doc, DocBin

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.encoders.layer import encode_subtrees
from spacy_neuralcls.architectures.excerpts import excerpts
from spacy_neuralcls.nn.pooling import Pool
from spacy_neuralcls.trees import parse_trees, set_trees
from tests.nn import reference
from tests.support import pipelines
from tests.support.pipelines import (
    TREE_ENCODERS,
    arch,
    examples,
    network,
    pipeline,
    trained,
)

pytestmark = pytest.mark.filterwarnings("error")

ATTENTION = {"pooling": "attention"}
TEXTS = ["help my parcel again today", "", "invoice", "my new password " * 500, "a b"]


@functools.cache
def attending(encoder):
    """Shared between tests: do not change it."""
    nlp = pipeline(encoder, encode=ATTENTION)
    return trained(nlp, 20, data=examples(nlp, 48))


@pytest.fixture(scope="module")
def two():
    """A stock classifier and one of ours, which also labels sentences."""
    nlp = pipeline("MLP", encode=ATTENTION)
    model = network("Classifier", "CNN", encode=ATTENTION)
    nlp.add_pipe("neural_textcat", "topic", config={"model": model, "spans": "sents"})
    nlp.add_pipe("sentencizer", first=True)
    return trained(nlp, 5)


def test_every_encoder_weighs_each_token(encoder):
    nlp = attending(encoder)
    assert nlp.evaluate(examples(nlp, seed=1))["cats_macro_f"] > 0.85
    for doc in nlp.pipe(TEXTS):
        weights = doc._.attention["textcat"]
        assert len(weights) == len(doc)
        assert sum(weights) == pytest.approx(min(len(doc), 1), abs=1e-5)
        alone = nlp(doc.text)._.attention["textcat"]
        np.testing.assert_allclose(weights, alone, atol=1e-5)


def test_the_weights_are_those_that_pooled_the_text():
    nlp = attending("MLP")
    doc, model = nlp(TEXTS[0]), nlp.get_pipe("textcat").model
    (x,) = model.get_ref("embed").predict([doc])
    pool = torch_shim(model.get_ref("encode")).module.pool
    expected = [w.item() for w in reference.attention(pool, list(torch.tensor(x)))]
    assert doc._.attention == {"textcat": pytest.approx(expected, abs=1e-6)}
    assert np.argmax(expected) == 2


def test_a_nodes_weight_is_shared_evenly_among_its_tokens():
    nlp = trained(pipeline("Recursive", encode=ATTENTION), 1)
    doc = Doc(nlp.vocab, ["my", "late", "parcel"])
    set_trees(doc, parse_trees("(A my (B late parcel))"))
    pipe = nlp.get_pipe("textcat")
    module = torch_shim(pipe.model.get_ref("encode")).module
    with torch.no_grad():
        x = torch.tensor(pipe.model.get_ref("embed").predict([doc])[0])
        leaves = module.leaf(x)
        (b,) = module.up(leaves[None, 1:])
        (a,) = module.up(torch.stack([leaves[0], b])[None])
        *own, of_b, of_a = map(float, reference.attention(module.pool, [*leaves, b, a]))
    expected = np.add(own, of_a / 3) + np.array([0, of_b / 2, of_b / 2])
    np.testing.assert_allclose(pipe(doc)._.attention["textcat"], expected, atol=1e-6)


@pytest.mark.parametrize("name", TREE_ENCODERS)
@pytest.mark.parametrize("features", [False, True])
def test_a_subtree_is_pooled_as_it_is_alone(name, features):
    nlp = pipelines.blank(name)
    config = network("Classifier", name, encode=ATTENTION)
    if features:
        config["encode"] = arch("Features", beside=config["encode"])
    model = nlp.add_pipe("textcat", config={"model": config}).model
    embed, encode = model.get_ref("embed"), model.get_ref("encode")
    docs = list(trained(nlp, 2).pipe(["help my late parcel", "new invoice"]))
    phrases = [[(0, 4), (2, 4), (1, 2)], [(0, 2)]]
    parts = [
        part
        for doc, bounds in zip(docs, phrases, strict=True)
        for part in excerpts(doc, [np.arange(*b) for b in bounds], ["constituents"])
    ]
    actual, _ = encode_subtrees(encode, docs, embed.predict(docs), phrases, False)
    expected = encode.predict((parts, embed.predict(parts)))
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_large_scores_and_long_texts_stay_normalised():
    torch.manual_seed(0)
    pool = Pool(width=2, mode="attention")
    torch.nn.init.constant_(pool.query.weight, 1e4)
    lengths = np.array([3, 100_000])
    rows = torch.cat([torch.randn(3, 2), torch.ones(100_000, 2)])
    short, long = pool.weights(rows, lengths, None).split(lengths.tolist())
    assert short.max().item() == pytest.approx(1)
    torch.testing.assert_close(long, torch.full_like(long, 1e-5), atol=0, rtol=1e-6)


def test_two_classifiers_keep_their_own_weights(two):
    text = "My parcel is late. Help!"
    both = two(text)._.attention
    assert both["textcat"] != both["topic"]
    for name, other in (("textcat", "topic"), ("topic", "textcat")):
        assert two(text, disable=[other])._.attention == {name: both[name]}


def test_a_configured_name_needs_no_component():
    nlp = trained(pipeline("MLP", encode=ATTENTION, attention_name="mine"), 1)
    doc = nlp.make_doc("parcel")
    nlp.get_pipe("textcat").model.predict([doc])
    assert doc._.attention == nlp("parcel")._.attention == {"mine": [1.0]}


def test_a_sourced_classifier_writes_under_its_new_name(two):
    nlp = spacy.blank("xx")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("topic", "subject", source=pickle.loads(pickle.dumps(two)))
    assert nlp("parcel")._.attention == {"subject": [1.0]}


def test_explaining_and_training_leave_the_weights_alone(two):
    doc = two("My parcel is late. Help!")
    before, pipe = doc._.attention, two.get_pipe("topic")
    assert len(before["topic"]) == len(doc)
    for text in (doc, *doc.sents):
        pipe.explain(text)
    pipe.model.begin_update([doc])
    assert doc._.attention == before


def test_threads_workers_and_files_give_the_same_weights(two, tmp_path):
    texts = [example.text for example in examples(two, 24)]
    serial = [two(text)._.attention for text in texts]
    with ThreadPoolExecutor(8) as pool:
        docs = list(pool.map(two, texts))
    stored = DocBin(docs=docs, store_user_data=True).to_bytes()
    two.to_disk(tmp_path)
    for others in (
        docs,
        two.pipe(texts, n_process=2, batch_size=1),
        DocBin().from_bytes(stored).get_docs(two.vocab),
        map(spacy.load(tmp_path), texts),
    ):
        assert [doc._.attention for doc in others] == serial


def test_an_unpickled_pipeline_adds_the_extension():
    pickled = pickle.dumps(attending("MLP"))
    Doc.remove_extension("attention")
    assert pickle.loads(pickled)("parcel")._.attention == {"textcat": [1.0]}


def test_merged_tokens_have_the_sum_of_their_weights():
    doc = attending("MLP")("my late parcel today")
    a, b, c, d = doc._.attention["textcat"]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
    assert doc._.attention["textcat"] == pytest.approx([a, b + c, d])


def test_other_pooling_and_taggers_write_nothing():
    for nlp in (pipeline("MLP"), pipeline("CNN", "tagger", encode=ATTENTION)):
        assert trained(nlp, 1)("late parcel").user_data == {}
