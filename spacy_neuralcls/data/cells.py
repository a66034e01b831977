"""The table that every reader gives, and its cells as text."""

import datetime
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..messages import InputError
from .limits import MAX_TEXT_CHARS

NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Numeral(str):
    """A JSON number as it was typed: 1.10 and 1.1 are different labels."""


class SheetError(str):
    """A spreadsheet's error, such as #N/A. It counts as empty, and is written as is."""


class Record(NamedTuple):
    """`origin` is the row in its file's own form, for a writer of that format."""

    line: int
    cells: Sequence[Any]
    origin: Any = None


@dataclass
class Table:
    """`line` is the header's. `advice` says how to fix a row of the wrong length."""

    path: Path
    line: int | None
    names: list[str]
    records: Iterator[Record]
    advice: str = ""
    schema: Any = None

    def pick(self, record: Record, positions: Sequence[int]) -> list[Any]:
        if len(record.cells) <= max(positions):
            raise self.miscount(record)
        return [record.cells[i] for i in positions]

    def miscount(self, record: Record) -> InputError:
        expected = f"expected {len(self.names)} cells, as in the header"
        cause = f"{expected}, found {len(record.cells)}. {self.advice}"
        return InputError(self.path, cause, record.line)


def is_blank(cell: Any) -> bool:
    """Say whether a cell holds nothing, or only spaces or an error."""
    if isinstance(cell, str):
        return isinstance(cell, SheetError) or not cell.replace("\0", "").strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def cell_text(path: Path, line: int, cell: Any) -> str:
    """What a CSV export would hold: 1 for the number 1.0, nothing for NaN."""
    if isinstance(cell, str):
        return "" if isinstance(cell, SheetError) else str(cell).replace("\0", "")
    if isinstance(cell, list | dict):
        found = json.dumps(cell, default=str)[:40]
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
    """A row's text, the same in training and in prediction."""
    parts = (cell_text(path, line, cell).strip() for cell in cells)
    text = "\n".join(filter(None, parts)).replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_TEXT_CHARS:
        cause = (
            f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}."
        )
        raise InputError(path, cause, line)
    return text
