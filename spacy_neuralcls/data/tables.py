"""Labelled rows from CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .categories import Row
from .columns import ColumnError, Columns
from .files import InputError

DELIMITERS = (",", "\t", ";", "|")
# Titles and notes may stand above the header.
HEADER_SEARCH_LINES = 20
# Spreadsheets and pandas wrap a TSV cell that holds quotes, and double those.
_WRAPPED = re.compile(r'"([^"]*(?:""[^"]*)+)"')


def read_table(path: Path, text: str, columns: Columns, *, tsv: bool) -> Iterator[Row]:
    """The rows below the header, which also shows what separates the cells."""
    lines = io.StringIO(text)
    # A quoted cell can be no longer than the file. Texts have their own limit.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    header_line, delimiter, header = _find_header(path, lines, columns)
    text_at, label_at = columns.find(header)
    # In a TSV a quote is text, unless the header shows that cells are quoted.
    quoted = '"' in text.split("\n", header_line)[header_line - 1]
    quoted = quoted or not (tsv and delimiter == "\t")
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = header_line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and cells != header:
                surplus = any(cell.strip() for cell in cells[len(header) :])
                if surplus or len(cells) <= max(text_at, label_at):
                    raise InputError(path, line, _miscount(cells, header, quoted))
                if not quoted:
                    cells = [_unwrap(cell) for cell in cells]
                yield Row(line, cells[text_at], cells[label_at])
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            path,
            line,
            f"a quote opens in this row and does not close at the end of its cell "
            f'({error}). Inside a quoted cell, write a quote as "".',
        ) from None


def _find_header(
    path: Path, lines: Iterator[str], columns: Columns
) -> tuple[int, str, list[str]]:
    failures = []
    filled = ((n, line) for n, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, HEADER_SEARCH_LINES):
        for delimiter in DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            try:
                columns.find(names)
            except ColumnError as error:
                failures.append((sum(map(bool, names)) > 1, number, str(error)))
            else:
                return number, delimiter, names
    # The likeliest header is the first line with several cells.
    _, number, cause = max(failures, key=lambda failure: failure[0])
    raise InputError(path, number, cause)


def _unwrap(cell: str) -> str:
    match = _WRAPPED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _miscount(cells: list[str], header: list[str], quoted: bool) -> str:
    advice = (
        "Put quotes around a cell that holds a separator or a line break."
        if quoted
        else "If quotes enclose cells that hold tabs or line breaks, give --format csv."
    )
    return (
        f"expected {len(header)} cells, as in the header, found {len(cells)}. {advice}"
    )
