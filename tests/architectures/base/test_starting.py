import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.training import Example

from spacy_neuralcls import TextClassifier, load, train
from spacy_neuralcls.architectures.base.stored import load_base, shipped_base
from spacy_neuralcls.architectures.bridge.prediction import predict_rows
from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.network import Network
from tests.support.commands import neuralcls
from tests.support.pipelines import arch
from tests.support.topics import topic_rows, write_rows

PRAISE = ["great", "excellent", "lovely", "superb", "fantastic", "brilliant"]
BLAME = ["terrible", "awful", "bad", "poor", "horrible", "useless"]
OPINIONS = [
    (f"the {thing} was {word}", label)
    for label, words in (("praise", PRAISE), ("blame", BLAME))
    for word in words
    for thing in ("food", "room")
]
PORTUGUESE = [
    (f"{start} {end}", label)
    for start in ("minha encomenda", "nosso pedido", "aquela compra", "esta fatura")
    for end, label in (
        ("chegou atrasada ontem", "entrega"),
        ("ainda está viajando", "entrega"),
        ("veio cobrada duas vezes", "conta"),
        ("custou muito dinheiro", "conta"),
    )
]


def initialized(rows, lang="en", **model):
    nlp = spacy.blank(lang)
    pipe = nlp.add_pipe("neural_textcat", config={"model": model})
    labels = {label for _, label in rows}
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {x: x == y for x in labels}})
        for text, y in rows
    ]
    nlp.initialize(lambda: examples)
    return pipe.classifier


def has_weights(layer, weights):
    own = torch_shim(layer).module.state_dict()
    return all(np.array_equal(own.get(name), weights[name]) for name in weights)


def test_a_default_component_starts_from_the_whole_base():
    classifier, base = initialized(OPINIONS), load_base(shipped_base("en"))
    assert np.array_equal(classifier.own_vectors["codes"], base.lexicon)
    assert has_weights(classifier.embed, base.embed)
    assert has_weights(classifier.encode, base.encoder)


def test_a_wider_network_computes_the_bases_states_in_its_first_units():
    def states(embed_width, width):
        embed, encode = arch("Embed", 3, width=embed_width), arch("BiLSTM", width=width)
        nlp = spacy.blank("en")
        model = arch("Tok2Vec", embed=embed, encode=encode)
        network = Network(nlp.add_pipe("tok2vec", config={"model": model}).model)
        docs = [nlp.make_doc("the Zorblax soup was dreadful")]
        network.model.initialize(docs)
        return predict_rows(network.embed, network.encode, docs).reshape(5, 2, -1)

    np.testing.assert_allclose(states(80, 200)[..., :64], states(64, 128), atol=1e-5)


def test_a_layer_of_other_sizes_takes_only_the_lexicon():
    embed = {"@architectures": "spacy_neuralcls.Embed.v3", "rows": 100}
    classifier, base = initialized(OPINIONS, embed=embed), load_base(shipped_base("en"))
    assert np.array_equal(classifier.own_vectors["codes"], base.lexicon)
    assert not has_weights(classifier.encode, base.encoder)


@pytest.mark.parametrize(
    ("rows", "lang"),
    [
        (PORTUGUESE, "en"),
        ([("моя посылка опоздала", "a"), ("где мой счёт", "b")], "en"),
        (OPINIONS, "de"),
    ],
)
def test_other_languages_start_from_nothing(rows, lang):
    assert initialized(rows, lang).own_vectors is None


def test_a_base_that_was_chosen_is_used_whatever_the_texts():
    embed = {"@architectures": "spacy_neuralcls.Embed.v3", "base": True}
    assert initialized(PORTUGUESE, embed=embed).own_vectors
    assert initialized(PORTUGUESE, "pt", embed=embed).own_vectors is None


def test_a_default_model_knows_words_that_its_rows_lack():
    model = TextClassifier().fit(*zip(*OPINIONS, strict=True))
    words = ["wonderful", "dreadful", "marvellous", "atrocious", "splendid", "lousy"]
    answers = model.predict([f"the hotel was {word}" for word in words])
    assert answers.tolist() == ["praise", "blame"] * 3


@pytest.mark.usefixtures("short_runs")
def test_another_language_trains_as_with_no_base():
    lines = []
    train(PORTUGUESE, "default", report=lines.append)
    train(PORTUGUESE, "plain", base=False)
    assert any("is not used" in line for line in lines)
    texts = [text for text, _ in PORTUGUESE]
    assert np.array_equal(load("default").scores(texts), load("plain").scores(texts))


@pytest.mark.usefixtures("folds")
def test_a_model_outlives_its_base_and_continues_from_its_copy(small_base):
    shutil.copy(small_base, "mine.npz")
    rows = write_rows("rows.csv", topic_rows(30))
    assert "from the base" in neuralcls("train", rows, "-o", "a", "--base", "mine.npz")
    Path("mine.npz").unlink()
    assert load("a/model-best").predict(["my invoice"])[0].labels == ("billing",)
    more = write_rows("more.csv", topic_rows(12, seed=1))
    assert "from the base" in neuralcls("train", more, "--from", "a", "-o", "b")
    assert Path("b/corpus/base.npz").read_bytes() == small_base.read_bytes()


@pytest.mark.usefixtures("short_runs")
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--base", "missing.npz"], "no such file"),
        (["--base", "rows.csv"], "not a base"),
        (["--base", "en.npz", "--lang", "de"], "--lang en"),
        (["--base", "en.npz", "--arch", "perceptron"], "does not apply"),
    ],
)
def test_a_base_that_cannot_be_used_is_refused(small_base, flags, cause):
    shutil.copy(small_base, "en.npz")
    rows = write_rows("rows.csv", topic_rows(30))
    assert cause in neuralcls("train", rows, "-o", "model", *flags, status=1)
