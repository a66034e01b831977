"""Refusing a labelled file that has too many rows, before any is held in memory."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ...messages import InputError
from ..columns import Columns
from ..limits import MAX_ROWS
from .delimited import filled_rows

_BLOCK_BYTES = 2**20


def check_row_count(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise _too_many(path)


def check_text_rows(path: Path, format: str, columns: Columns) -> None:
    """Rows are split only if the file has more line breaks than the limit."""
    if _line_breaks(path) < MAX_ROWS:
        return
    with (
        # Reading the file names these faults, with their lines.
        suppress(UnicodeError, csv.Error),
        path.open(encoding=columns.asked.encoding, newline="") as lines,
    ):
        first = next(lines).removeprefix("\ufeff")
        rows = _rows(chain([first], lines), format, columns)
        if next(islice(rows, MAX_ROWS, None), None) is not None:
            raise _too_many(path)


def _line_breaks(path: Path) -> int:
    if path.stat().st_size < MAX_ROWS:
        return 0
    with path.open("rb") as file:
        blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
        return sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks)


def _rows(lines: Iterator[str], format: str, columns: Columns) -> Iterator[str]:
    if format in ("csv", "tsv"):
        return filled_rows(lines, columns, tsv=format == "tsv")
    filled = filter(None, map(str.strip, lines))
    first = next(filled, "")
    # An object in a JSON array may take any number of lines.
    is_array = format == "jsonl" and first.startswith("[")
    return iter(()) if is_array else chain([first], filled)


def _too_many(path: Path) -> InputError:
    return InputError(path, None, f"the file has over {MAX_ROWS:,} rows. Use a sample.")
