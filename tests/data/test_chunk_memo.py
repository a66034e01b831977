import functools

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.data import chunk_memo
from spacy_neuralcls.data.chunk_memo import ChunkMemo

PIECES = [
    *" " * 12,
    *"\n\t\xa0.,:;()'\"-/!?8é🙂",
    *("can't", "Don", "n't", "e.g.", "a.m.", ":)", "( :", "z.B.", "z.", "B.", "EE."),
    *("UU.", "New", "York", "a@b.co", "http://x.org/", "10km", "İ", "the", "C++"),
]
TEXTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1
)


@functools.cache
def tokenizers(lang):
    nlp = spacy.blank(lang)
    nlp.tokenizer.add_special_case("New York", [{"ORTH": "New York"}])
    return nlp.tokenizer, ChunkMemo(nlp.tokenizer)


def assert_same(tokenizer, memo, texts):
    tokens, docs = memo(texts), [*map(tokenizer, texts)]
    assert tokens.lengths.tolist() == [*map(len, docs)]
    for keys, name in ((tokens.orth, "text"), (tokens.lower, "lower_")):
        expected = [getattr(token, name) for doc in docs for token in doc]
        assert [*map(tokens.spell, keys.tolist())] == expected


@pytest.mark.parametrize("lang", ["en", "de", "es"])
@settings(derandomize=True, deadline=None, max_examples=150)
@given(texts=TEXTS)
def test_gives_the_tokenizers_tokens(lang, texts):
    assert_same(*tokenizers(lang), texts)


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(chunk_memo, "MAX_CHUNKS", 10)
    tokenizer = spacy.blank("xx").tokenizer
    memo, strings = ChunkMemo(tokenizer), len(tokenizer.vocab.strings)
    for i in range(12):
        memo([f"a{i} b{i}, c{i}"])
        assert len(memo._ids) <= 13
    assert len(tokenizer.vocab.strings) == strings
    assert_same(tokenizer, memo, ["a1 b11, c"])
