"""spaCy's tokenizer, without its quadratic time on a long run of punctuation."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from types import BuiltinMethodType
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import (
    compile_infix_regex,
    compile_prefix_regex,
    compile_suffix_regex,
    registry,
)
from spacy.vocab import Vocab

from ..architectures.engine.text_reader import remember_text
from ..architectures.engine.token_rules import (
    pattern_source,
    read_rules,
    symbols,
    uses_rules,
)
from ..messages import option
from ..runtime.engine import Engine, native
from ..runtime.rules import METHODS, Pattern

NAME = "spacy_neuralcls.Tokenizer.v1"
NAME_V2 = "spacy_neuralcls.Tokenizer.v2"
NAME_V3 = "spacy_neuralcls.Tokenizer.v3"
LANGUAGE_TOKENIZER = "spacy_neuralcls.LanguageTokenizer.v1"

# spaCy splits whatever is shorter than this, and the engine the rest.
LONG_CHARS = 256
_LONG_CHUNK = re.compile(rf"(?<!\S)(\S{{{LONG_CHARS},}} ?)")


class LinearTokenizer(Tokenizer):
    FOLLOWS_RULES = True

    def __call__(self, text: str) -> Doc:
        if len(text) < LONG_CHARS or max(map(len, [" ", *text.split()])) < LONG_CHARS:
            return remember_text(Tokenizer.__call__(self, text), text)
        if (engine := self._current_engine()) is None:
            return Tokenizer.__call__(self, text)
        docs = [
            make_doc(self.vocab, part, engine.spans(part))
            if i % 2
            else Tokenizer.__call__(self, part)
            for i, part in enumerate(_LONG_CHUNK.split(text))
        ]
        return Doc.from_docs(docs, ensure_whitespace=False, attrs=["ORTH", "NORM"])

    def find_suffix(self, string: str) -> int:
        length = _first_length(self.suffix_search, "search", string)
        return super().find_suffix(string) if length is None else max(length, 0)

    def find_infix(self, string: str) -> Any:
        length = _first_length(self.infix_finditer, "finditer", string)
        return [] if length == -1 else super().find_infix(string)

    def _current_engine(self) -> Engine | None:
        """Find the engine for the present rules, unless they are more than patterns."""
        if (rules := read_rules(self)) is None:
            return None
        engine = vars(self).get("_engine")
        if engine is None or engine.rules != rules:
            engine = self._engine = Engine(rules, symbols())
        return engine


def _first_length(function: Any, method: str, string: str) -> int | None:
    """Match a tokenizer's pattern in C. Give -1 for no match, or `None` if it cannot.

    `re` tries every alternative at every place, which is much of spaCy's time.
    """
    if isinstance(function, BuiltinMethodType) and (find := _finder(function, method)):
        return find(string)
    return None


@lru_cache(maxsize=32)
def _finder(function: BuiltinMethodType, method: str) -> Callable[[str], int] | None:
    if native is None or (source := pattern_source(function, method)) is None:
        return None
    return native.Matcher(Pattern(source, method)).first_length


def make_doc(vocab: Vocab, text: str, spans: list[tuple[int, int]]) -> Doc:
    """Make a Doc from the engine's tokens. A gap after one is its space."""
    starts = [*(start for start, _ in spans), len(text)]
    spaces = [end < after for (_, end), after in zip(spans, starts[1:], strict=True)]
    return Doc(vocab, [text[start:end] for start, end in spans], spaces)


@registry.tokenizers(NAME)
def create_tokenizer() -> Callable[[Language], Tokenizer]:
    return partial(build_tokenizer, LinearTokenizer)


@registry.tokenizers(LANGUAGE_TOKENIZER)
def create_language_tokenizer(
    rules: Callable[[Language], Any] | None = None,
) -> Callable[[Language], Any]:
    """Use the language's own tokenizer, so that a config follows `--nlp.lang ja`.

    `rules` is a tokenizer to use instead for the languages that are split by rules.
    """
    return partial(_language_tokenizer, rules)


def _language_tokenizer(rules: Callable[[Language], Any] | None, nlp: Language) -> Any:
    if rules and uses_rules(str(nlp.lang)):
        return rules(nlp)
    block = {"tokenizer": nlp.default_config["nlp"]["tokenizer"]}
    return registry.resolve(block)["tokenizer"](nlp)


def build_tokenizer(kind: type[LinearTokenizer], nlp: Language) -> Tokenizer:
    """Make a tokenizer of this kind with the language's rules."""
    defaults: Any = nlp.Defaults
    prefixes, suffixes, infixes = defaults.prefixes, defaults.suffixes, defaults.infixes
    return kind(
        nlp.vocab,
        defaults.tokenizer_exceptions,
        compile_prefix_regex(prefixes).search if prefixes else None,
        compile_suffix_regex(suffixes).search if suffixes else None,
        compile_infix_regex(infixes).finditer if infixes else None,
        defaults.token_match,
        defaults.url_match,
    )


def tokenizer_setting(lang: str, name: str = NAME, **settings: bool) -> dict[str, Any]:
    """Name our tokenizer for a config's `[nlp]`, unless the language has its own."""
    return {"tokenizer": {"@tokenizers": name, **settings}} if uses_rules(lang) else {}


def blank_pipeline(lang: str) -> Language:
    """Make a pipeline that only splits texts, as a new narrow classifier's does."""
    try:
        tokenizer = tokenizer_setting(lang, NAME_V3, normalize=False)
        return spacy.blank(lang, config={"nlp": tokenizer})
    except ImportError as error:
        raise ValueError(
            f"Cannot use {option('lang', lang)}, which takes a code such as de: {error}"
        ) from None


def use_linear_time(nlp: Language) -> Language:
    """Replace spaCy's tokenizer with a `LinearTokenizer` of the same rules."""
    stock: Any = nlp.tokenizer
    if type(stock) is Tokenizer:
        patterns = (
            getattr(stock, f"{name}_{method}") for name, method in METHODS.items()
        )
        nlp.tokenizer = LinearTokenizer(
            stock.vocab, stock.rules, *patterns, stock.faster_heuristics
        )
    return nlp
