import math

import numpy as np
import pytest
import spacy
from spacy.training import Example
from spacy.util import registry
from thinc.api import Adam

from spacy_neuralcls.architectures.bridge.shim import torch_shim
from spacy_neuralcls.architectures.encoders.extractors import (
    create_text_statistics,
    create_word_list,
)
from tests.support import pipelines
from tests.support.pipelines import arch, scores, trained, update

pytestmark = pytest.mark.filterwarnings("error")

AMOUNT = {"@misc": "tests.amount.v1"}
WORDS = {"@misc": "spacy_neuralcls.word_list.v1", "words": ["refund"]}


@registry.misc("tests.amount.v1")
def create_amount():
    return lambda doc: [float(doc[-1].text)]


@pytest.fixture(scope="module")
def tokenize():
    return spacy.blank("en").tokenizer


def classifier(factory="textcat", **settings):
    nlp = pipelines.blank("Features")
    model = arch("Classifier", encode=arch("Features", **settings))
    nlp.add_pipe(factory, config={"model": model})
    return nlp


def payments(nlp, amounts):
    return [
        Example.from_dict(
            nlp.make_doc(f"pay {n}"), {"cats": {"large": n > 5e6, "small": n <= 5e6}}
        )
        for n in amounts
    ]


@pytest.mark.parametrize("factory", ["textcat", "neural_textcat"])
def test_a_users_function_alone_learns_and_its_statistics_are_saved(factory, tmp_path):
    nlp = classifier(factory, extractors={"words": WORDS, "amount": AMOUNT})
    # The ten that initialisation sees are all small.
    amounts = np.arange(1, 100) * 100_000
    data = payments(nlp, amounts.tolist())
    nlp.initialize(lambda: data)
    optimizer = Adam(0.1)
    for i in range(30):
        update(nlp, data[i % 3 :: 3], optimizer=optimizer)
    texts = ["pay 7654321", "pay 2345678", ""]
    expected = scores(nlp, texts)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)

    assert expected[:2].argmax(1).tolist() == [0, 1]
    np.testing.assert_array_equal(scores(loaded, texts), expected)
    model = loaded.get_pipe(factory).model
    statistics = torch_shim(model.get_ref("encode")).module.standardize
    np.testing.assert_allclose(statistics.mean, [amounts.mean(), 0, 0])
    np.testing.assert_allclose(statistics.variance, [amounts.var(), 0, 0])
    assert model.get_ref("embed").get_dim("nO") == 0


def test_beside_an_encoder_both_are_used():
    nlp = pipelines.blank("Features")
    model = pipelines.network("Classifier", "Features")
    model["encode"] |= {"extractors": {"amount": AMOUNT}, "depth": 1}
    nlp.add_pipe("textcat_multilabel", config={"model": model})
    data = [
        Example.from_dict(
            nlp.make_doc(f"{word} {n}"),
            {"cats": {"large": n > 120, "refund": word == "refund"}},
        )
        for n in range(100, 140, 2)
        for word in ("pay", "refund")
    ]
    found = scores(trained(nlp, 40, data=data), ["pay 177", "refund 53"])
    assert found.round().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "result", [[1.0], [1.0, math.inf], [1, None], "12", 3.0, [[1, 2]], {"a": 1, "b": 2}]
)
def test_a_bad_result_names_its_function_and_text(result):
    nlp = classifier()
    extractors = nlp.get_pipe("textcat").model.get_ref("encode").attrs["extractors"]
    extractors["statistics"] = lambda doc: result if doc.text == "odd" else [1, 2]
    trained(nlp, 1)
    with pytest.raises(ValueError, match=r"'statistics' must return .* 2 .* 'odd'"):
        nlp("odd")


def test_other_functions_than_those_trained_with_are_refused():
    saved = trained(classifier(), 1).to_bytes()
    nlp = classifier(extractors={"words": WORDS}).from_bytes(saved)
    with pytest.raises(ValueError, match=r"\['statistics'\], but now has \['words'\]"):
        nlp("refund")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"extractors": {}}, "extractors"),
        ({"extractors": {"mine": 3}}, "extractors"),
        ({"extractors": WORDS}, "extractors"),
        ({"extractors": {"words": WORDS | {"words": [" "]}}}, "words"),
        ({"beside": arch("Embed")}, "beside"),
        ({"depth": -1}, "depth"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, cause):
    with pytest.raises(ValueError, match=cause):
        classifier(**settings)


def test_an_unused_embedding_and_a_tagger_are_refused():
    nlp = pipelines.blank("Features")
    model = arch("Classifier", embed=arch("Embed"), encode=arch("Features"))
    with pytest.raises(ValueError, match="Remove embed"):
        nlp.add_pipe("textcat", config={"model": model})
    model = pipelines.head("tagger", arch("Tok2Vec", encode=arch("Features")))
    nlp.add_pipe("tagger", config={"model": model})
    with pytest.raises(ValueError, match="not a Tok2Vec"):
        trained(nlp)


def test_text_statistics(tokenize):
    doc = tokenize("WIN $50 at www.a.com or me@b.org, OK?!!")
    one, two = math.log(2), math.log(3)
    expected = {
        "length": [math.log(13), math.log(34)],
        "capitals": [5 / 33, 2 / 12],
        "digits": [2 / 33, one],
        "urls": [one, one],
        "punctuation": [4 / 12, two, one, one],
    }
    for name, values in expected.items():
        assert create_text_statistics([name])(doc) == pytest.approx(values)
    assert create_text_statistics()(doc) == pytest.approx(
        np.hstack([*expected.values()])
    )
    with pytest.raises(ValueError, match="include"):
        create_text_statistics(["emoji"])


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("FREE, free", 2),
        ("freedom", 0),
        ("Act \n now", 1),
        ("act not now", 0),
        ("actnow", 0),
        ("I can't e-mail", 2),
    ],
)
def test_a_word_list_matches_whole_words_and_phrases(tokenize, text, matches):
    doc = tokenize(text)
    extractor = create_word_list(["Free", "act now", "can't", "e-mail"])
    assert extractor(doc) == [matches > 0, matches / len(doc)]
