"""A Doc as a model reads it: each token in its normal form, and no blank ones."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc, Span
from thinc.api import Model

from ..runtime.forms import is_blank, normalize
from .excerpts import excerpts, tree_keys


class Source(NamedTuple):
    """The Doc that another was made from, and the indices of the tokens kept."""

    doc: Doc
    tokens: np.ndarray


_sources: WeakKeyDictionary[Doc, Source] = WeakKeyDictionary()


def is_blank_doc(doc: Doc | Span) -> bool:
    return all(is_blank(token.text) for token in doc)


def normal_doc(doc: Doc, keys: list[str] | None = None) -> Doc:
    """It has the trees under `keys`. A Doc that is normal or blank is not copied."""
    words = [token.text for token in doc]
    text = " ".join(words)
    if normalize(text) in (text, ""):
        return doc
    tokens = np.flatnonzero([not is_blank(word) for word in words])
    (normal,) = excerpts(doc, [tokens], keys or [], respell=normalize)
    _sources[normal] = Source(doc, tokens)
    return normal


def normal_docs(model: Model, docs: list[Doc]) -> list[Doc]:
    """The Docs as they are, unless the model has the attribute `normalize`."""
    if not model.attrs.get("normalize"):
        return docs
    keys = tree_keys(model)
    return [normal_doc(doc, keys) for doc in docs]


def source_of(doc: Doc) -> Source:
    """Any Doc that `normal_doc` did not make is its own source."""
    return _sources.get(doc) or Source(doc, np.arange(len(doc)))
