"""spaCy's tokenizer, without its quadratic time on a long run of punctuation."""

import re
from collections.abc import Callable

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab

from ..architectures.token_rules import read_rules, symbols
from ..runtime.engine import Engine

NAME = "spacy_neuralcls.Tokenizer.v1"

# spaCy splits whatever is shorter than this, and the engine the rest.
LONG_CHARS = 256
_LONG_CHUNK = re.compile(rf"(?<!\S)(\S{{{LONG_CHARS},}} ?)")


class LinearTokenizer(Tokenizer):
    FOLLOWS_RULES = True

    @classmethod
    def like(cls, tokenizer: Tokenizer) -> "LinearTokenizer":
        return cls(
            tokenizer.vocab,
            tokenizer.rules,
            tokenizer.prefix_search,
            tokenizer.suffix_search,
            tokenizer.infix_finditer,
            tokenizer.token_match,
            tokenizer.url_match,
            tokenizer.faster_heuristics,
        )

    def __call__(self, text: str) -> Doc:
        if len(text) < LONG_CHARS or max(map(len, [" ", *text.split()])) < LONG_CHARS:
            return Tokenizer.__call__(self, text)
        if (engine := self._current_engine()) is None:
            return Tokenizer.__call__(self, text)
        docs = [
            make_doc(self.vocab, part, engine.spans(part))
            if i % 2
            else Tokenizer.__call__(self, part)
            for i, part in enumerate(_LONG_CHUNK.split(text))
        ]
        return Doc.from_docs(docs, ensure_whitespace=False, attrs=["ORTH", "NORM"])

    def _current_engine(self) -> Engine | None:
        """Rules can be changed at any time. `None` if they are more than patterns."""
        if (rules := read_rules(self)) is None:
            return None
        engine = vars(self).get("_engine")
        if engine is None or engine.rules != rules:
            engine = self._engine = Engine(rules, symbols())
        return engine


def make_doc(vocab: Vocab, text: str, spans: list[tuple[int, int]]) -> Doc:
    """From the engine's tokens. A gap after one is its space."""
    starts = [*(start for start, _ in spans), len(text)]
    spaces = [end < after for (_, end), after in zip(spans, starts[1:], strict=True)]
    return Doc(vocab, [text[start:end] for start, end in spans], spaces)


@registry.tokenizers(NAME)
def create_tokenizer() -> Callable[[Language], Tokenizer]:
    return _create


def _create(nlp: Language) -> Tokenizer:
    return LinearTokenizer.like(registry.tokenizers.get("spacy.Tokenizer.v1")()(nlp))


def use_linear_time(nlp: Language) -> Language:
    if type(nlp.tokenizer) is Tokenizer:
        nlp.tokenizer = LinearTokenizer.like(nlp.tokenizer)
    return nlp
