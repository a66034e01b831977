"""The table that every reader gives, and its cells as text."""

import datetime
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ..messages import InputError, abridged
from ..runtime.feature_columns import NUMBER
from .limits import MAX_COLUMNS, MAX_TEXT_CHARS

FLAGS = {"true": True, "yes": True, "x": True, "false": False, "no": False, "": False}


class Numeral(str):
    """A JSON number as it was typed: 1.10 and 1.1 are different labels."""


class SheetError(str):
    """A spreadsheet's error, such as #N/A. It counts as empty, and is written as is."""


class Record(NamedTuple):
    """A row. `origin` is its form in the file, for a writer of the same format."""

    line: int
    cells: Sequence[Any]
    origin: Any = None


@dataclass
class Table:
    """Column names and a stream of rows.

    `line` is that of the header, if there is one. `advice` says how to fix a row of
    the wrong length. `schema` is the Arrow schema of a source that has one.
    """

    path: Path
    line: int | None
    names: list[str]
    records: Iterator[Record]
    advice: str = ""
    schema: Any = None

    def peek(self, count: int) -> list[Record]:
        """Get the next rows, and leave them in the stream."""
        first = list(islice(self.records, count))
        self.records = chain(first, self.records)
        return first

    def add_columns(
        self, names: list[str], values: Callable[[Sequence[Any]], list[Any]]
    ) -> None:
        """Add columns, whose `values` come from each row's other cells."""
        width, records = len(self.names), self.records

        def widened() -> Iterator[Record]:
            for record in records:
                cells = [*record.cells, *[None] * (width - len(record.cells))]
                cells[width:width] = values(cells)
                yield record._replace(cells=cells)

        self.names, self.records = [*self.names, *names], widened()

    def pick(self, record: Record, positions: Sequence[int]) -> list[Any]:
        """Get some of a row's cells."""
        if len(record.cells) <= max(positions):
            raise self.miscount(record)
        return [record.cells[i] for i in positions]

    def feature_cells(self, record: Record, places: dict[str, int]) -> dict[str, str]:
        """Get a row's cells as text, for the columns at `places`."""
        cells = self.pick(record, [*places.values()]) if places else []
        spelt = (cell_text(self.path, record.line, cell) for cell in cells)
        return dict(zip(places, spelt, strict=True))

    def miscount(self, record: Record) -> InputError:
        """Make the error for a row with too many or too few cells."""
        model = "the first rows" if self.line is None else "the header"
        expected = f"expected {len(self.names)} cells, as in {model}"
        cause = f"{expected}, found {len(record.cells)}. {self.advice}"
        return InputError(self.path, cause, record.line)


def table_of_objects(
    path: Path, sample: Iterable[Record], objects: Iterable[Record], advice: str
) -> Table:
    """Make a table of rows whose one cell is a dict, under the keys of `sample`.

    A later key gives its row a cell too many, for which `advice` is given.
    """
    keys: dict[str, None] = {}
    for line, (content,), _ in sample:
        keys.update(dict.fromkeys(content))
        if len(keys) > MAX_COLUMNS:
            raise InputError(path, f"there are more than {MAX_COLUMNS:,} keys.", line)

    def records() -> Iterator[Record]:
        for line, (content,), origin in objects:
            cells = [content.pop(key, None) for key in keys]
            yield Record(line, [*cells, *content.values()], origin)

    return Table(path, None, list(keys), records(), advice)


def numbered_names(width: int) -> list[str]:
    """Name the columns of a table that has no header."""
    return [str(number) for number in range(1, width + 1)]


def flag(cell: Any) -> bool | None:
    """Say whether a 0/1 cell is set. Any other cell gives `None`."""
    text = "" if is_blank(cell) else str(cell).strip().lower()
    if NUMBER.fullmatch(text) and float(text) in (0, 1):
        return bool(float(text))
    return FLAGS.get(text)


def is_blank(cell: Any) -> bool:
    """Say whether a cell holds nothing, or only spaces or an error."""
    if isinstance(cell, str):
        return isinstance(cell, SheetError) or not cell.replace("\0", "").strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def cell_text(path: Path, line: int, cell: Any) -> str:
    """Spell a cell as a CSV export would: 1 for the number 1.0, nothing for NaN."""
    if isinstance(cell, str):
        return "" if isinstance(cell, SheetError) else str(cell).replace("\0", "")
    if isinstance(cell, list | dict):
        found = abridged(json.dumps(cell, default=str))
        raise InputError(path, f"expected a string, found {found}.", line)
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            raise InputError(path, "expected a string, found bytes.", line) from None
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return json.dumps(cell)
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def join_text(path: Path, line: int, cells: Sequence[Any]) -> str:
    """Join cells into a row's text, alike in training and in prediction."""
    parts = (cell_text(path, line, cell).strip() for cell in cells)
    text = "\n".join(filter(None, parts)).replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_TEXT_CHARS:
        cause = (
            f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}."
        )
        raise InputError(path, cause, line)
    return text
