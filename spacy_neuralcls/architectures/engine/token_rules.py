"""spaCy's tokenizers and strings, in the form that the engine takes them."""

import functools
import re
from typing import Any

import numpy as np
import spacy
from spacy.attrs import ORTH, intify_attrs
from spacy.lang.zh import ChineseTokenizer
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.symbols import IDS as SYMBOLS
from spacy.tokenizer import Tokenizer

from ...runtime.parts import Symbols
from ...runtime.rules import METHODS, Rules

# Every character is a token, which is spaCy's default for Chinese.
BY_CHARACTER = Rules({"infix": r"(?<=\S)(?=\S)"}, {}, faster_heuristics=True)


def read_rules(tokenizer: Any) -> Rules | None:
    """Read a tokenizer's patterns and special cases, if they decide all its tokens."""
    if type(tokenizer) is ChineseTokenizer and tokenizer.segmenter == "char":
        return BY_CHARACTER
    # A subclass may do anything, unless it says otherwise.
    kind = type(tokenizer)
    if kind is not Tokenizer and "FOLLOWS_RULES" not in vars(kind):
        return None
    patterns = {}
    for name, method in METHODS.items():
        if (function := getattr(tokenizer, f"{name}_{method}")) is None:
            continue
        if (source := pattern_source(function, method)) is None:
            return None
        patterns[name] = source
    specials = {text: _lengths(tokens) for text, tokens in tokenizer.rules.items()}
    return Rules(patterns, specials, tokenizer.faster_heuristics)


def pattern_source(function: Any, method: str) -> str | None:
    """Give the regular expression whose `method` a function is, if it is that."""
    pattern = getattr(function, "__self__", None)
    if not isinstance(pattern, re.Pattern) or function.__name__ != method:
        return None
    if pattern.flags != re.UNICODE and re.compile(pattern.pattern) != pattern:
        return None
    return pattern.pattern


@functools.cache
def uses_rules(lang: str) -> bool:
    """Say whether the language's default tokenizer is spaCy's rule-based one."""
    config = spacy.util.get_lang_class(lang).default_config
    return config["nlp"]["tokenizer"]["@tokenizers"] == "spacy.Tokenizer.v1"


@functools.cache
def default_rules(lang: str) -> Rules | None:
    if lang == "zh":
        return BY_CHARACTER
    return (
        read_rules(spacy.blank(lang).tokenizer) if lang and uses_rules(lang) else None
    )


@functools.cache
def symbols() -> Symbols:
    names = [name for name in SYMBOLS if name]
    hashes = np.array([*map(hash_string, names)], np.uint64)
    return Symbols(hashes, np.array([SYMBOLS[name] for name in names], np.uint32))


def _lengths(tokens: list[dict]) -> list[int]:
    specs = (t if ORTH in t else intify_attrs(t, _do_deprecated=True) for t in tokens)
    return [len(spec[ORTH]) for spec in specs if spec[ORTH]]
