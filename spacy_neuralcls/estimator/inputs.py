"""Turn scikit-learn's arguments into rows and texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_array

from ..data.arrays import column_titles, distinct_names
from ..data.cells import join_text
from ..data.labels.spellings import fold
from ..data.options import ReadOptions
from ..data.places import IN_MEMORY
from ..messages import listed

WEIGHT_COLUMN = "sample_weight"


def row_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    """Check `sample_weight`, and return a float for each row."""
    if sample_weight is None:
        return None
    if np.ndim(sample_weight) == 0:
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, input_name=WEIGHT_COLUMN)
    if weights.ndim > 1:
        raise ValueError("sample_weight must have one number for each row.")
    return weights.astype(float)


def training_rows(
    cells: np.ndarray,
    titles: list[str] | None,
    targets: list[dict[str, Any]],
    weights: np.ndarray | None,
    features: Sequence[int],
) -> tuple[list[dict[str, Any]], ReadOptions]:
    """Make rows to train on, with the columns that a saved model will look for."""
    taken = {*map(fold, targets[0]), WEIGHT_COLUMN}
    columns = distinct_names(titles or (), cells.shape[1], "text")
    while taken.intersection(map(fold, columns)):
        columns = [f"{name}_text" for name in columns]
    rows = [
        dict(zip(columns, texts, strict=True)) | target
        for texts, target in zip(cells.tolist(), targets, strict=True)
    ]
    if weights is not None:
        for row, weight in zip(rows, weights.tolist(), strict=True):
            row[WEIGHT_COLUMN] = weight
    return rows, ReadOptions(
        text_columns=[x for i, x in enumerate(columns) if i not in features],
        feature_columns=[columns[i] for i in features],
        label_columns=tuple(targets[0]),
        weight_column=None if weights is None else WEIGHT_COLUMN,
    )


def record_inputs(estimator: Any, X: Any, columns: int) -> None:
    """Record the columns of `X` on an estimator that is being fitted."""
    estimator.n_features_in_ = columns
    vars(estimator).pop("feature_names_in_", None)
    if titles := column_titles(X):
        estimator.feature_names_in_ = np.array(titles, object)


def check_inputs(estimator: Any, X: Any, cells: np.ndarray) -> None:
    """Refuse an `X` with other columns than `record_inputs` saw."""
    expected = [*getattr(estimator, "feature_names_in_", ())]
    check_columns("X", column_titles(X), expected)
    if len(cells) and cells.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {cells.shape[1]} column(s), but fit had {estimator.n_features_in_}."
        )


def check_columns(name: str, titles: list[str] | None, expected: list[str]) -> None:
    """Refuse a frame whose columns are not those that `fit` had."""
    if titles and expected and titles != expected:
        raise ValueError(
            f"{name} has the columns {listed(titles)}, but fit had {listed(expected)}."
        )


def join_rows(cells: np.ndarray, features: Sequence[int] = ()) -> list[str]:
    """Join each row's cells into one text, but for those of the `features`."""
    rows = np.delete(cells, [*features], axis=1).tolist()
    return [join_text(IN_MEMORY, i, row) for i, row in enumerate(rows)]
