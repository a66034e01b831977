"""Training targets and their weights, stored sparsely so that many labels fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from ...runtime.decisions import CatsTask


@dataclass(frozen=True, eq=False)
class Truth:
    """The true values of some texts, and how much each counts.

    `values` is (texts, labels), with NaN where a label is unknown. A text with no
    labels has the weight 0.
    """

    task: CatsTask
    values: csr_array
    text_weights: np.ndarray
    class_weights: np.ndarray

    @classmethod
    def of(
        cls, task: CatsTask, values: np.ndarray, text_weights: np.ndarray | None = None
    ) -> "Truth":
        """Make it from a dense array, with no class weights."""
        texts, labels = values.shape
        weights = np.ones(texts) if text_weights is None else text_weights
        return cls(task, csr_array(values), weights, np.ones(labels))

    def dense(self) -> tuple[np.ndarray, np.ndarray]:
        """The values, and the weight of each: (texts, labels). It suits a batch."""
        values = self.values.toarray()
        return values, self._weigh(values, self._row_weights[:, None], slice(None))

    def column(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        """One label's values, and the weight of each: (texts,)."""
        columns, values = self._by_column, np.zeros(self.values.shape[0])
        own = slice(*columns.indptr[label : label + 2])
        values[columns.indices[own]] = columns.data[own]
        return values, self._weigh(values, self._row_weights, label)

    def _weigh(
        self, values: np.ndarray, row_weights: np.ndarray, labels: int | slice
    ) -> np.ndarray:
        weights = row_weights * ~np.isnan(values)
        if self.task == "multilabel":
            weights *= 1 + np.nan_to_num(values) * (self.class_weights[labels] - 1)
        return weights

    @cached_property
    def _row_weights(self) -> np.ndarray:
        if self.task != "textcat":
            return self.text_weights
        return self.text_weights * np.nan_to_num(self.values @ self.class_weights)

    @cached_property
    def _by_column(self) -> csc_array:
        return self.values.tocsc()
