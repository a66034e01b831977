"""Excel workbooks."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl

from .cells import Record, Table, cell_text
from .columns import HEADER_SEARCH_ROWS, Columns, choose_header
from .files import InputError, listed
from .limits import MAX_UNPACKED_BYTES

MAX_SHEET_ROWS = 1_048_576
# Excel writes a carriage return as _x000D_, and openpyxl leaves it so.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
# openpyxl has no error of its own for damage. XML parsers raise SyntaxError.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_xlsx(
    path: Path, file: BinaryIO, columns: Columns, report: Callable[[str], None]
) -> Table:
    """The first visible sheet that has the columns. A formula gives its value."""
    with _reading(path):
        size = max(part.file_size for part in zipfile.ZipFile(file).infolist())
        if size > MAX_UNPACKED_BYTES:
            cause = f"it unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
            raise InputError(path, None, f"{cause}. Save it as CSV.")
        book = openpyxl.load_workbook(
            file, read_only=True, data_only=True, keep_links=False
        )
    found = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (top := _table(path, sheet, columns)):
            found.append((*top, sheet.title))
    if not found:
        raise InputError(path, None, "the workbook is empty.")
    _, table, title = max(found, key=lambda candidate: candidate[0])
    if len(book.sheetnames) > 1:
        report(f"Read the sheet {title!r}, of {listed(book.sheetnames)}.")
    return table


def _table(path: Path, sheet: Any, columns: Columns) -> tuple[int, Table] | None:
    records = _records(path, sheet)
    top = list(islice(records, HEADER_SEARCH_ROWS))
    if not top:
        return None
    rows = [[cell_text(path, line, cell) for cell in cells] for line, cells, _ in top]
    at, score = choose_header(rows, columns)
    width = max(map(len, rows[at:]))
    names = rows[at] + [""] * (width - len(rows[at]))
    padded = (
        Record(line, [*cells, *[None] * (width - len(cells))])
        for line, cells, _ in chain(top[at + 1 :], records)
    )
    advice = "Give that column a heading."
    return score, Table(path, top[at].line, names, padded, advice)


def _records(path: Path, sheet: Any) -> Iterator[Record]:
    """Without the empty rows and cells that formatting leaves at the ends."""
    # Some programs record a wrong size, which would hide rows.
    sheet.reset_dimensions()
    rows = sheet.iter_rows(values_only=True)
    given = 0
    for line in range(1, MAX_SHEET_ROWS + 1):
        with _reading(path):
            row = next(rows, None)
        if row is None:
            return
        cells = [_unescape(cell) if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] is None:
            cells.pop()
        if cells:
            yield from (Record(empty, []) for empty in range(given + 1, line))
            yield Record(line, cells)
            given = line
    with _reading(path):
        if next(rows, None) is not None:
            raise InputError(path, None, f"it has over {MAX_SHEET_ROWS:,} rows.")


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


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
            None,
            f"this is not a readable .xlsx workbook ({error}). It may be damaged, "
            "protected by a password or in another format. Save it again as .xlsx "
            "or CSV.",
        ) from None
