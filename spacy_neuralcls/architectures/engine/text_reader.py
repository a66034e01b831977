"""The words of `Classifier.v2`: a Doc's text in its normal form, split by fixed rules.

A Doc's own tokens would not do. spaCy splits one text differently in another form,
and a pipeline that sources the classifier may have other rules or merge tokens.
"""

from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import Any
from weakref import ref

import numpy as np
import srsly
from spacy.attrs import ORTH, SPACY
from spacy.strings import get_string_id
from spacy.tokens import Doc
from thinc.api import deserialize_attr, serialize_attr

from ...runtime.engine import Engine
from ...runtime.forms import LATEST_FORM, find_blanks, normalize, normalize_word
from ...runtime.rules import Rules
from ..normal_docs import is_blank_doc
from .token_rules import symbols

# `doc.text` joins the tokens again, which takes as long as the whole prediction. A Doc
# has no room for its text but `user_data`, which would be saved with it.
# A `WeakKeyDictionary` would run Python code three times for each Doc.
_texts: dict[ref[Doc], str] = {}
_forget = _texts.pop

REMEMBERED_TEXTS = 500_000
_UNREAD: list[str] = []


class TextReader:
    """Splits a Doc's normal text by `rules`. With none, it normalises each token."""

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        is_set: bool = True,
        form: int = LATEST_FORM,
    ) -> None:
        self.rules = rules and replace(rules, form=form)
        self.is_set, self.form = is_set, form
        # By the hash of a Doc's tokens: its words, or `None` if they are its tokens.
        self._words: dict[int, list[str] | None] = {}

    def read(self, doc: Doc) -> Doc:
        """Make a Doc of its words. Training splits a text once, not on each pass."""
        key = hash(doc.to_array([ORTH, SPACY]).tobytes())
        if (words := self._words.get(key, _UNREAD)) is _UNREAD:
            words = self.words(doc)
            keys = np.fromiter(map(get_string_id, words), np.uint64, len(words))
            if np.array_equal(keys, doc.to_array(ORTH)):
                words = None
            if len(self._words) < REMEMBERED_TEXTS:
                self._words[key] = words
        return doc if words is None else Doc(doc.vocab, words)

    def words(self, doc: Doc) -> list[str]:
        if self.rules is None:
            return " ".join(normalize_word(t.text, self.form) for t in doc).split()
        text = normalize(text_of(doc), self.form)
        return [text[start:end] for start, end in self._engine.spans(text)]

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.rules, symbols())

    def __getstate__(self) -> dict[str, Any]:
        state = {"rules": self.rules, "is_set": self.is_set, "form": self.form}
        return state | {"_words": {}}


def remember_text(doc: Doc, text: str) -> Doc:
    _texts[ref(doc, _forget)] = text
    return doc


def text_of(doc: Doc) -> str:
    return _texts.get(ref(doc)) or doc.text


def find_blank_docs(docs: list[Doc]) -> list[int]:
    """Find the positions of the Docs that are blank."""
    known = map(_texts.get, map(ref, docs), repeat(""))
    return [i for i in find_blanks([*known]) if is_blank_doc(docs[i])]


# As an attribute of the thinc model, it is saved and copied with the weights.
@serialize_attr.register(TextReader)
def _to_bytes(_: TextReader, value: TextReader, *where: Any) -> bytes:
    rules = None if value.rules is None else vars(value.rules)
    return srsly.msgpack_dumps(
        {"rules": rules, "is_set": value.is_set, "form": value.form}
    )


@deserialize_attr.register(TextReader)
def _from_bytes(_: TextReader, value: bytes, *where: Any) -> TextReader:
    saved = srsly.msgpack_loads(value)
    rules = None if saved["rules"] is None else Rules(**saved["rules"])
    return TextReader(rules, is_set=saved["is_set"], form=saved.get("form", 1))
