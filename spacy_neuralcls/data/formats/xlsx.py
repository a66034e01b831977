"""Reading and writing Excel workbooks."""

import datetime
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.parsers import expat

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import range_boundaries

from ...messages import InputError, Report, listed
from ..cells import Record, SheetError, Table, cell_text, numbered_names
from ..columns import HEADER_SEARCH_ROWS, Columns, choose_header
from ..limits import MAX_UNPACKED_BYTES
from .output import Output, as_text, typed

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARS = 32_767
# Excel keeps 15 digits, so a longer ID must be text.
MAX_EXACT = 10**15
FIRST_YEAR = 1900
MAX_DURATION = datetime.timedelta(days=1_000_000)
# What XML cannot hold is written as _x001B_, so such text is itself escaped.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# Excel writes a carriage return as _x000D_, and openpyxl leaves it so.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl has no error of its own for damage. XML parsers raise SyntaxError.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)

# For each top row, the column and the bottom row of the ranges that start there.
_Merged = dict[int, list[tuple[int, int]]]


def read_xlsx(path: Path, file: BinaryIO, columns: Columns, report: Report) -> Table:
    """Read the visible sheet whose header fits best. A formula gives its value."""
    with _reading(path):
        size = max(part.file_size for part in zipfile.ZipFile(file).infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                path,
                f"it unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}. "
                "Save it as CSV.",
            )
        book = openpyxl.load_workbook(
            file, read_only=True, data_only=True, keep_links=False
        )
    found = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (top := _table(path, sheet, columns)):
            found.append((*top, sheet))
    if not found:
        raise InputError(path, "the workbook is empty.")
    _, table, sheet = max(found, key=lambda candidate: candidate[0])
    if len(book.sheetnames) > 1:
        report(f"Read the sheet {sheet.title!r}, of {listed(book.sheetnames)}.")
    table.records = _fill_merged(table.records, _merged_ranges(path, sheet))
    if columns.labelled:
        table.records = _without_errors(table.records, report)
    return table


def _table(path: Path, sheet: Any, columns: Columns) -> tuple[int, Table] | None:
    records = _records(path, sheet)
    top = list(islice(records, HEADER_SEARCH_ROWS))
    if not top:
        return None
    rows = [[cell_text(path, line, cell) for cell in cells] for line, cells, _ in top]
    if columns.asked.no_header:
        at, score, header_line = -1, 0, None
        names = numbered_names(max(map(len, rows)))
    else:
        at, score = choose_header(rows, columns)
        header_line = top[at].line
        names = rows[at] + [""] * (max(map(len, rows[at:])) - len(rows[at]))
    padded = (
        Record(line, [*cells, *[None] * (len(names) - len(cells))])
        for line, cells, _ in chain(top[at + 1 :], records)
    )
    advice = "Give that column a heading."
    return score, Table(path, header_line, names, padded, advice)


def _records(path: Path, sheet: Any) -> Iterator[Record]:
    """Read a sheet, without the empty rows and cells that formatting leaves."""
    # Some programs record a wrong size, which would hide rows.
    sheet.reset_dimensions()
    rows = sheet.iter_rows()
    given = 0
    for line in range(1, MAX_SHEET_ROWS + 1):
        with _reading(path):
            row = next(rows, None)
        if row is None:
            return
        cells = list(map(_value, row))
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            yield from (Record(empty, []) for empty in range(given + 1, line))
            yield Record(line, cells)
            given = line


def _value(cell: Any) -> Any:
    if not isinstance(cell.value, str):
        return cell.value
    if cell.data_type == "e":
        return SheetError(cell.value)
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell.value)


def _merged_ranges(path: Path, sheet: Any) -> _Merged:
    """Read the merged ranges from a sheet's XML, as a read-only sheet has none.

    This pass is much faster than reading cells, so it also checks the sheet's size.
    """
    merged: _Merged = {}
    rows = 0

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows
        if tag.endswith(" row"):
            rows = int(float(attributes.get("r", rows + 1)))
            if rows > MAX_SHEET_ROWS:
                raise InputError(path, f"it has over {MAX_SHEET_ROWS:,} rows.")
        elif tag.endswith(" mergeCell"):
            left, top, _, bottom = range_boundaries(attributes["ref"])
            if left and top and bottom > top:
                merged.setdefault(top, []).append((left - 1, bottom))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = visit
    with _reading(path), sheet._get_source() as xml:
        parser.ParseFile(xml)
    return merged


