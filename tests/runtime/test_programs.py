"""The compiled regular expressions against Python's `re`, through the tokenizer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.native.programs import compile_pattern
from spacy_neuralcls.runtime.rules import METHODS, Rules
from tests.runtime.random_models import COMPILED, SYMBOLS, using

pytestmark = pytest.mark.skipif(not COMPILED, reason="the engine is not compiled")

CHARS = st.sampled_from(
    [
        "a",
        "b",
        "é",
        "1",
        "-",
        ".",
        "[ab]",
        "[^a]",
        "[^aé]",
        "[à-ÿ1]",
        r"\d",
        r"\w",
        r"\W",
    ]
)
REPEATS = st.sampled_from(["*", "+", "?", "{2}", "{1,3}", "{2,}"])
ATOMS = (
    CHARS
    | st.builds("{}{}".format, CHARS, REPEATS)
    | st.sampled_from(["^", "$"])
    | st.builds("(?<{}{})".format, st.sampled_from("=!"), CHARS)
)
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, max_size=3).map("".join)
        | st.lists(inner, min_size=2, max_size=6).map("|".join).map("({})".format)
        | st.builds("(?:{}{}){}".format, CHARS, inner, REPEATS)
        | st.builds("(?{}{})".format, st.sampled_from("=!"), inner.filter(bool))
    ),
    max_leaves=8,
)


def both(patterns):
    for kernels in (COMPILED[0], "numpy"):
        with using(kernels):
            yield Engine(Rules(patterns, {}, True), SYMBOLS)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    patterns=st.dictionaries(st.sampled_from([*METHODS]), PATTERNS, min_size=1),
    text=st.text("aab1é٣-._ \n", max_size=14),
)
def test_matches_as_re_does(patterns, text):
    assert all(map(compile_pattern, patterns.values()))
    compiled, oracle = both({"infix": "-"} | patterns)
    assert compiled.spans(text) == oracle.spans(text)


@pytest.mark.parametrize(
    "infix", [r"(?i)B", r"(.)\1", r"b+?", r"\b-", "(?:b*)+", "(?i:B)"]
)
def test_leaves_the_rest_to_re(infix):
    assert compile_pattern(infix) is None
    compiled, oracle = both({"infix": infix})
    assert len(oracle.spans("abb-c")) > 1
    assert compiled.spans("abb-c") == oracle.spans("abb-c")


def test_leaves_a_deep_match_to_re():
    compiled, _ = both({"infix": "(?:ab)+"})
    assert compiled.spans("x" + "ab" * 5000 + "y") == [
        (0, 1),
        (1, 10001),
        (10001, 10002),
    ]


def test_an_invalid_pattern_is_named():
    for engine in both({"infix": "("}):
        with pytest.raises(ValueError, match="pattern is invalid"):
            engine.spans("a")
