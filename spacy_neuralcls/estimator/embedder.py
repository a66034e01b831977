"""The scikit-learn transformer that embeds texts by a base."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags

from ..architectures.base.embedder import embed_texts
from ..architectures.base.stored import shipped_base
from ..data.arrays import text_cells
from ..models.model import MAX_TEXT_CHARS, check_texts
from .inputs import check_inputs, join_rows, record_inputs


@dataclass(kw_only=True, repr=False, eq=False)
class TextEmbedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Gives each text a vector from the base alone, so it needs no labels.

    Texts of like meaning get like vectors. `X` is a list, array or Series of texts, or
    a table of text columns, which are joined.

    Args:
        base: A file from `pretrain`, which is read when it is used. By default, the
            English base that ships.

    Attributes:
        n_features_in_: The number of text columns.
        feature_names_in_: Their names, if `X` was a data frame.
    """

    base: str | Path | None = None

    def fit(self, X: Any, y: Any = None) -> "TextEmbedder":
        """Record the columns of `X`. Nothing is learned.

        Args:
            X: The texts, of the shape (rows,) or (rows, columns).
            y: It is ignored.
        """
        record_inputs(self, X, text_cells(X).shape[1])
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed each text.

        Args:
            X: Texts, with as many columns as in any `fit`.

        Returns:
            An array of (rows, width). A row has length 1, or is zeros for no text.
        """
        cells = text_cells(X)
        if hasattr(self, "n_features_in_"):
            check_inputs(self, X, cells)
        return self._embed(join_rows(cells))

    @property
    def _n_features_out(self) -> int:
        return self._embed([]).shape[1]

    def _embed(self, texts: list[str]) -> np.ndarray:
        path = shipped_base("en") if self.base is None else Path(self.base)
        assert path is not None
        return embed_texts(path, check_texts(texts, MAX_TEXT_CHARS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags
