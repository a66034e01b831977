"""A tokenizer that cuts every form of a text at the same places."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Token
from spacy.util import registry

from ..runtime.forms import is_blank, normalize_characters
from .tokenizer import NAME_V2, LinearTokenizer, build_tokenizer

_RUN = re.compile(r"\S+|\s+")
# A word, its space, and any blanks after that.
_SEGMENT = re.compile(r"(\S*)( ?)(.*)", re.DOTALL)


class NormalTokenizer(LinearTokenizer):
    """Splits the text's normal form, and gives the same pieces of the text itself."""

    # Its rules apply to the normal form, as those of `Classifier.v2` do.
    FOLLOWS_RULES = True

    def __call__(self, text: str) -> Doc:
        if normalize_characters(text) == text:
            return super().__call__(text)
        normal, offsets = _align(text)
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


def _align(text: str) -> tuple[str, list[int]]:
    """The normal form, and the offset in `text` of each of its characters."""
    pieces: list[str] = []
    offsets: list[int] = []
    for run in _RUN.finditer(text):
        start, chunk = run.start(), run[0]
        if chunk.isspace() or normalize_characters(chunk) == chunk:
            pieces.append(chunk)
            offsets += range(*run.span())
            continue
        for first, end in pairwise([0, *_cluster_ends(chunk)]):
            pieces.append(normalize_characters(chunk[first:end]))
            offsets += [start + first] * len(pieces[-1])
    return "".join(pieces), offsets


def _cluster_ends(chunk: str) -> Iterator[int]:
    """Where the chunk can be cut without a change to its normal form."""
    start = None
    for i, char in enumerate(chunk):
        if is_blank(char):
            continue
        if start is None:
            start = i
        elif not (unicodedata.combining(char) or _join(chunk[start:i], char)):
            start = i
            yield i
    yield len(chunk)


def _join(cluster: str, char: str) -> bool:
    """Whether they become one, as Hangul's letters or two single quotes do."""
    apart = normalize_characters(cluster) + normalize_characters(char)
    return normalize_characters(cluster + char) != apart


@registry.tokenizers(NAME_V2)
def create_tokenizer_v2() -> Callable[[Language], Tokenizer]:
    return partial(build_tokenizer, NormalTokenizer)
