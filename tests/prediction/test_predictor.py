import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.prediction.predictor import Predictor
from tests.support import pipelines

PIECES = [*pipelines.CUES, "Parcel", "can't", "(late)", "é", "\n", ":)", *" " * 6]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), max_size=6)
IN_THE_ENGINE = ("MLP", "CNN", "BiLSTM")


@functools.cache
def trained(encoder, factory):
    embed = pipelines.arch("Embed", learned_width=8, rows=99, word_pairs=True)
    nlp = pipelines.pipeline(encoder, factory, embed=embed)
    nlp.vocab.set_vector("parcel", np.arange(4, dtype="f"))
    pipelines.trained(nlp, 5)
    if factory == "neural_textcat":
        rows = [(gold.text, gold.cats) for gold in pipelines.gold_docs(nlp.vocab)]
        nlp.get_pipe(factory).calibrate(pipelines.annotated(nlp, rows))
    return nlp, Predictor(nlp)


@pytest.mark.parametrize(
    ("encoder", "factory"),
    [
        *((encoder, "neural_textcat") for encoder in pipelines.ENCODERS),
        ("MLP", "textcat"),
        ("CNN", "textcat_multilabel"),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(texts=TEXTS)
def test_gives_the_scores_of_the_pipeline(encoder, factory, texts):
    nlp, predictor = trained(encoder, factory)
    assert predictor.makes_docs == (encoder not in IN_THE_ENGINE)
    expected = pipelines.scores(nlp, texts).reshape(len(texts), 3)
    np.testing.assert_allclose(predictor.scores(texts), expected, atol=1e-5)


def test_gives_the_answers_of_the_component():
    nlp, predictor = trained("CNN", "neural_textcat")
    texts = ["my parcel", "", "invoice"]
    expected = map(nlp.get_pipe("neural_textcat").decide, nlp.pipe(texts))
    for answer, (labels, confidence) in zip(
        predictor.predict(iter(texts)), expected, strict=True
    ):
        assert answer.labels == labels
        assert answer.confidence == pytest.approx(confidence, abs=1e-5)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("a", "one string"),
        (["a", None], "must be a string"),
        (["a" * 10**7], "max_len"),
    ],
    ids=["string", "none", "long"],
)
def test_refuses(texts, cause):
    with pytest.raises(ValueError, match=cause):
        trained("MLP", "textcat")[1].predict(texts)
