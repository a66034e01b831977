"""Texts and targets in the forms that scikit-learn's users pass as `X` and `y`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ..messages import listed
from .labels.spellings import fold

_LABEL_SETS = (list, tuple, set, frozenset, np.ndarray)


def column_titles(table: Any) -> list[str] | None:
    """Get a data frame's column names, if they are all strings."""
    titles = list(getattr(table, "columns", ()))
    return titles if titles and all(isinstance(x, str) for x in titles) else None


def table_cells(X: Any) -> np.ndarray:
    """Copy a column or a table into an array of (rows, columns) of objects."""
    cells = np.array(X, dtype=object)
    if cells.ndim not in (1, 2) or cells.shape[1:] == (0,):
        found = "one string" if isinstance(X, str) else type(X).__name__
        raise ValueError(
            f"X must be a list of texts or a table of text columns, but is {found}."
        )
    return cells[:, None] if cells.ndim == 1 else cells


def text_cells(X: Any, features: Sequence[int] = ()) -> np.ndarray:
    """Make an array of (rows, columns) of strings. A missing value is an empty one.

    The columns at the positions `features` are left as they are.
    """
    cells, titles = table_cells(X), column_titles(X)
    for (row, column), cell in np.ndenumerate(cells):
        if isinstance(cell, str) or column in features:
            continue
        if not is_missing(cell):
            place = f" of column {titles[column]!r}" if titles else ""
            raise ValueError(
                f"A column of text must hold only texts, but row {row}{place} is of "
                f"the type {type(cell).__name__}. Mend it, or leave the column out."
            )
        cells[row, column] = ""
    return cells


def is_missing(cell: Any) -> bool:
    """Say whether a cell is `None`, NaN or one of pandas' markers."""
    if isinstance(cell, float | np.floating):
        return bool(np.isnan(cell))
    # The markers cannot be imported without pandas.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


@dataclass(frozen=True)
class LabelCodec:
    """Converts between a user's `y` and a boolean array of (rows, classes).

    `form` is "single" for one label a row, "indicators" or "sparse" for a matrix of 0s
    and 1s of the type `dtype`, or the container of each row's labels, such as `list`.
    """

    classes: np.ndarray
    form: str | type
    dtype: np.dtype | None = None

    @classmethod
    def of(cls, y: Any) -> "LabelCodec":
        if sparse.issparse(y):
            return cls(np.arange(y.shape[1]), "sparse", y.dtype)
        if (container := _container(y)) is not None:
            return cls(MultiLabelBinarizer().fit(y).classes_, container)
        matrix = _as_array(y)
        if matrix.ndim == 2 and matrix.shape[1] > 1:
            titles = column_titles(y)
            classes = np.array(titles, object) if titles else np.arange(matrix.shape[1])
            return cls(classes, "indicators", matrix.dtype)
        labels = _single_labels(y)
        check_classification_targets(labels)
        return cls(np.unique(labels), "single")

    @property
    def names(self) -> list[str]:
        """What the pipeline calls each class."""
        names = [_name(label) for label in self.classes.tolist()]
        if all(name and name == name.strip() for name in names):
            return names
        return [repr(name) for name in names]

    def encode(self, y: Any) -> np.ndarray:
        if self.form == "single":
            return _single_labels(y)[:, None] == self.classes
        if isinstance(self.form, type):
            return MultiLabelBinarizer(classes=self.classes).fit_transform(y) > 0
        matrix = y.toarray() if sparse.issparse(y) else _as_array(y)
        if matrix.shape[1:] != self.classes.shape or not np.isin(matrix, (0, 1)).all():
            raise ValueError(
                f"A y with several columns must hold only 0s and 1s, in "
                f"{len(self.classes)} columns. For numbers, use TextRegressor."
            )
        return matrix.astype(bool)

    def decode(self, chosen: np.ndarray) -> Any:
        if self.form == "single":
            return self.classes[chosen.argmax(axis=1)]
        if isinstance(self.form, type):
            return [self.form(self.classes[row].tolist()) for row in chosen]
        matrix = chosen.astype(self.dtype)
        return sparse.csr_matrix(matrix) if self.form == "sparse" else matrix


def _name(label: Any) -> str:
    """Spell a label as a file would."""
    if isinstance(label, bool):
        return str(label).lower()
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _container(y: Any) -> type | None:
    """Find the type of each row, if `y` lists each row's labels."""
    if getattr(y, "ndim", 1) > 1 or hasattr(y, "columns"):
        return None
    rows = _rows(y)
    if not rows or not all(isinstance(row, _LABEL_SETS) for row in rows):
        return None
    sizes = {len(row) for row in rows}
    is_ordered = not isinstance(rows[0], set | frozenset)
    are_flags = all(label in (0, 1) for row in rows for label in row)
    if is_ordered and len(sizes) == 1 and max(sizes) > 1 and are_flags:
        return None
    return list if isinstance(rows[0], np.ndarray) else type(rows[0])


def _rows(y: Any) -> list[Any]:
    if y is None or isinstance(y, str) or not np.iterable(y):
        raise ValueError(f"y should be a 1d array or a table, but is {y!r}.")
    return y.to_list() if hasattr(y, "to_list") else list(y)


def _as_array(y: Any) -> np.ndarray:
    """Make an array of the values' own type, even from a column of objects."""
    array = np.asarray(y, dtype=object)
    missing = [index[0] for index, x in np.ndenumerate(array) if is_missing(x)]
    if missing:
        raise ValueError(f"y has a missing value in row(s) {listed(missing)}.")
    kinds = {isinstance(value, str) for value in array.flat}
    if len(kinds) > 1:
        raise ValueError("y mixes strings with other values. Give labels of one type.")
    if True in kinds:
        return array
    plain = np.asarray(y)
    return np.array(array.tolist()) if plain.dtype == object else plain


def _single_labels(y: Any) -> np.ndarray:
    return column_or_1d(_as_array(y), warn=True)


def number_columns(y: Any) -> tuple[np.ndarray, list[str]]:
    """Read `y` as finite (rows,) or (rows, targets), and name the targets."""
    if y is None:
        raise ValueError("y should be a 1d array or a table, but is None.")
    values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    count = 1 if values.ndim == 1 else values.shape[1]
    titles: list[Any] = column_titles(y) or [getattr(y, "name", None)]
    return values, distinct_names(titles, count, "value")


def distinct_names(titles: Sequence[Any], count: int, stem: str) -> list[str]:
    """Return `titles` if they can name `count` columns, or else numbered names."""
    usable = {fold(x) for x in titles if isinstance(x, str) and x and x == x.strip()}
    if len(usable) == len(titles) == count:
        return list(titles)
    return [stem] if count == 1 else [f"{stem}_{i}" for i in range(count)]
