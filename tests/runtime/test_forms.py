import random
import unicodedata
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.runtime import forms
from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.forms import normalize, normalize_word
from tests.runtime import random_models as made

TEXTS = st.text(max_size=12) | st.text(
    " '`\"\n\tae\u0301\u200b\xad\u2019ᄒ\u1161\xb4\x7f", max_size=9
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cafe\u0301", "café"),
        ("cafe\u200d\u0301", "café"),
        ("\uff4c\uff41\uff54\uff45\uff01", "late!"),
        ("\U0001d425\U0001d41a\U0001d42d\U0001d41e", "late"),
        ("\ufeff  my \xa0\tpar\xadcel\r\n", "my parcel"),
        ("it\u2019s, it\xb4s, it`s", "it's, it's, it's"),
        ("\u201ca\u201d ``b'' \xabc\xbb", '"a" "b" "c"'),
        ("e\u2011mail\u2014now\u2026", "e-mail -- now..."),
        ("\u2764\ufe0f Late", "\u2764 Late"),
    ],
)
def test_gives_the_plain_form(text, expected):
    assert normalize(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("أَيْنَ طَلَبِي", "أين طلبي"),
        ("طلـــبي ـــ", "طلبي"),
        ("\u0627\u064e\u0654\u0646", "أن"),
        ("\ufedb\ufe76\ufe98\ufe90", "كتب"),
        ("ٱلْحَمْدُ", "الحمد"),
        ("שָׁלוֹם בֵּית־סֵפֶר", "שלום בית-ספר"),
        ("\ufb2aלום", "שלום"),  # noqa: RUF001
        ("我的iPhone坏了。", "我 的 iPhone 坏 了 。"),
        ("\uff76\uff9e\uff7d 24時間", "ガ ス 24 時 間"),
        ("ที่นี่๒๕", "ที่ นี่ ๒๕"),
        ("배송이 किताब café", "배송이 किताब café"),
    ],
)
def test_the_second_form_drops_optional_marks_and_splits_unspaced_scripts(
    text, expected
):
    assert normalize(text, 2) == expected
    assert normalize_word(text, 2).replace(" ", "") == expected.replace(" ", "")


def test_the_first_form_does_neither():
    assert normalize(text := "طَلـبِي שָׁלוֹם 我的") == unicodedata.normalize("NFC", text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=TEXTS, version=st.sampled_from([1, 2]))
def test_canonical_forms_are_one_and_it_is_final(text, version):
    plain = normalize(text, version)
    assert normalize(plain, version) == plain
    for form in ("NFC", "NFD"):
        assert normalize(unicodedata.normalize(form, text), version) == plain


@pytest.mark.parametrize("seed", range(5))
def test_a_long_run_of_marks_reaches_nfkc_in_order_with_the_same_result(
    seed, monkeypatch
):
    """Python sorts marks by insertion, so only a run out of order is quadratic."""
    rng = random.Random(seed)
    marks = "\u0301\u0316\u0334\u0344\u05b0\u0f73\uff9e\U0001d165\U0001e944"
    text = "".join(letter + "".join(rng.choices(marks, k=200)) for letter in "ae\uff76")
    expected, given_to_nfkc = unicodedata.normalize("NFKC", text), []

    def spy(form, text, real=unicodedata.normalize):
        given_to_nfkc.extend([text] * (form == "NFKC"))
        return real(form, text)

    monkeypatch.setattr(unicodedata, "normalize", spy)
    assert normalize(text) == expected
    classes = [*map(unicodedata.combining, given_to_nfkc[0])]
    assert classes.count(0) == 3
    assert all(a <= b for a, b in pairwise(classes) if b)


def test_every_character_that_decomposes_to_marks_counts_towards_a_long_run():
    for char in map(chr, range(0x20000)):
        if all(map(unicodedata.combining, unicodedata.normalize("NFKD", char))):
            assert forms._MANY_MARKS.fullmatch(char * 31), hex(ord(char))


def test_no_character_that_can_join_the_one_before_is_respelt_alone():
    for char in map(chr, range(0x20000)):
        for second in unicodedata.normalize("NFD", char)[1:]:
            is_joined = unicodedata.normalize("NFC", char) == char
            assert not is_joined or forms.respell(second, 1) is None, hex(ord(char))


@pytest.mark.parametrize("kernels", made.COMPILED[:1])
@pytest.mark.parametrize("version", [1, 2])
def test_the_compiled_shortcut_gives_the_normal_form(kernels, version):
    model, rules = made.contents(1), replace(made.RULES, form=version)
    with made.using(kernels):
        engine = Engine(rules, made.SYMBOLS, model.network, normalizes=True)
    places = "{0}a", "a{0}", "a{0}b", "a{0}{0}b", "a {0} b"
    texts = [each.format(chr(code)) for code in range(129) for each in places]
    rng, pieces = (
        random.Random(0),
        [*made.WORDS, *" " * 20, *"'`\u0301\u2014\u064e\u0640我ก\u0e34\u2033\u314f가"],
    )
    texts += ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(2000)]
    # More distinct characters than a workspace keeps.
    texts += [f"'{chr(code)}'e{chr(code)}" for code in range(0x80, 0xA000)]
    with made.using(kernels):
        plain = Engine(made.RULES, made.SYMBOLS, model.network)
    expected = plain.run_texts([normalize(text, version) for text in texts])[0]
    assert engine.run_texts(texts)[0].tolist() == expected.tolist()
