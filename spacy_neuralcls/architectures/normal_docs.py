"""A Doc as a model reads it: each token in its normal form, and no blank ones."""

from typing import NamedTuple

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc, Span

from ..runtime.forms import is_blank, normalize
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
    """Each token's text, without the time that making its `Token` takes."""
    strings = doc.vocab.strings
    return [strings[key] for key in doc.to_array(ORTH).tolist()]


def kept_words(words: list[str]) -> np.ndarray | None:
    """The indices of those that are not blank, or `None` if they need no change."""
    text = " ".join(words)
    if normalize(text) in (text, ""):
        return None
    return np.flatnonzero([not is_blank(word) for word in words])


def normal_doc(doc: Doc, keys: list[str] | None = None) -> Doc:
    """A normalised copy, with the trees under `keys`, or `doc` if it needs none."""
    if (tokens := kept_words(words_of(doc))) is None:
        return doc
    (normal,) = excerpts(doc, [tokens], keys or [], respell=normalize)
    normal.user_data[SOURCE_KEY] = Source(doc, tokens)
    return normal


class DocReader(View):
    """A model that can read the normal form of each Doc."""

    normalize = Attr(False)

    def normal_docs(self, docs: list[Doc]) -> list[Doc]:
        """Normalise the Docs if the model asks for that."""
        if not self.normalize:
            return docs
        keys = tree_keys(self.model)
        return [normal_doc(doc, keys) for doc in docs]


def source_of(doc: Doc) -> Source:
    """Find the Doc that `normal_doc` made this one from, or else this one."""
    return doc.user_data.get(SOURCE_KEY) or Source(doc, np.arange(len(doc)))
