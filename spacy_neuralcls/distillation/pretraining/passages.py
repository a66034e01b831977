"""Plain texts as short passages, which are the samples of pretraining."""

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...runtime.forms import normalize

# A teacher's cost grows faster than a text's length, and its word targets do not.
MAX_TOKENS = 64
MAX_WORD_CHARS = 40
SENTENCE_ENDS = frozenset(".!?\u3002")


class Passage(NamedTuple):
    """A text and its words, each with the offset at which it starts."""

    text: str
    words: list[str]
    starts: list[int]

    @classmethod
    def of_word(cls, word: str) -> "Passage":
        return cls(word, [word], [0])


def read_passages(nlp: Language, texts: Iterable[str]) -> list[Passage]:
    """Cut the texts into distinct passages, in an order that is random but fixed."""
    passages = {each.text: each for text in texts for each in _cut(nlp, text)}
    shuffled = list(passages.values())
    random.Random(0).shuffle(shuffled)
    return shuffled


def label_passages(nlp: Language, docs: Iterable[Doc]) -> list[tuple[Passage, str]]:
    """Cut labelled Docs into passages, each with its Doc's label."""
    return [
        (passage, max(doc.cats, key=doc.cats.__getitem__))
        for doc in docs
        for passage in _cut(nlp, doc.text)
    ]


def _cut(nlp: Language, text: str) -> Iterator[Passage]:
    """Cut a long text after the last whole sentence that fits, where there is one."""
    text = normalize(text)
    tokens = [
        (token.text, token.idx)
        for token in nlp.tokenizer(text)
        if not token.is_space and len(token) <= MAX_WORD_CHARS
    ]
    first = 0
    while part := tokens[first : first + MAX_TOKENS]:
        ends = [i + 1 for i, (word, _) in enumerate(part) if word in SENTENCE_ENDS]
        if ends and first + len(part) < len(tokens):
            part = part[: ends[-1]]
        start, (last, last_start) = part[0][1], part[-1]
        yield Passage(
            text[start : last_start + len(last)],
            [word for word, _ in part],
            [offset - start for _, offset in part],
        )
        first += len(part)
