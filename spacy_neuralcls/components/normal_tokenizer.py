"""A tokenizer that cuts every form of a text at the same places."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Token
from spacy.util import registry

from ..architectures.engine.text_reader import remember_text
from ..runtime.forms import (
    is_blank,
    normalize_characters,
    space_characters,
    spaced_offsets,
)
from .tokenizer import LONG_CHARS, NAME_V2, NAME_V3, LinearTokenizer, build_tokenizer

_RUN = re.compile(r"\S+|\s+")
# A word, its space, and any blanks after that.
_SEGMENT = re.compile(r"(\S*)( ?)(.*)", re.DOTALL)
# Whether a character joins a cluster depends on no more of that than this.
CLUSTER_CONTEXT = 8


class NormalTokenizer(LinearTokenizer):
    """Splits the text's normal form, and gives the same pieces of the text itself.

    Attributes:
        form: The version of the normal form, or `None` to split the text as it is.
        by_character: Whether each character is a token, in scripts with no spaces.
    """

    # Its rules apply to the normal form, as those of `Classifier.v2` do.
    FOLLOWS_RULES = True
    form: int | None = 1
    by_character = False

    def __call__(self, text: str) -> Doc:
        if not self.form and len(text) < LONG_CHARS and text.isascii():
            return remember_text(Tokenizer.__call__(self, text), text)
        normal, offsets = _align(text, self.form) if self.form else (text, None)
        if self.by_character and (spaced := space_characters(normal)) != normal:
            before = [*offsets, len(text)] if offsets else range(len(text) + 1)
            normal, offsets = spaced, [before[i] for i in spaced_offsets(normal)]
        if offsets is None:
            return super().__call__(text)
        return remember_text(self._cut_alike(text, normal, offsets), text)

    def __reduce__(self) -> tuple:
        settings = {"form": self.form, "by_character": self.by_character}
        return *super().__reduce__()[:2], settings

    def _cut_alike(self, text: str, normal: str, offsets: list[int]) -> Doc:
        """Cut `text` where the rules cut `normal`, whose characters have `offsets`."""
        firsts: dict[int, Token] = {}
        for token in super().__call__(normal):
            if not token.is_space:
                firsts.setdefault(offsets[token.idx], token)
        bounds = [*firsts, len(text)]
        words, spaces, norms = [], [], {}
        if lead := text[: bounds[0]]:
            words, spaces = [lead], [False]
        for start, end in pairwise(bounds):
            word, space, blanks = _SEGMENT.findall(text, start, end)[0]
            norms[len(words)] = firsts[start].norm_
            words += [word, blanks] if blanks else [word]
            spaces += [bool(space), False] if blanks else [bool(space)]
        doc = Doc(self.vocab, words, spaces)
        for token in doc:
            if token.i in norms:
                token.norm_ = norms[token.i]
            else:
                # Trees and tables of tags then pass over invisible tokens too.
                token.lex.is_space = True
        return doc


def _align(text: str, form: int) -> tuple[str, list[int] | None]:
    """Normalise the characters, and give each one's offset in `text` if any changed."""
    if normalize_characters(text, form) == text:
        return text, None
    pieces: list[str] = []
    offsets: list[int] = []
    for run in _RUN.finditer(text):
        start, chunk = run.start(), run[0]
        if chunk.isspace() or normalize_characters(chunk, form) == chunk:
            pieces.append(chunk)
            offsets += range(*run.span())
            continue
        for first, end in pairwise([0, *_cluster_ends(chunk, form)]):
            pieces.append(normalize_characters(chunk[first:end], form))
            offsets += [start + first] * len(pieces[-1])
    return "".join(pieces), offsets


def _cluster_ends(chunk: str, form: int) -> Iterator[int]:
    """Find where the chunk can be cut without a change to its normal form."""
    start = None
    for i, char in enumerate(chunk):
        if is_blank(char):
            continue
        if start is None:
            start = i
        elif not unicodedata.combining(char):
            cluster = chunk[max(start, i - CLUSTER_CONTEXT) : i]
            if not _join(cluster, char, form):
                start = i
                yield i
    yield len(chunk)


def _join(cluster: str, char: str, form: int) -> bool:
    """Whether they become one, as Hangul's letters or two single quotes do."""
    apart = normalize_characters(cluster, form) + normalize_characters(char, form)
    return normalize_characters(cluster + char, form) != apart


@registry.tokenizers(NAME_V2)
def create_tokenizer_v2() -> Callable[[Language], Tokenizer]:
    """Make a tokenizer that cuts a text where `.v1` cuts its first normal form."""
    return partial(_build, 1, False)


@registry.tokenizers(NAME_V3)
def create_tokenizer_v3(
    normalize: bool = True, by_character: bool = True
) -> Callable[[Language], Tokenizer]:
    """Make a tokenizer for the second normal form, and for scripts with no spaces."""
    return partial(_build, 2 if normalize else None, by_character)


def _build(form: int | None, by_character: bool, nlp: Language) -> Tokenizer:
    tokenizer: Any = build_tokenizer(NormalTokenizer, nlp)
    tokenizer.form, tokenizer.by_character = form, by_character
    return tokenizer
