"""The scikit-learn regressor."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from ..data.arrays import number_columns
from .base import TextEstimator
from .inputs import row_weights
from .stored import Record


class TextRegressor(RegressorMixin, TextEstimator):
    """Predicts one or more numbers for a text. `score` gives R².

    `X` is as for `TextClassifier`, and so are the attributes other than `classes_`.

    Args:
        arch: The network, such as "bilstm", "cnn" or "mlp".
        base: A file from `pretrain`, or `False` for none. English has its own.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        feature_columns: The columns of a frame to read as categories or numbers. By
            default, a frame with numbers has those, and its categories, read so.
        inner_folds: Cross-validate few rows. `False` is quicker, as for a grid search.
        dropout: The share of activations to drop. By default, the recipe chooses it.
        learn_rate: The optimizer's rate. By default, the recipe chooses it.
        max_steps: The most steps of training. By default, they follow the rows.
        lang: The language whose tokenizer to use.
        random_state: The seed of the split and of training, as `seed` is for `train`.
        gpu_id: The GPU to use, or -1 for the CPU.
        verbose: Print what was found in the data, and the steps.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "TextRegressor":
        """Train a new model.

        Args:
            X: The texts, of the shape (rows,) or (rows, columns).
            y: Numbers, of the shape (rows,) or (rows, targets).
            sample_weight: How much each row counts, from 0.
        """
        values, names = number_columns(y)
        rows = values.reshape(len(values), len(names)).tolist()
        targets = [dict(zip(names, row, strict=True)) for row in rows]
        weights = row_weights(sample_weight, len(targets))
        state = {"names": names, "shape": values.shape[1:]}
        self._fit(X, targets, weights, "regression", state)
        return self

    def _restore(self, record: Record) -> None:
        super()._restore(record)
        self._row_shape = record["shape"]

    def predict(self, X: Any) -> np.ndarray:
        """Predict each text's numbers.

        Args:
            X: Texts, with as many columns as in `fit`.

        Returns:
            An array of (rows,) or (rows, targets), as `y` was.
        """
        scores = self._scores(self._texts(X))
        return scores.reshape(len(scores), *self._row_shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
