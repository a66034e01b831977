import numpy as np
import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam

from spacy_neuralcls.trees import get_parse
from tests.support import pipelines, treebank

TEXTS = ["my late parcel", "invoice again", "", "new password"]


def unlabelled(nlp, texts):
    return [Example(nlp.make_doc(text), nlp.make_doc(text)) for text in texts]


def rehearse(nlp, texts, steps):
    optimizer = Adam(0.01)
    for _ in range(steps):
        nlp.rehearse(unlabelled(nlp, texts), sgd=optimizer, losses={})


@pytest.mark.parametrize("factory", ["neural_textcat", "textcat"])
def test_a_classifier_gets_back_what_it_forgot(factory):
    nlp = pipelines.pipeline("MLP")
    if factory == "neural_textcat":
        nlp, _ = pipelines.neural(ngrams=False)
    expected = pipelines.scores(pipelines.trained(nlp), TEXTS)
    nlp.resume_training()
    pipelines.update(nlp, pipelines.labelled(nlp, TEXTS), 10)
    assert np.abs(pipelines.scores(nlp, TEXTS) - expected).max() > 0.5
    rehearse(nlp, TEXTS, 60)
    np.testing.assert_allclose(pipelines.scores(nlp, TEXTS), expected, atol=0.2)


def test_a_parser_gets_back_what_it_forgot():
    nlp = spacy.blank("en")
    treebank.add_parser(nlp, version=2).from_bytes(
        treebank.parser(2).get_pipe("constituency_parser").to_bytes()
    )
    text = "the bus left ."
    expected = get_parse(nlp(text))
    nlp.resume_training()
    wrong = treebank.examples(nlp, "(ROOT (S (DT the) (PP (NN bus) (VBD left)) (. .)))")
    pipelines.update(nlp, wrong, 10)
    assert get_parse(nlp(text)) != expected
    rehearse(nlp, [text], 30)
    assert get_parse(nlp(text)) == expected


def test_without_an_earlier_copy_it_says_so():
    nlp = pipelines.trained(pipelines.neural()[0], 1)
    with pytest.warns(UserWarning, match="resume_training"):
        rehearse(nlp, TEXTS, 1)


def test_an_update_without_an_optimizer_changes_no_weight():
    nlp, pipe = pipelines.neural()
    before = pipelines.scores(pipelines.trained(nlp, 1), TEXTS)
    assert pipe.update(pipelines.examples(nlp), sgd=False)[pipe.name] > 0
    np.testing.assert_array_equal(pipelines.scores(nlp, TEXTS), before)
