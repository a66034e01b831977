"""Every encoder on awkward texts and batches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from spacy.training import Example
from torch.overrides import TorchFunctionMode

from tests.support.pipelines import (
    examples,
    labelled,
    pipeline,
    scores,
    trained,
    update,
)

pytestmark = pytest.mark.filterwarnings("error")

MIXED = ["late parcel", "", " ", "thanks", ""]


class LargestTensor(TorchFunctionMode):
    """Records the most elements that any one torch operation returns."""

    size = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.numel())
        return result


@pytest.mark.parametrize("texts", [MIXED, ["", ""], ["ok"], ["\n\n", "\nA\n\n b.\r\n"]])
def test_empty_and_short_texts(classifier, texts):
    assert [doc.text for doc in classifier.pipe(texts)] == texts
    together = scores(classifier, texts)
    assert np.isfinite(together).all()
    for text, row in zip(texts, together, strict=True):
        assert row.sum() == pytest.approx(1 if text.strip() else 0)
        np.testing.assert_allclose(row, scores(classifier, [text])[0], atol=1e-5)


@pytest.mark.parametrize("factory", ["textcat", "tagger", "ner"])
def test_trains_through_empty_texts(encoder, factory):
    nlp = trained(pipeline(encoder, factory), 1)
    for texts, extra in ((MIXED, examples(nlp, 3)), (["", ""], [])):
        losses = update(nlp, labelled(nlp, texts) + extra)
        assert np.isfinite(list(losses.values())).all()
        assert [doc.text for doc in nlp.pipe(texts)] == texts


def test_a_neighbour_changes_no_score(classifier):
    alone = scores(classifier, ["not bad"])[0]
    for neighbour in ("late parcel " * 150, "my late invoice"):
        beside = scores(classifier, [neighbour, "not bad", neighbour])[1]
        np.testing.assert_allclose(beside, alone, atol=1e-5)


def test_a_neighbour_changes_no_token_state(encoder):
    nlp = trained(pipeline(encoder, "tagger"), 2)
    tok2vec = nlp.get_pipe("tagger").model.get_ref("tok2vec")
    docs = list(
        nlp.pipe(["late parcel " * 150, "not bad at all", "my late new invoice x"])
    )
    alone = tok2vec.predict([docs[1]])[0]
    np.testing.assert_allclose(tok2vec.predict(docs)[1], alone, atol=1e-5)


@pytest.mark.parametrize("other", ["invoice the late", "my the invoice"])
def test_a_token_state_sees_both_sides(encoder, other):
    nlp = trained(pipeline(encoder, "tagger"), 1)
    tok2vec = nlp.get_pipe("tagger").model.get_ref("tok2vec")
    first, second = tok2vec.predict(list(nlp.pipe(["my the late", other])))
    assert not np.allclose(first[1], second[1], atol=1e-5)


def test_memory_follows_the_number_of_tokens(encoder):
    nlp = trained(pipeline(encoder), 1)
    # torch steps a GRU one token at a time, which is slow.
    tokens = 2_000 if encoder == "RNN" else 10_000
    texts = ["late parcel"] * 255 + ["my invoice " * (tokens // 2)]
    data = [Example(doc, doc) for doc in nlp.pipe(texts, disable=["textcat"])]
    data[-1].reference.cats = {"billing": 1.0}
    with LargestTensor() as largest:
        nlp.get_pipe("textcat").update(data)
        assert np.isfinite(nlp.get_pipe("textcat").predict([x.x for x in data])).all()
    # Padding to the longest text would need 256 * 17 numbers for each token.
    assert tokens < largest.size < tokens * 100


def test_the_end_of_a_long_text_counts(classifier):
    start = "my the " * 5000
    first, second = scores(
        classifier, [start + "parcel " * 99, start + "invoice " * 99]
    )
    assert first[0] / first[1] > second[0] / second[1]


def test_one_enormous_token(encoder):
    nlp = trained(pipeline(encoder), 1)
    doc = type(nlp.make_doc(""))(nlp.vocab, ["ab" * 100_000])
    doc.cats = {"billing": 1.0}
    with LargestTensor() as largest:
        update(nlp, [Example(doc.copy(), doc)])
        assert sum(nlp(doc).cats.values()) == pytest.approx(1)
    assert largest.size < 10_000


def test_words_seen_in_a_memory_zone_are_forgotten(classifier):
    texts = [f"parcel zone{i}" for i in range(200)]
    results, sizes = [], [len(classifier.vocab.strings)]
    for _ in range(2):
        with classifier.memory_zone():
            results.append(scores(classifier, texts))
        sizes.append(len(classifier.vocab.strings))
    np.testing.assert_array_equal(*results)
    assert len(set(sizes)) == 1


def test_threads_agree_with_a_serial_run(classifier):
    texts = [example.text for example in examples(classifier, 32)]
    serial = [classifier(text).cats for text in texts]
    with ThreadPoolExecutor(8) as pool:
        assert [doc.cats for doc in pool.map(classifier, texts)] == serial
