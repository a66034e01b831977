"""The checks on rows in every format: their number, repeated headers and damage."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from ...messages import InputError, Report
from ..cells import NUMBER, Record, Table, is_blank
from ..columns import HEADER_SEARCH_ROWS, Columns, no_header_advice
from ..limits import MAX_ROWS
from ..places import IN_MEMORY, MAX_SHOWN, describe_lines
from .delimited import filled_rows

_BLOCK_BYTES = 2**20


@dataclass
class _Tally:
    """A count of rows and their first lines, in constant memory."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= MAX_SHOWN:
            self.lines.append(line)

    def places(self) -> str:
        return describe_lines(self.lines, self.count)


def screen(
    records: Iterator[Record], header: Sequence[str], report: Report
) -> Iterator[Record]:
    """Leave out the repeats of `header`, and count the rows with damaged text."""
    names = [name.strip() for name in header]
    repeats, damaged = _Tally(), _Tally()
    first = next((i for i, name in enumerate(names) if name), None)
    for record in records:
        cells = record.cells
        if first is not None and _is_header(cells, names, first):
            repeats.add(record.line)
            continue
        for cell in cells:
            # The readers put U+FFFD where a character is incomplete.
            if isinstance(cell, str) and ("\0" in cell or "\ufffd" in cell):
                damaged.add(record.line)
                break
        yield record
    if repeats.count:
        report(
            f"Skipped {repeats.count:,} repeat(s) of the header: {repeats.places()}."
        )
    if damaged.count:
        report(
            f"{damaged.count:,} row(s) have a damaged character, such as a null or "
            f"half an emoji, and were read all the same: {damaged.places()}."
        )


def _is_header(cells: Sequence[Any], names: list[str], first: int) -> bool:
    # The first name rules out nearly every row.
    if first >= len(cells) or _name(cells[first]) != names[first]:
        return False
    pairs = zip_longest(cells, names, fillvalue="")
    return all(_name(cell) == name for cell, name in pairs)


def _name(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def refuse_data_as_header(table: Table, columns: Columns) -> None:
    """Refuse a text column's number that only matches a cell in a column of numbers."""
    for name in columns.asked.text_columns:
        names = [each.strip() for each in table.names]
        if table.line is not None and name.isdecimal() and name in names:
            at = names.index(name)
            rows = (
                record.cells[at : at + 1] for record in table.peek(HEADER_SEARCH_ROWS)
            )
            cells = [
                str(cell).strip() for row in rows for cell in row if not is_blank(cell)
            ]
            if 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= len(cells):
                cause = f"the column named {name!r} holds numbers. {no_header_advice()}"
                raise InputError(table.path, cause, table.line)


def check_row_count(path: Path, rows: int) -> None:
    """Refuse more rows than can be held in memory."""
    if rows > MAX_ROWS:
        raise _too_many(path)


def check_text_rows(path: Path, format: str, columns: Columns) -> None:
    """Refuse too many rows before any is held in memory.

    Rows are split only if the file has more line breaks than the limit.
    """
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
    subject = "there are" if path is IN_MEMORY else "the file has"
    return InputError(path, f"{subject} over {MAX_ROWS:,} rows. Use a sample.")
