import numpy as np
import pytest
import spacy
import torch
from spacy.training import Example

from spacy_neuralcls.components.textcat.phrases import find_phrases, phrase_docs
from spacy_neuralcls.data.corpus import gold_input
from spacy_neuralcls.nn.recursive import Recursive
from spacy_neuralcls.trees import draw, set_parse
from spacy_neuralcls.trees.binarize import node_depths
from spacy_neuralcls.trees.shapes import left
from tests.support import pipelines, treebank
from tests.support.treebank import KEY

TEXT = "the bus is not good"
TREE = "(X (X the bus) (X is (X not good)))"


def pipeline(encoder, *, encode=None, **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("tree_builder", config={"overwrite": False})
    model = pipelines.network("Classifier", encoder, encode=encode)
    settings = {"model": model, "phrases": True, "ngrams": False} | settings
    return pipelines.neural(nlp=nlp, **settings)


def examples(nlp, *, gold_trees=True, regression=False):
    docs = treebank.gold_docs(nlp.vocab, treebank.sentiment_brackets(24))
    for doc in docs:
        root = doc.spans[KEY][0].label_
        doc.cats = {"grade": float(root)} if regression else {root: 1.0}
    return [Example(gold_input(doc, KEY, shapes=gold_trees), doc) for doc in docs]


def labelled(nlp, text=TEXT, tree=TREE):
    doc = nlp.make_doc(text)
    set_parse(doc, tree)
    return nlp(doc)


@pytest.mark.parametrize(
    ("encoder", "gold_trees"),
    [("TreeLSTM", True), ("Recursive", True), ("TreeLSTM", False), ("BiLSTM", False)],
)
def test_each_phrase_learns_its_own_label(encoder, gold_trees):
    torch.manual_seed(0)
    nlp, pipe = pipeline(encoder)
    pipelines.trained(nlp, 40, data=examples(nlp, gold_trees=gold_trees))
    doc = labelled(nlp)
    spans = [doc[4:], doc[3:], doc[3:4], doc[:2]]
    assert [pipe.decide(span).labels for span in spans] == [
        ("2",),
        ("0",),
        ("1",),
        ("1",),
    ]
    assert all(span._.cats for span in doc[:]._.constituents)
    assert doc[:]._.cats == pytest.approx(doc.cats, abs=1e-5)
    assert 'fill="#6eaae6"' in draw(doc)


@pytest.mark.parametrize("pooling", ["max", "mean", "root"])
def test_one_pass_gives_what_each_phrase_gives_alone(pooling):
    nlp, _ = pipeline("TreeLSTM", encode={"pooling": pooling})
    pipelines.trained(nlp, 2, data=examples(nlp))
    tree = "(X (X the bus is) (X not)) (X good good)"
    first = labelled(nlp, "the bus\nis not  good good\n", tree)
    for docs in ([first, nlp.make_doc("dull")], [first, nlp.make_doc("")]):
        doc, other = nlp.pipe(docs)
        phrases = find_phrases(doc, KEY)
        alone = nlp.pipe(phrase_docs(doc, phrases, [KEY]))
        for (start, end), part in zip(phrases, alone, strict=True):
            assert doc[start:end]._.cats == pytest.approx(part.cats, abs=1e-5)
        assert other.cats == pytest.approx(nlp(other.text).cats, abs=1e-5)


def test_grades_as_numbers():
    nlp, _ = pipeline("TreeLSTM", task="regression")
    pipelines.trained(nlp, 60, data=examples(nlp, regression=True))
    doc = labelled(nlp)
    grades = [doc[start:]._.cats["grade"] for start in (3, 4)]
    assert grades == pytest.approx([0, 2], abs=0.4)


def test_gold_labels_do_not_reach_the_input():
    nlp, _ = pipeline("TreeLSTM")
    for example in examples(nlp):
        assert {span.label_ for span in example.predicted.spans[KEY]} == {"X"}


def test_a_sequence_encoder_needs_no_trees_to_label_texts():
    nlp, _ = pipelines.neural("CNN", phrases=True)
    pipelines.trained(nlp, 2, data=examples(nlp, gold_trees=False))
    doc = nlp(TEXT)
    assert (len(doc.cats), doc.user_data) == (3, {})


def test_phrases_and_spans_exclude_each_other():
    with pytest.raises(ValueError, match="phrases or spans"):
        pipeline("MLP", spans="sents")


def test_over_a_left_branching_tree_a_recursive_network_is_recurrent():
    torch.manual_seed(0)
    network = Recursive(
        input_width=4, per_token=False, width=5, activation="tanh", pooling="root"
    )
    rnn = torch.nn.RNN(5, 5)
    state_weight, input_weight = network.up.linear.weight.chunk(2, dim=1)
    weights = {"weight_hh_l0": state_weight, "weight_ih_l0": input_weight}
    biases = {"bias_ih_l0": network.up.linear.bias, "bias_hh_l0": torch.zeros(5)}
    rnn.load_state_dict(weights | biases)
    x = torch.randn(9, 4)
    leaves = network.leaf(x)
    _, expected = rnn(leaves[1:], leaves[:1])
    actual = network(x, np.array([9]), node_depths(9, left(9)))
    torch.testing.assert_close(actual, expected)
