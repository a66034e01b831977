"""What a tree encoder does with the trees on a Doc."""

import numpy as np
import pytest
from spacy.tokens import Doc
from spacy.training import Example

from spacy_neuralcls.trees import parse_trees, set_trees
from tests.support.pipelines import (
    examples,
    labelled,
    pipeline,
    scores,
    trained,
    update,
)


@pytest.fixture(scope="module")
def nlp():
    return trained(pipeline("TreeLSTM"))


def score(nlp, words, brackets):
    doc = Doc(nlp.vocab, words.split())
    set_trees(doc, parse_trees(brackets))
    return nlp.get_pipe("textcat").predict([doc])[0]


def test_shape_matters_and_labels_do_not(nlp):
    left = score(nlp, "my late parcel", "(A (B my late) parcel)")
    relabelled = score(nlp, "my late parcel", "(C (D (E (F my) late)) parcel)")
    right = score(nlp, "my late parcel", "(A my (B late parcel))")
    np.testing.assert_array_equal(left, relabelled)
    assert not np.array_equal(left, right)


def test_sentences_join_under_one_root(nlp):
    words = "my late parcel please help"
    np.testing.assert_array_equal(
        score(nlp, words, "(S my (X late parcel)) (S please help)"),
        score(nlp, words, "(X (S my (X late parcel)) (S please help))"),
    )


@pytest.mark.parametrize("factory", ["textcat", "tagger"])
def test_training_without_trees_names_the_setting(factory):
    nlp = pipeline("TreeLSTM", factory)
    data = examples(nlp)
    nlp.initialize(lambda: data)
    model = nlp.get_pipe(factory).model
    before = model.to_bytes()
    with pytest.raises(ValueError, match="annotating_components"):
        nlp.update(data)
    assert model.to_bytes() == before


def test_predicting_without_trees_is_refused(nlp):
    with pytest.raises(ValueError, match="tree_builder"):
        nlp("late parcel", disable=["tree_builder"])


def test_trees_that_predate_a_merge_are_mended(nlp):
    doc = nlp("my New York parcel")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
    assert sum(nlp.get_pipe("textcat")(doc).cats.values()) == pytest.approx(1)
    assert [span.text for span in doc.spans["constituents"]] == [doc.text]


def test_reads_the_configured_span_group():
    nlp = pipeline("TreeLSTM", encode={"spans_key": "mine"})
    nlp.replace_pipe("tree_builder", "tree_builder", config={"spans_key": "mine"})
    assert scores(trained(nlp), ["late parcel"]).argmax() == 0


@pytest.mark.parametrize("factory", ["textcat", "tagger"])
def test_a_tree_two_thousand_levels_deep(factory):
    nlp = pipeline("TreeLSTM", factory)
    nlp.replace_pipe("tree_builder", "tree_builder", config={"source": "right"})
    trained(nlp, 1)
    gold = labelled(nlp, ["late parcel " * 1000])[0].reference
    gold[0].tag_ = "other"
    losses = update(nlp, [Example(nlp.make_doc(gold.text), gold)])
    assert 0 < losses[factory] < np.inf
