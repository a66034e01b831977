"""The feature columns of `neural_textcat`, whose values it reads from each Doc."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from spacy.tokens import Doc

from ...architectures.classifier import Classifier
from ...architectures.engine.text_reader import text_of
from ...runtime.feature_columns import Column, column_logits, find_word, not_a_number
from ..gold import feature_cells
from .column_fitting import fit_columns
from .labeller import Labeller
from .settings import NAME
from .targets import Target


@dataclass(frozen=True)
class FeatureColumns:
    """Fits and applies the columns that are saved with a classifier's weights."""

    classifier: Classifier

    @property
    def fitted(self) -> list[Column]:
        """The columns, with zeros for any label that was added since the fit."""
        columns = []
        for saved in self.classifier.columns:
            added = self.classifier.model.get_dim("nO") - saved["weights"].shape[1]
            weights = np.pad(saved["weights"], ((0, 0), (0, added)))
            columns.append(replace(Column(**saved), weights=weights))
        return columns

    def fit(self, targets: Sequence[Target], labeller: Labeller) -> None:
        """Fit every column that the targets' Docs have."""
        rows = [feature_cells(target.doc) for target in targets]
        if any(rows) or self.classifier.columns:
            texts = [text_of(target.doc) for target in targets]
            columns = fit_columns(rows, texts, labeller.truth(targets))
            self.classifier.columns = [*map(asdict, columns)]

    def check(self, docs: list[Doc]) -> None:
        """Refuse a word in a column of numbers."""
        columns = self.fitted
        for cells in map(feature_cells, docs if columns else ()):
            if name := find_word(columns, cells):
                raise ValueError(f"{NAME}: {not_a_number(name, cells[name])}")

    def append(self, members: np.ndarray, docs: list[Doc]) -> np.ndarray:
        """Add the columns' logits to the Docs' `members`, if there are columns."""
        if not (columns := self.fitted):
            return members
        logits = column_logits(columns, [*map(feature_cells, docs)])
        return np.concatenate([members, logits[None]])
