"""What an `Embed` layer saves beside its torch module."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np

from ..views import Attr, View

LAYER_NAME = "spacy_neuralcls.Embed"


class OwnVectors(TypedDict):
    """A table of word vectors in int8, of which only a row's direction counts.

    `keys` are sorted, and `rows` has each one's row of `codes`. The rows that matter
    most come first.
    """

    keys: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    by_lower: bool


class Embedding(View):
    """The settings and vectors of an `Embed`. Any other layer reads as having none."""

    ngram_sizes = Attr[Sequence[int]](())
    word_pairs = Attr(False)
    include_static_vectors = Attr(False)
    # Whether it embeds the normal form of each word, not its spelling.
    normalizes = Attr(False)
    # Whether initialisation fills `own_vectors`. If not, it reads the vocab's.
    copies_vectors = Attr(False)
    max_vectors = Attr[int | None](None)
    own_vectors = Attr[OwnVectors | None](None)
    pca_start = Attr(False)
    # The rows' learning rate, always and beside vectors. `None` works one out.
    learn_rate_scale = Attr[float | None](None)
    scale_with_vectors = Attr[float | None](None)
    # The rows' learning rate over a base or vectors, which comes before those two.
    scale_from_base = Attr[float | None](None)
    # The base whose weights it was initialised with. A `Path` is not saved.
    base = Attr[Path | None](None)
    # The lower-case words whose spelling it must not learn. A set is not saved.
    private = Attr[frozenset[str]](frozenset())
