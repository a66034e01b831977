import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.forms import normalize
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


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=TEXTS)
def test_canonical_forms_are_one_and_it_is_final(text):
    plain = normalize(text)
    assert normalize(plain) == plain
    for form in ("NFC", "NFD"):
        assert normalize(unicodedata.normalize(form, text)) == plain


@pytest.mark.parametrize("kernels", made.COMPILED[:1])
def test_the_compiled_shortcut_gives_the_normal_form(kernels):
    model = made.contents(1)
    with made.using(kernels):
        engine = Engine(made.RULES, made.SYMBOLS, model.network, normalizes=True)
    forms = "{0}a", "a{0}", "a{0}b", "a{0}{0}b", "a {0} b"
    texts = [form.format(chr(code)) for code in range(129) for form in forms]
    rng, pieces = random.Random(0), [*made.WORDS, *" " * 20, *"'`\u0301\u2014"]
    texts += ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(2000)]
    with made.using(kernels):
        plain = Engine(made.RULES, made.SYMBOLS, model.network)
    expected = plain.run_texts([*map(normalize, texts)])[0]
    assert engine.run_texts(texts)[0].tolist() == expected.tolist()
