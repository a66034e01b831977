"""CSV and TSV files."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from .cells import Record, Table
from .columns import HEADER_SEARCH_ROWS, Columns, choose_header
from .files import InputError
from .limits import MAX_LINE_CHARS

DELIMITERS = (",", "\t", ";", "|")
# In a table of one column, a comma is text.
_NO_DELIMITER = "\x1f"
# Spreadsheets and pandas wrap a TSV cell that holds quotes, and double those.
_WRAPPED = re.compile(r'"([^"]*(?:""[^"]*)+)"')


def read_delimited(
    path: Path, lines: Iterator[str], columns: Columns, *, tsv: bool
) -> Table:
    """The rows below the header, which also shows what separates the cells."""
    top = _first_lines(lines)
    at, delimiter, names = find_header(top, columns)
    # In a TSV a quote is text, unless the header shows that cells are quoted.
    quoted = '"' in top[at] or not (tsv and (delimiter == "\t" or len(names) == 1))
    reader = csv.reader(
        chain(top[at + 1 :], lines),
        delimiter=delimiter if len(names) > 1 else _NO_DELIMITER,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        # Cells that are to be written out again keep their spaces.
        skipinitialspace=columns.labelled or f"{delimiter} " in top[at],
        strict=True,
    )
    advice = (
        "Put quotes around a cell that holds a separator or a line break."
        if quoted
        else "If quotes enclose cells that hold tabs or line breaks, give --format csv."
    )

    def records() -> Iterator[Record]:
        line = at + 2
        try:
            for cells in reader:
                surplus = any(cell.strip() for cell in cells[len(names) :])
                cut = 0 < len(cells) < len(names) and cells[-1].startswith('"')
                if surplus or (cut and not quoted):
                    raise table.miscount(Record(line, cells))
                del cells[len(names) :]
                yield Record(line, cells if quoted else list(map(_unwrap, cells)))
                line = at + 2 + reader.line_num
        except csv.Error as error:
            raise InputError(
                path,
                line,
                f"a quote opens in this row and does not close at the end of its cell "
                f'({error}). Inside a quoted cell, write a quote as "".',
            ) from None

    table = Table(path, at + 1, names, records(), advice)
    return table


def find_header(lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The header's position among `lines`, its delimiter and its names."""
    # Texts have their own limit, with a better message.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    candidates = []
    for delimiter in DELIMITERS:
        rows = [
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            for line in lines
        ]
        at, score = choose_header(rows, columns)
        rank = (score, len(rows[at]) > 1, -at, len(rows[at]))
        candidates.append((rank, (at, delimiter, rows[at])))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _first_lines(lines: Iterator[str]) -> list[str]:
    top, filled = [], 0
    for line in lines:
        top.append(line)
        filled += bool(line.strip())
        if filled == HEADER_SEARCH_ROWS:
            break
    return top


def _unwrap(cell: str) -> str:
    match = _WRAPPED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
