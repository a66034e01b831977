"""The engine's tokens against spaCy's."""

import functools

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.lang.lex_attrs import word_shape
from spacy.strings import hash_string
from spacy.tokenizer import Tokenizer

from spacy_neuralcls.architectures.engine.token_rules import read_rules, symbols
from spacy_neuralcls.runtime import features
from spacy_neuralcls.runtime.engine import Engine
from tests.runtime.random_models import COMPILED, using

BACKENDS = [*COMPILED[:1], "numpy"]
PIECES = [
    *" " * 14,
    *"\n\t\xa0.,:;()[]'\"-/!?8é🙂$%+_*<>=&#@—…’«¿°ßЖя字",  # noqa: RUF001
    *("can't", "Don", "n't", "e.g.", "a.m.", ":)", "( :", "z.B.", "z.", "B.", "EE."),
    *(
        "UU.",
        "New",
        "York",
        "a@b.co",
        "http://x.org/",
        "10km",
        "İ",
        "the",
        "C++",
        "...",
    ),
    *("l'", "aujourd'hui", "-t-il", "peut-être", "т.д.", "1.", "10.0.0.1", "'s", "--"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@functools.cache
def spacy_tokenizer(lang):
    tokenizer = spacy.blank(lang).tokenizer
    if lang != "zh":
        tokenizer.add_special_case("New York", [{"ORTH": "New York"}])
    return tokenizer


@functools.cache
def engine_for(lang, kernels):
    with using(kernels):
        return Engine(read_rules(spacy_tokenizer(lang)), symbols())


def words(engine, text):
    return [text[start:end] for start, end in engine.spans(text)]


@pytest.mark.parametrize("kernels", BACKENDS)
@pytest.mark.parametrize("lang", ["en", "de", "es", "fr", "ru", "hu", "tr", "xx"])
def test_gives_spacys_tokens(lang, kernels):
    tokenizer, engine = spacy_tokenizer(lang), engine_for(lang, kernels)
    specials = st.lists(
        st.sampled_from([*sorted(tokenizer.rules), *PIECES * 4]), max_size=5
    )

    @settings(derandomize=True, deadline=None, max_examples=100)
    @given(st.lists(TEXTS | specials.map("".join) | st.text(max_size=9), max_size=6))
    def check(texts):
        for text in [*texts, " ".join(texts)]:
            assert words(engine, text) == [token.text for token in tokenizer(text)]

    check()


@pytest.mark.parametrize("kernels", BACKENDS)
@settings(derandomize=True, deadline=None)
@given(text=TEXTS)
def test_gives_chinese_characters(kernels, text):
    expected = [token.text for token in spacy_tokenizer("zh")(text)]
    assert words(engine_for("zh", kernels), text) == expected


@pytest.mark.parametrize("kernels", BACKENDS)
@pytest.mark.parametrize(
    "text",
    [
        *(piece * 300 for piece in ["!", "🙂", ".", ":)", "(", "a-", "x", "\n", "'"]),
        "a" + "." * 700,
        "." * 150 + "a" + "!." * 150,
        "(" * 90 + "can't" + ")" * 200,
        "http://x.org/" + "a-b/" * 300 + ".",
    ],
    ids=lambda text: ascii(text[:4]),
)
def test_a_long_chunk_gives_spacys_tokens(kernels, text):
    expected = [token.text for token in spacy_tokenizer("en")(text)]
    assert words(engine_for("en", kernels), text) == expected


def test_a_run_of_punctuation_is_searched_in_windows(monkeypatch):
    engine, seen = engine_for("en", "numpy"), []
    engine.spans("")
    for pattern in engine._backend._tokenizer._patterns.values():
        find = pattern.find
        monkeypatch.setattr(
            pattern, "find", lambda x, f=find: seen.append(len(x)) or f(x)
        )
    assert len(engine.spans("!" * 4000)) == 4000
    assert sum(seen) < 70 * 4000


@pytest.mark.parametrize("kernels", BACKENDS)
def test_special_cases_without_the_faster_heuristics(kernels):
    tokenizer = spacy.blank("en").tokenizer
    text, found = "well-gonna", []
    for faster in (True, False):
        tokenizer.faster_heuristics = faster
        with using(kernels):
            found.append(words(Engine(read_rules(tokenizer), symbols()), text))
        assert found[-1] == [token.text for token in tokenizer(text)]
    assert found[0] != found[1]


def test_a_tokenizer_with_code_has_no_rules():
    class Custom(Tokenizer):
        pass

    vocab = spacy.blank("xx").vocab
    assert read_rules(Tokenizer(vocab)) is not None
    assert read_rules(Tokenizer(vocab, token_match=str.isdigit)) is None
    assert read_rules(Custom(vocab)) is None
    assert read_rules(lambda text: text) is None


@settings(derandomize=True, deadline=None)
@given(word=st.text(min_size=1, max_size=40))
def test_hashes_and_shapes_are_spacys(word):
    assert features.murmur(word) == hash_string(word)
    assert f"c{word_shape(word)}" in features.embedding_features(word, ())


def test_symbols_are_spacys():
    strings, table = spacy.blank("xx").vocab.strings, symbols()
    (place,) = np.flatnonzero(table.hashes == np.uint64(hash_string("agent")))
    assert table.numbers[place] == strings["agent"] != hash_string("agent")
