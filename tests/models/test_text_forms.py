"""What the recipe builds answers alike for every form of a text."""

import pickle
import random
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_model_from_config
from thinc.api import fix_random_seed

import spacy_neuralcls
from spacy_neuralcls.architectures.engine.text_reader import TextReader
from spacy_neuralcls.architectures.engine.token_rules import read_rules
from spacy_neuralcls.architectures.perceptron.layer import activations
from spacy_neuralcls.components.case_augmenter import create_case_augmenter
from spacy_neuralcls.components.tokenizer import NAME_V2, NAME_V3, blank_pipeline
from spacy_neuralcls.runtime.forms import is_blank, normalize, normalize_word
from spacy_neuralcls.training.archs import TUNING
from spacy_neuralcls.training.config import make_config
from spacy_neuralcls.training.recipe import Recipe
from spacy_neuralcls.training.schedule import Size
from spacy_neuralcls.training.variants import stock_config
from spacy_neuralcls.trees.spans import DEFAULT_KEY, read_bounds, word_positions
from spacy_neuralcls.workflows.export import export
from tests.support import pipelines, treebank

TEXT = "It's my \"parcel\" (late) -- I can't pay the café. 배송이 늦어요... 2 days!"
FORMS = [
    unicodedata.normalize("NFD", TEXT),
    TEXT.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}),
    TEXT.translate({ord("a") + i: 0x1D41A + i for i in range(26)}),
    TEXT.replace("'", "\u2019").replace(" -- ", "\u2014").replace("...", "\u2026"),
    " " + TEXT.replace(" ", "  ") + "\r\n",
    "\ufeff" + TEXT.replace("a", "a\xad").replace(" my ", " \u200b my\xa0"),
]
TOKENIZER = {"nlp": {"tokenizer": {"@tokenizers": NAME_V2}}}
ENGLISH = spacy.blank("en", config=TOKENIZER)
NARROW = blank_pipeline("en")
LATEST = spacy.blank("en", config={"nlp": {"tokenizer": {"@tokenizers": NAME_V3}}})
# Arabic, Hebrew, Chinese and Thai: plain, with marks, and with spaces between words.
SCRIPTS = [
    "أين طلبي. שלום 我的包裹(box)没到 ที่นี่",
    "أَيْنَ طَلَـــبِي. ـــ שָׁלוֹם 我的包裹(box)没到 ที่นี่",
    "أين طلبيَ. שלום 我的 包裹 (box) 没到 ที่ นี่",
]


def build(arch, task, **settings):
    fix_random_seed(0)
    config = make_config(Recipe(arch=arch, **settings), task, Size())
    config["system"]["gpu_allocator"] = None
    return load_model_from_config(config, auto_fill=True)


def reloaded(nlp, folder):
    nlp.to_disk(folder)
    return spacy.load(folder)


def words(doc):
    return [normalize(token.text) for token in doc if not token.is_space]


@pytest.mark.parametrize("form", FORMS)
def test_the_tokenizer_cuts_each_form_as_spacy_cuts_the_plain_one(form):
    doc, plain = ENGLISH(form), spacy.blank("en")(TEXT)
    assert doc.text == form
    assert words(doc) == words(plain)
    assert [t.norm_ for t in doc if not t.is_space] == [t.norm_ for t in plain]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    text=st.text(max_size=9)
    | st.text(" \n'`.ae\u0301\u200b\u2014\u2026\xa8\xbd\u1112\u1161\uff76\uff9e")
)
def test_the_tokenizer_keeps_any_text(text):
    doc = ENGLISH(text)
    assert doc.text == text
    assert all(token.is_space == is_blank(token.text) for token in doc)


@pytest.mark.parametrize("text", SCRIPTS)
def test_the_latest_tokenizer_cuts_a_text_as_the_engine_cuts_its_normal_form(text):
    reader = TextReader(read_rules(LATEST.tokenizer))
    for tokenizer in (LATEST.tokenizer, pickle.loads(pickle.dumps(LATEST.tokenizer))):
        doc = tokenizer(text)
        found = [normalize_word(t.text, 2) for t in doc if not t.is_space]
        assert found == reader.words(doc)
        assert found[2:9] == [".", "שלום", "我", "的", "包", "裹", "("]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(text=st.text(" \n'.a\u0301\u200b\u0627\u064e\u0640\ufe70我\u337fก\u0e34\u0e33"))
def test_the_latest_tokenizer_keeps_any_text(text):
    assert LATEST(text).text == NARROW(text).text == text


def test_a_tagger_s_tokenizer_leaves_the_words_of_unspaced_scripts_whole():
    assert [t.text for t in build("mlp", "tagger").make_doc("我的 包裹")] == [
        "我的",
        "包裹",
    ]


def test_a_file_reads_and_explains_other_scripts_as_its_pipeline_does(tmp_path):
    nlp = build("bilstm", "textcat")
    data = pipelines.examples(nlp) + pipelines.labelled(nlp, SCRIPTS[:1])
    pipelines.trained(nlp, 1, data=data)
    model = spacy_neuralcls.load(export(nlp, tmp_path / "model.ncls"))
    expected = pipelines.scores(nlp, SCRIPTS[:1] * 3)
    np.testing.assert_allclose(model.scores(SCRIPTS), expected, atol=1e-5)
    for text in SCRIPTS:
        tokens = [weight[0] for weight in model.weigh(text, "billing")]
        assert tokens == [token.text for token in nlp.make_doc(text)]


