"""Feature columns: the numbers and categories that add to a text's logits."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..messages import InputError, listed
from .checks import check_array, check_ascending, require

# A row's cells by column. A column that it leaves out is unknown, and adds nothing.
Cells = Mapping[str, Any]

NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
MAX_NUMBER = 1e100
# What programs and people write for a missing value, in lower case.
MISSING = {"", "-", "?", "n/a", "#n/a", "na", "<na>", "nan", "nat", "none", "null"}
FLAGS = {"true": 1.0, "false": 0.0}


class RowText(str):
    """A text with its row's `cells`, which so reach a model through any batching.

    `path` and `line` are where the row was read, for a message.
    """

    cells: Cells
    path: Path
    line: int | None

    @classmethod
    def of(cls, text: str, cells: Cells, path: Path, line: int | None) -> "RowText":
        made = cls(text)
        made.cells, made.path, made.line = cells, path, line
        return made


def read_value(cell: Any) -> str | float:
    """Read a cell as a number, or as a word in lower case. A missing one is "".

    So the value is the same whether it came from CSV, from JSON or from a data frame.
    """
    text = " ".join(str(cell).replace("\N{MINUS SIGN}", "-").casefold().split())
    if NUMBER.fullmatch(text) and abs(float(text)) < MAX_NUMBER:
        # Adding 0 makes every zero a positive one.
        return float(text) + 0.0
    return "" if text in MISSING else FLAGS.get(text, text)


def is_word(value: str | float) -> bool:
    """Say whether a value is neither a number nor missing."""
    return isinstance(value, str) and bool(value)


def not_a_number(name: str, cell: Any) -> str:
    """Make the message for a word in a column of numbers."""
    return (
        f"the column {listed([name])} holds numbers, but here has "
        f"{listed([str(cell)])}. Write it like 1234.5, with a decimal point and no "
        "units, or leave it empty."
    )


@dataclass(frozen=True, eq=False)
class Column:
    """What a column adds to the logits: a common value's row, and a number's curve.

    `weights` has a row of zeros, then one for each of `values`, and then one for each
    of `knots`. The curve is straight between knots, and level beyond them.
    """

    name: str
    is_numeric: bool
    values: list[str]
    knots: list[float]
    weights: np.ndarray

    def __post_init__(self) -> None:
        rows = 1 + len(self.values) + len(self.knots)
        check_array("a column's weights", self.weights, "float32", rows, None)
        check_ascending("a column's knots", np.array(self.knots))
        require(len(self.knots) != 1, "two or more knots")

    def locate(self, rows: Sequence[Cells]) -> tuple[np.ndarray, np.ndarray]:
        """Find the three rows of `weights` that each row reads, and their shares."""
        values = [read_value(x[self.name]) if self.name in x else None for x in rows]
        places, shares = np.zeros((len(rows), 3), int), np.zeros((len(rows), 3))
        places[:, 0] = [self._places.get(str(value), 0) for value in values]
        shares[:, 0] = 1
        numbers = [i for i, value in enumerate(values) if isinstance(value, float)]
        if count := len(self.knots):
            known = np.array([values[i] for i in numbers], float)
            along = np.interp(known, self.knots, np.arange(count))
            below = np.minimum(along.astype(int), count - 2)
            places[numbers, 1:] = 1 + len(self.values) + below[:, None] + [0, 1]
            shares[numbers, 1:] = np.c_[1 - (along - below), along - below]
        return places, shares

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {value: place for place, value in enumerate(self.values, 1)}


def column_logits(columns: Sequence[Column], rows: Sequence[Cells]) -> np.ndarray:
    """Add up what one or more columns say of each row: (rows, labels)."""
    logits = np.zeros((len(rows), columns[0].weights.shape[1]), np.float32)
    for column in columns:
        places, shares = column.locate(rows)
        for place, share in zip(places.T, shares.T, strict=True):
            logits += share[:, None] * column.weights[place]
    return logits


def find_word(columns: Sequence[Column], cells: Cells) -> str | None:
    """Name the first column of numbers in which a row has a word, if there is one."""
    numeric = (column.name for column in columns if column.is_numeric)
    return next((x for x in numeric if is_word(read_value(cells.get(x)))), None)


def read_cells(columns: Sequence[Column], texts: Sequence[str]) -> list[Cells]:
    """Take the cells that travel with the texts, and refuse any that cannot be read."""
    rows = []
    for text in texts:
        if not isinstance(text, RowText):
            raise ValueError(
                f"The model reads the column(s) {listed([x.name for x in columns])} "
                "beside each text. Give them as `features`."
            )
        if name := find_word(columns, text.cells):
            raise InputError(text.path, not_a_number(name, text.cells[name]), text.line)
        rows.append(text.cells)
    return rows
