"""Writing a table as an Excel workbook."""

import datetime
import re
from decimal import Decimal
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell import WriteOnlyCell

from .files import InputError
from .writers import Output, as_text, typed
from .xlsx import MAX_SHEET_ROWS

MAX_CELL_CHARS = 32_767
# Excel keeps 15 digits, so a longer ID must be text.
MAX_EXACT = 10**15
# What XML cannot hold is written as _x001B_, so such text is itself escaped.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(file: BinaryIO, output: Output) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Predictions")

    def cell(value: Any, line: int | None) -> Any:
        if _is_native(number := typed(value)):
            return number
        text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > MAX_CELL_CHARS:
            cause = f"a cell has more than the {MAX_CELL_CHARS:,} characters that Excel"
            raise InputError(output.table.path, line, f"{cause} holds. Write CSV.")
        written = WriteOnlyCell(sheet, text)
        # openpyxl would take "=SUM(A1)" for a formula, and "#N/A" for an error.
        written.data_type = "s"
        return written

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
    if isinstance(value, datetime.datetime | datetime.time):
        return value.tzinfo is None
    if isinstance(value, int | Decimal):
        return -MAX_EXACT < value < MAX_EXACT
    return value is None or isinstance(
        value, float | datetime.date | datetime.timedelta
    )
