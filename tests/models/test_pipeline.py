import functools
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls import explain, load
from spacy_neuralcls.models import language as module
from spacy_neuralcls.models.pipeline import PipelineModel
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
    return nlp, PipelineModel(nlp)


@pytest.mark.parametrize(
    ("encoder", "factory"),
    [
        *((encoder, "neural_textcat") for encoder in IN_THE_ENGINE),
        ("MLP", "textcat"),
        ("CNN", "textcat_multilabel"),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(texts=TEXTS)
def test_the_engine_gives_the_scores_of_the_pipeline(encoder, factory, texts):
    nlp, predictor = trained(encoder, factory)
    assert not predictor.makes_docs
    expected = pipelines.scores(nlp, texts).reshape(len(texts), 3)
    np.testing.assert_allclose(predictor.scores(texts), expected, atol=1e-5)


@pytest.mark.parametrize(
    "encoder", [name for name in pipelines.ENCODERS if name not in IN_THE_ENGINE]
)
def test_a_network_that_the_engine_lacks_makes_docs(encoder):
    nlp = pipelines.pipeline(encoder)
    nlp.initialize(lambda: pipelines.examples(nlp, 3))
    assert PipelineModel(nlp).makes_docs


def test_docs_are_made_in_batches_whose_words_are_forgotten(monkeypatch):
    monkeypatch.setattr(module, "BATCH_CHARS", 250)
    nlp, pipe = pipelines.neural("TreeLSTM", prefix="topic:", ngrams=False)
    rows = [(cue, {f"topic:{label}": 1}) for cue, label in pipelines.CUES.items()]
    pipelines.trained(nlp, 2, data=pipelines.annotated(nlp, rows))
    texts = ["my parcel", "", "novel words", "invoice " * 40, "password again"]
    predictor, strings = PipelineModel(nlp), len(nlp.vocab.strings)
    scores = predictor.scores(iter(texts))
    assert len(nlp.vocab.strings) == strings
    # One text at a time, from the component itself and not through `doc.cats`.
    docs = (nlp.get_pipe("tree_builder")(nlp.make_doc(text)) for text in texts)
    expected = [pipe.predict([doc])[0] for doc in docs]
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    assert len(np.unique(scores.round(4), axis=0)) == len(texts)
    assert predictor.scores([]).shape == (0, 3)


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


@pytest.mark.parametrize("encoder", ["RNN", "TreeLSTM", "BiLSTM"])
def test_threads_share_a_pipeline_also_through_several_models(encoder):
    nlp, model = trained(encoder, "neural_textcat")
    batches = [[f"parcel new{i}x{j} (again)" for j in range(9)] for i in range(24)]

    def ask(texts):
        each = model if "1x" in texts[0] else load(nlp)
        return [*each.scores(texts).ravel(), *explain(each, texts[0]).weights]

    expected, interval = [*map(ask, batches)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = [*pool.map(ask, batches)]
    finally:
        sys.setswitchinterval(interval)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_docs_of_the_callers_memory_zone_stay_whole():
    nlp, model = trained("RNN", "neural_textcat")
    with nlp.memory_zone():
        doc = nlp("unheard parcel")
        model.predict(["invoice"])
        assert doc.text == "unheard parcel"


@pytest.mark.parametrize("encoder", ["RNN", "TreeLSTM", "BiLSTM"])
def test_half_a_surrogate_pair_is_the_replacement_character(encoder):
    nlp, model = trained(encoder, "neural_textcat")
    texts = ["parcel \ud83d", "\ude00é", "a \ud83d\ude00"]
    expected = pipelines.scores(nlp, ["parcel \ufffd", "\ufffdé", "a \U0001f600"])
    np.testing.assert_allclose(model.scores(texts), expected, atol=1e-5)
    assert explain(model, texts[0]).tokens == ("parcel", "\ufffd")


def test_an_arrow_column_is_a_list_of_texts():
    model, texts = trained("MLP", "textcat")[1], ["my parcel", "invoice"]
    array = pa.array(texts)
    for column in (array, array.dictionary_encode(), pa.table({"a": texts})["a"]):
        assert model.predict(column) == model.predict(texts)
    with pytest.raises(ValueError, match="a table"):
        model.predict(pa.table({"a": texts}))
