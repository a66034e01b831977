from pathlib import Path

import numpy as np
import pytest
import spacy
from sklearn.decomposition import PCA

from spacy_neuralcls.distillation.teachers.transformer import Transformer
from spacy_neuralcls.workflows.make_vectors import make_vectors
from tests.support.commands import best, neuralcls, write_csv
from tests.support.tiny_transformers import WORDS

pytestmark = pytest.mark.usefixtures("short_runs")


def test_vectors_are_the_main_components_of_each_word_alone(tiny_encoder):
    vocab = make_vectors(tiny_encoder, "out", width=4).vocab
    assert vocab.vectors.find(keys=WORDS).tolist() == [*range(len(vocab.vectors))]
    expected = PCA(4).fit_transform(Transformer.load(tiny_encoder).predict(WORDS))
    # A component's sign is arbitrary.
    np.testing.assert_allclose(abs(vocab.vectors.data), abs(expected), atol=0.02)


def test_words_that_recur_in_texts_come_first_in_any_case(tiny_encoder):
    Path("texts.txt").write_text("Refund now\nrefund, once\n")
    neuralcls("vectors", str(tiny_encoder), "-o", "out", "--texts", "texts.txt")
    doc = spacy.load("out")("REFUND Parcel once")
    assert [token.has_vector for token in doc] == [True, True, False]
    nlp = make_vectors(tiny_encoder, "out", texts="texts.txt", max_words=2, force=True)
    assert nlp.vocab.vectors.find(keys=["refund", *WORDS[:2]]).tolist() == [0, 1, -1]


def test_they_serve_train_and_shrink(tiny_encoder):
    make_vectors(tiny_encoder, "vectors")
    flags = "--vectors", "vectors", "--all-vectors"
    neuralcls("train", write_csv("rows.csv"), "-o", "model", *flags)
    neuralcls("shrink", "model", "-o", "small")
    nlp = spacy.load("small")
    assert nlp("Invoice")[0].has_vector
    assert best(nlp, "my Invoice") == "billing"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "out", "--width", "0"], "--width must be at least 2"),
        (["-o", "mine"], "is not a pipeline"),
        (["-o", "out", "--lang", "english"], "takes a code"),
    ],
)
def test_misuse_is_named(tiny_encoder, flags, cause):
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    assert cause in neuralcls("vectors", str(tiny_encoder), *flags, status=1)
    assert [path.name for path in Path().iterdir()] == ["mine"]
