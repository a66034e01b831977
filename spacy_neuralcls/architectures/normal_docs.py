"""A Doc as a model reads it: each token in its normal form, and no blank ones."""

from functools import partial
from typing import NamedTuple

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc, Span

from ..runtime.forms import LATEST_FORM, is_blank, normalize_word
from .excerpts import excerpts, tree_keys
from .views import Attr, View

# In the `user_data` of a normal Doc, which never leaves the model.
SOURCE_KEY = "spacy_neuralcls.source"


class Source(NamedTuple):
    """The Doc that another was made from, and the indices of the tokens kept."""

    doc: Doc
    tokens: np.ndarray


def is_blank_doc(doc: Doc | Span) -> bool:
    return all(is_blank(token.text) for token in doc)


def words_of(doc: Doc) -> list[str]:
    """List each token's text, without the time that making its `Token` takes."""
    strings = doc.vocab.strings
    return [strings[key] for key in doc.to_array(ORTH).tolist()]


def kept_words(words: list[str], form: int) -> np.ndarray | None:
    """Find the words that have a normal form, or `None` if they need no change."""
    text = " ".join(words)
    if normalize_word(text, form) in (text, ""):
        return None
    return np.flatnonzero([bool(normalize_word(word, form)) for word in words])


def normal_doc(doc: Doc, keys: list[str] | None = None, form: int = 1) -> Doc:
    """Make a normalised copy with the trees under `keys`, unless `doc` needs none."""
    if (tokens := kept_words(words_of(doc), form)) is None:
        return doc
    respell = partial(normalize_word, form=form)
    (normal,) = excerpts(doc, [tokens], keys or [], respell=respell)
    normal.user_data[SOURCE_KEY] = Source(doc, tokens)
    return normal


class DocReader(View):
    """A model that can read the normal form of each Doc."""

    normalize = Attr(False)
    # The version of that form. A model that was saved without one reads the first.
    form = Attr(1)

    def use_latest_form(self) -> None:
        """Read the latest normal form, as a model whose weights are new does."""
        self.form = LATEST_FORM

    def normal_docs(self, docs: list[Doc]) -> list[Doc]:
        """Normalise the Docs if the model asks for that."""
        if not self.normalize:
            return docs
        keys = tree_keys(self.model)
        return [normal_doc(doc, keys, self.form) for doc in docs]


def source_of(doc: Doc) -> Source:
    """Find the Doc that `normal_doc` made this one from, or else this one."""
    return doc.user_data.get(SOURCE_KEY) or Source(doc, np.arange(len(doc)))
