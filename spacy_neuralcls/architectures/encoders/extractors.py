"""Ready-made functions from a Doc to numbers, for `Features`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from spacy.tokens import Doc
from spacy.util import registry

from ...runtime import forms
from ..checks import check_choice, check_flags
from ..normal_docs import normal_doc

# The version of the normal form that `normalize` means.
Form = Literal[1, 2]

Extractor = Callable[[Doc], Sequence[float]]
Statistic = Literal["length", "capitals", "digits", "urls", "punctuation"]

STATISTICS_NAME = "spacy_neuralcls.text_statistics.v1"
WORD_LIST_NAME = "spacy_neuralcls.word_list.v1"


def _length(doc: Doc, text: str) -> list[float]:
    return [math.log1p(len(doc)), math.log1p(len(text))]


def _capitals(doc: Doc, text: str) -> list[float]:
    shouted = sum(token.is_upper and len(token) > 1 for token in doc)
    return [_share(str.isupper, text), shouted / len(doc)]


def _digits(doc: Doc, text: str) -> list[float]:
    return [_share(str.isdigit, text), math.log1p(sum(t.like_num for t in doc))]


def _urls(doc: Doc, text: str) -> list[float]:
    urls, emails = sum(t.like_url for t in doc), sum(t.like_email for t in doc)
    return [math.log1p(urls), math.log1p(emails)]


def _punctuation(doc: Doc, text: str) -> list[float]:
    counts = text.count("!"), text.count("?"), sum(t.is_currency for t in doc)
    return [sum(t.is_punct for t in doc) / len(doc), *map(math.log1p, counts)]


def _share(test: Callable[[str], bool], text: str) -> float:
    return sum(map(test, text)) / len(text)


# Saved weights depend on these numbers and their order: a change needs a new version.
STATISTICS: dict[Statistic, Callable[[Doc, str], list[float]]] = {
    "length": _length,
    "capitals": _capitals,
    "digits": _digits,
    "urls": _urls,
    "punctuation": _punctuation,
}


@registry.misc(STATISTICS_NAME)
def create_text_statistics(
    include: list[Statistic] = [*STATISTICS],  # noqa: B006 (copied below)
    normalize: bool = False,
    form: Form = 1,
) -> Extractor:
    """Make an extractor of counts and shares that describe how a text is written."""
    check_flags(STATISTICS_NAME, normalize=normalize)
    if not include:
        raise ValueError(f"{STATISTICS_NAME}: include must list at least one name.")
    for name in include:
        check_choice(STATISTICS_NAME, Statistic, include=name)
    extractor = partial(_text_statistics, [x for x in STATISTICS if x in include])
    return partial(_on_normal_doc, extractor, form) if normalize else extractor


def _on_normal_doc(extractor: Extractor, form: Form, doc: Doc) -> Sequence[float]:
    return extractor(normal_doc(doc, form=form))


def _text_statistics(names: list[Statistic], doc: Doc) -> list[float]:
    # Without the spaces, a sentence scores the same inside a text as alone.
    text = "".join(token.text for token in doc)
    return [value for name in names for value in STATISTICS[name](doc, text)]


@registry.misc(WORD_LIST_NAME)
def create_word_list(
    words: list[str], normalize: bool = False, form: Form = 1
) -> Extractor:
    """Make an extractor of whether a text has any of these phrases, and how often."""
    if not words or not all(isinstance(word, str) and word.strip() for word in words):
        raise ValueError(
            f"{WORD_LIST_NAME}: words must list at least one string and no blank "
            f"one, but is {words!r}."
        )
    check_flags(WORD_LIST_NAME, normalize=normalize)
    if normalize:
        words = [forms.normalize_word(word, form) for word in words]
    entries = {" ".join(word.casefold().split()) for word in words}
    extractor = partial(_word_list, entries, max(map(len, entries)))
    return partial(_on_normal_doc, extractor, form) if normalize else extractor


def _word_list(entries: set[str], longest: int, doc: Doc) -> list[float]:
    # An entry is matched as text, since the tokenizer may cut it anywhere.
    matches = 0
    open_phrases: list[str] = []
    for token in doc:
        if not token.is_space:
            word = token.text.casefold()
            open_phrases = [p + word for p in (*open_phrases, "") if len(p) < longest]
            matches += sum(phrase in entries for phrase in open_phrases)
        if token.is_space or token.whitespace_:
            open_phrases = [phrase.rstrip() + " " for phrase in open_phrases]
    return [float(matches > 0), matches / len(doc)]
