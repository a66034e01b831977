"""The argument `features`: the cells of feature columns, given beside some texts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..data.cells import cell_text
from ..data.places import IN_MEMORY
from ..messages import InputError, RowNumber, listed
from ..runtime.feature_columns import RowText


def attach_features(texts: list[str], features: Any, names: Sequence[str]) -> list[str]:
    """Give each text its row's cells in the columns called `names`.

    `features` is a data frame, a dict of columns, or a dict for each text.
    """
    if not names:
        raise ValueError("The model has no feature columns. Leave `features` out.")
    columns = [_column(features, name) for name in names]
    for column in columns:
        if len(column) != len(texts):
            raise ValueError(
                f"There are {len(texts):,} text(s), but `features` has "
                f"{len(column):,} row(s)."
            )
    rows: list[str] = []
    for i, (text, *cells) in enumerate(zip(texts, *columns, strict=True)):
        line = RowNumber(i)
        spelt = (cell_text(IN_MEMORY, line, cell) for cell in cells)
        own = dict(zip(names, spelt, strict=True))
        rows.append(RowText.of(text, own, IN_MEMORY, line))
    return rows


def _column(features: Any, name: str) -> list[Any]:
    lacking = f"`features` has no {listed([name])}. For a missing value, give None."
    if isinstance(features, Mapping) or hasattr(features, "columns"):
        # An Arrow table's `columns` are its arrays, and not their names.
        titles = getattr(
            features, "column_names", getattr(features, "columns", features)
        )
        if name not in titles:
            raise ValueError(lacking)
        if (column := np.asarray(features[name], object)).ndim == 1:
            return column.tolist()
    elif isinstance(features, Sequence) and all(
        isinstance(x, Mapping) for x in features
    ):
        for i, row in enumerate(features):
            if name not in row:
                raise InputError(IN_MEMORY, lacking, RowNumber(i))
        return [row[name] for row in features]
    raise ValueError(
        "`features` must be a data frame, a dict of columns, or a dict for each text."
    )
