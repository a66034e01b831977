"""Writing a table as an Excel workbook."""

import datetime
import math
import re
from decimal import Decimal
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell

from ...messages import InputError
from ..cells import SheetError
from .writers import Output, as_text, typed
from .xlsx import MAX_SHEET_ROWS

MAX_CELL_CHARS = 32_767
# Excel keeps 15 digits, so a longer ID must be text.
MAX_EXACT = 10**15
FIRST_YEAR = 1900
MAX_DURATION = datetime.timedelta(days=1_000_000)
# What XML cannot hold is written as _x001B_, so such text is itself escaped.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_xlsx(file: BinaryIO, output: Output) -> None:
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
        text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > MAX_CELL_CHARS:
            cause = f"a cell has more than the {MAX_CELL_CHARS:,} characters that Excel"
            raise InputError(output.table.path, line, f"{cause} holds. Write CSV.")
        # openpyxl would take "=SUM(A1)" for a formula, and any "#N/A" for an error.
        return marked(text, "e" if isinstance(value, SheetError) else "s")

    try:
        sheet.append([cell(name, output.table.line) for name in output.names])
        count = 1
        for chunk in output.chunks:
            count += len(chunk)
            if count > MAX_SHEET_ROWS:
                cause = f"Excel holds only {MAX_SHEET_ROWS:,} rows. Write CSV."
                raise InputError(output.path, None, cause)
            for (record, _), row in zip(chunk, output.flat_rows(chunk), strict=True):
                sheet.append([cell(value, record.line) for value in row])
    except BaseException:
        # An open sheet prints a traceback when it is collected.
        sheet.close()
        raise
    book.save(file)


def _is_native(value: Any) -> bool:
    """Whether Excel holds the value exactly. Its times end at milliseconds."""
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
