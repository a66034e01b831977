"""Telling the columns of `X` that hold text from those with numbers and categories."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from ..data.arrays import column_titles, is_missing, table_cells
from ..messages import listed

# Strings are categories if each different one is on so many rows, on average.
MIN_REPEATS = 4


def find_features(X: Any, asked: str | Sequence[str] | None) -> list[int]:
    """Find the positions of the feature columns. The other columns are text.

    They are the columns of numbers or flags, and those that were `asked` for. Where
    none was, and there are numbers, they are the columns of categories too. So a table
    of nothing but strings is all text.
    """
    columns = [[x for x in column if not is_missing(x)] for column in table_cells(X).T]
    found = {i for i, column in enumerate(columns) if _is_numeric(column)}
    if asked is not None:
        titles = column_titles(X) or []
        for name in [asked] if isinstance(asked, str) else asked:
            if name not in titles:
                raise ValueError(f"X has no column {name!r}, only {listed(titles)}.")
            found.add(titles.index(name))
    elif found:
        kinds = [str(x).lower() for x in getattr(X, "dtypes", [""] * len(columns))]
        strings = [i for i in range(len(columns)) if i not in found]
        # The column with the most characters is a text, however often it repeats.
        strings.sort(key=lambda i: sum(len(str(x)) for x in columns[i]))
        found.update(
            i
            for i in strings[:-1]
            if kinds[i].startswith(("categor", "enum")) or _repeats(columns[i])
        )
    if len(found) == len(columns):
        raise ValueError("X must have a column that holds only texts, but has none.")
    return sorted(found)


def _is_numeric(cells: list[Any]) -> bool:
    return 2 * sum(isinstance(x, Number | np.bool_) for x in cells) > len(cells)


def _repeats(cells: list[Any]) -> bool:
    are_strings = all(isinstance(cell, str) for cell in cells)
    return are_strings and 0 < MIN_REPEATS * len(set(cells)) <= len(cells)