def _fill_merged(records: Iterator[Record], merged: _Merged) -> Iterator[Record]:
    """Give a merged cell's value to each of its rows that holds anything else.

    Nothing is copied sideways, or a heading across the table would be a label.
    """
    spans: list[tuple[int, int, Any]] = []
    for line, cells, _ in records:
        cells = list(cells)
        spans = [span for span in spans if span[1] >= line]
        if any(cell is not None for cell in cells):
            for column, _, value in spans:
                cells += [None] * (column + 1 - len(cells))
                cells[column] = value
        for column, bottom in merged.get(line, ()):
            if column < len(cells):
                spans.append((column, bottom, cells[column]))
        yield Record(line, cells)


def _without_errors(records: Iterator[Record], report: Report) -> Iterator[Record]:
    count, example = 0, ""
    for line, cells, _ in records:
        if errors := [cell for cell in cells if isinstance(cell, SheetError)]:
            count += len(errors)
            example = example or f"{listed(errors[:1])} on line {line}"
            cells = [None if isinstance(cell, SheetError) else cell for cell in cells]
        yield Record(line, cells)
    if count:
        report(f"Read {count:,} error cell(s) as empty, such as {example}.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # These are about styles and extensions that saving would lose.
            warnings.simplefilter("ignore")
            yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            path,
            f"this is not a readable .xlsx workbook ({error}). It may be damaged, "
            "protected by a password or in another format. Save it again as .xlsx or "
            "CSV.",
        ) from None


def write_xlsx(file: BinaryIO, output: Output) -> None:
    """Write a workbook, with text for any value that Excel would change."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Predictions")

    def marked(text: str, data_type: str) -> Any:
        written = WriteOnlyCell(sheet, text)
        written.data_type = data_type
        return written

    def cell(value: Any, line: int | None) -> Any:
        native = typed(value)
        if isinstance(native, float):
            # openpyxl would write 16 digits, and a float may need 17.
            return marked(repr(native), "n")
        if _is_native(native) and value not in (math.inf, -math.inf):
            return native
        text = _NEEDS_ESCAPE.sub(
            lambda match: f"_x{ord(match[0]):04X}_", as_text(value)
        )
        if len(text) > MAX_CELL_CHARS:
            cause = (
                f"a cell has more than the {MAX_CELL_CHARS:,} characters that Excel "
                "holds. Write CSV."
            )
            raise InputError(output.table.path, cause, line)
        # openpyxl would take "=SUM(A1)" for a formula, and any "#N/A" for an error.
        return marked(text, "e" if isinstance(value, SheetError) else "s")

    try:
        sheet.append([cell(name, output.table.line) for name in output.names])
        count = 1
        for chunk in output.chunks:
            count += len(chunk)
            if count > MAX_SHEET_ROWS:
                cause = f"Excel holds only {MAX_SHEET_ROWS:,} rows. Write CSV."
                raise InputError(output.path, cause)
            for (record, _), row in zip(chunk, output.flat_rows(chunk), strict=True):
                sheet.append([cell(value, record.line) for value in row])
    except BaseException:
        # An open sheet prints a traceback when it is collected.
        sheet.close()
        raise
    book.save(file)


def _is_native(value: Any) -> bool:
    """Say whether Excel holds a value exactly. Its times end at milliseconds."""
    if isinstance(value, datetime.date) and value.year < FIRST_YEAR:
        return False
    if isinstance(value, datetime.datetime | datetime.time):
        return value.tzinfo is None and value.microsecond % 1000 == 0
    if isinstance(value, datetime.timedelta):
        in_range = datetime.timedelta() <= value < MAX_DURATION
        return in_range and value.microseconds % 1000 == 0
    if isinstance(value, Decimal) and Decimal(f"{float(value):.15g}") != value:
        return False
    if isinstance(value, int | Decimal):
        return -MAX_EXACT < value < MAX_EXACT
    return value is None or isinstance(value, datetime.date)