@pytest.mark.parametrize("name", ["v3", "v4"])
def test_a_pipeline_of_an_earlier_release_still_tells_marks_apart(name):
    nlp = spacy.load(Path(__file__).parents[1] / "saved" / name)
    model = nlp.pipeline[-1][1].model
    plain, marked = model.predict([*map(nlp.make_doc, ["طلبي", "طَلَبِي"])])
    assert np.abs(plain - marked).max() > 1e-4


@pytest.mark.filterwarnings("ignore:.*learns by its own rule")
@pytest.mark.parametrize("arch", TUNING)
def test_a_classifier(arch, short_runs, tmp_path):
    nlp = build(arch, "textcat")
    data = pipelines.examples(nlp) + pipelines.labelled(
        nlp, [TEXT, FORMS[-1], SCRIPTS[1]]
    )
    pipe = reloaded(pipelines.trained(nlp, 3, data=data), tmp_path)
    _, component = pipe.pipeline[-1]
    for texts in ([TEXT, *FORMS], SCRIPTS):
        if arch == "perceptron":
            scores = activations(component.model, [*pipe.pipe(texts)])
        else:
            # Only then do the n-grams count.
            component.cfg["calibration"] = {"blend": [1, 1, 0]}
            scores = pipelines.scores(pipe, texts)
        np.testing.assert_allclose(scores - scores[0], 0, atol=1e-5)


def test_phrases_in_one_pass(short_runs):
    nlp = pipelines.trained(build("treelstm", "textcat", phrases=True), 1)
    pipe = nlp.get_pipe("neural_textcat")
    first, *others = (pipe.predict([doc]) for doc in nlp.pipe([TEXT, *FORMS]))
    for scores in others:
        np.testing.assert_allclose(scores, first, atol=1e-5)


@pytest.mark.parametrize("arch", [x for x in TUNING if "tagger" in TUNING[x].tasks])
def test_a_tagger(arch, short_runs, tmp_path):
    nlp = build(arch, "tagger")
    gold = Doc(nlp.vocab, ["my", " ", "parcel"], tags=["other", "other", "delivery"])
    data = [Example(nlp.make_doc(gold.text), gold), *pipelines.examples(nlp)]
    nlp = reloaded(pipelines.trained(nlp, 2, data=data), tmp_path)
    docs = [*nlp.pipe([TEXT, *FORMS])]
    scores = nlp.get_pipe("tagger").model.predict(docs)
    for doc, rows in zip(docs, scores, strict=True):
        np.testing.assert_allclose(rows[word_positions(doc)], scores[0], atol=1e-4)


def test_a_parser(short_runs):
    def tree(doc):
        return np.searchsorted(word_positions(doc), read_bounds(doc, DEFAULT_KEY))

    first, *others = treebank.train(build("bilstm", "parser")).pipe([TEXT, *FORMS])
    for doc in others:
        np.testing.assert_array_equal(tree(doc), tree(first))


def test_a_language_model(tmp_path):
    nlp = spacy.blank("en", config=TOKENIZER)
    nlp.add_pipe("neural_lm", config={"min_count": 1})
    pipelines.trained(nlp, 1, data=pipelines.labelled(nlp, [FORMS[0], "a a b"]))
    plain, *others = reloaded(nlp, tmp_path).pipe([TEXT, *FORMS])
    for doc in others:
        assert doc._.perplexity == pytest.approx(plain._.perplexity)


def test_attention_and_extractors_have_the_pipelines_doc():
    seen = []
    spacy.registry.misc("seen", func=lambda: lambda doc: seen.append(doc) or [1.0])
    rnn = pipelines.arch("RNN", width=4, pooling="attention")
    encode = pipelines.arch("Features", beside=rnn, extractors={"a": {"@misc": "seen"}})
    embed = pipelines.arch("Embed", 2, rows=50)
    model = pipelines.arch("Classifier", 2, embed=embed, encode=encode)
    doc = pipelines.trained(pipelines.neural(model=model)[0], 1)("my  \uff50arcel")
    assert seen[-1] is doc
    first, space, last = doc._.attention["neural_textcat"]
    assert (space, first + last) == (0, pytest.approx(1))


def test_the_augmenter_keeps_tokens_and_tags():
    random.seed(0)
    augment = create_case_augmenter(lower=0.4, upper=0.4)
    for text, count in (("Ann ca n't", 3), ("Große Straße", 2)):
        tags = [f"T{i}" for i in range(len(text.split()))]
        gold = Doc(ENGLISH.vocab, text.split(), tags=tags)
        example = Example(Doc(gold.vocab, text.split()), gold)
        copies = [copy for _ in range(40) for copy in augment(ENGLISH, example)]
        assert len({copy.predicted.text for copy in copies}) == count
        assert all(copy.get_aligned("TAG", as_string=True) == tags for copy in copies)


def test_only_our_taggers_training_texts_are_augmented():
    def augmented(make, task):
        corpora = make(Recipe(), task, Size())["corpora"]
        return [name for name in corpora if "augmenter" in corpora[name]]

    assert augmented(make_config, "tagger") == ["train"]
    assert augmented(make_config, "textcat") == augmented(stock_config, "tagger") == []
