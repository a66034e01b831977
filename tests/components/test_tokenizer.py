import pickle
import random
import re

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.components import tokenizer

CONFIG = {"nlp": {"tokenizer": {"@tokenizers": tokenizer.NAME}}}
OURS, STOCK = spacy.blank("en", config=CONFIG), spacy.blank("en")
PIECES = [
    "can't",
    "a",
    *" " * 4,
    "\n",
    "!" * 256,
    "🙂" * 140,
    "(" * 130,
    "x" * 300,
    ".",
]


def facts(doc):
    return [(token.text, token.whitespace_, token.norm_, token.idx) for token in doc]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(text=st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_gives_spacys_tokens_and_keeps_the_text(text):
    doc = OURS(text)
    assert doc.text == text
    assert [t.text for t in doc] == [t.text for t in STOCK(text)]
    assert not doc.has_annotation("SENT_START") or len(doc) < 2


def test_words_beside_a_long_chunk_keep_their_norms():
    text = f"I can't  {'!' * 300}  won't "
    assert facts(OURS(text)) == facts(STOCK(text))


def test_spacy_never_sees_a_long_chunk():
    nlp = spacy.blank("en", config=CONFIG)
    nlp.tokenizer.__class__ = type(
        "Watched",
        (tokenizer.LinearTokenizer,),
        {
            "FOLLOWS_RULES": True,
            "find_suffix": lambda _, text: lengths.append(len(text)) or 0,
        },
    )
    lengths = []
    assert len(nlp("Hello " + "!" * 50_000)) == 50_001
    assert max(lengths) == len("Hello")


def test_it_follows_changed_rules_and_is_saved(tmp_path):
    nlp, text = spacy.blank("en", config=CONFIG), "!" * 300 + "gimme"
    assert nlp(text)[-1].text == "gimme"
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    nlp.to_disk(tmp_path)
    for other in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert isinstance(other.tokenizer, tokenizer.LinearTokenizer)
        assert other(text)[-1].text == "me"


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_only_a_plain_tokenizer_is_replaced(lang):
    nlp = tokenizer.use_linear_time(spacy.blank(lang))
    assert isinstance(nlp.tokenizer, tokenizer.LinearTokenizer) == (lang == "en")


@pytest.mark.parametrize("lang", ["en", "de", "ru"])
def test_suffixes_and_infixes_are_those_that_re_finds(lang):
    stock = spacy.blank(lang).tokenizer
    ours = tokenizer.use_linear_time(spacy.blank(lang)).tokenizer
    rng, pieces = random.Random(0), [*"aZж5.,'-/$€)…", "'s", "km", "°C", "--", "🙂"]
    for _ in range(500):
        chunk = "".join(rng.choices(pieces, k=rng.randrange(6)))
        assert ours.find_suffix(chunk) == stock.find_suffix(chunk)
        assert bool(ours.find_infix(chunk)) == bool(stock.find_infix(chunk))
    for search, length in [
        (re.compile("ab$").search, 2),
        (lambda _: None, 0),
        (None, 0),
    ]:
        ours.suffix_search = search
        assert ours.find_suffix("cab") == length
