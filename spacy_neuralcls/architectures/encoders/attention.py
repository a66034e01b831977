"""`doc._.attention`: the weight that each classifier's pooling gave each token."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from spacy.attrs import IDX
from spacy.tokens import Doc
from thinc.api import Model

from ...nn.pooling import recording_attention
from ..normal_docs import source_of

# In `doc.user_data`, which travels with a Doc from a worker process.
KEY = "spacy_neuralcls.attention"


def add_extension() -> None:
    if not Doc.has_extension("attention"):
        Doc.set_extension("attention", getter=read_attention)


def read_attention(doc: Doc) -> dict[str, list[float]]:
    """Give each token's weight, under the name of each component."""
    if not len(doc):
        # The stock components do not show their model a batch of empty texts.
        return defaultdict(list)
    starts = doc.to_array(IDX)
    found = {}
    for name, (offsets, weights) in doc.user_data.get(KEY, {}).items():
        # By offset, so that tokens merged since then have the sum of their weights.
        tokens = starts.searchsorted(offsets, side="right") - 1
        found[name] = np.bincount(tokens, weights, len(doc)).tolist()
    return found


class AttentionWriter:
    """Writes the attention of an encoder's pooling to the Docs. It is not saved.

    The stock components annotate from their model's scores alone, so the encoder
    has to write its weights itself.
    """

    def __init__(self) -> None:
        # The key in `doc._.attention`: the config's, or else the component's name.
        self.name: str | None = None
        self.component_name: str | None = None
        add_extension()

    @contextlib.contextmanager
    def writing(self, docs: list[Doc]) -> Iterator[None]:
        """Write to `docs` the attention of the prediction that is made inside it."""
        if (name := self.name or self.component_name) is None:
            yield
            return
        with recording_attention() as found:
            yield
        (weights,) = found
        parts = weights.cpu().split([len(doc) for doc in docs])
        for (doc, tokens), part in zip(map(source_of, docs), parts, strict=True):
            entry = doc.to_array(IDX)[tokens].tolist(), part.tolist()
            doc.user_data.setdefault(KEY, {})[name] = entry
        # An unpickled pipeline has not been through its builders.
        add_extension()


def attention_writers(encode: Model) -> list[AttentionWriter]:
    """List the writers of the encoder, and of any that it wraps."""
    layers = encode.walk()
    return [node.attrs["attention"] for node in layers if "attention" in node.attrs]
