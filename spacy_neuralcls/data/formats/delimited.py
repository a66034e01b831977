"""Reading and writing CSV and TSV files."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...messages import InputError, Report, option
from ..cells import NUMBER, Record, Table, numbered_names
from ..columns import HEADER_SEARCH_ROWS, Columns, choose_header
from ..limits import MAX_LINE_CHARS
from .output import Output, as_text, write_lines
from .stray_quotes import QuoteWatch
from .tsv import TsvReader, quote_all

DELIMITERS = (",", "\t", ";", "|")
# A quote that is still open after this many lines does not enclose a column's name.
MAX_HEADER_LINES = 1_000
# With no header, a delimiter must split more than this share of the rows alike.
MIN_ALIKE_SHARE = 0.6
# In a table of one column, a comma is text.
_NO_DELIMITER = "\x1f"
# Before Python 3.11, `csv` refuses a null. No decoded text holds a lone surrogate.
_NULL_MASK = "\udc00"
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@\t\r")


class Header(NamedTuple):
    """A table's header, on the lines `start:end`, counted from 0."""

    start: int
    end: int
    delimiter: str
    names: list[str]
    padded: bool = False


def read_delimited(
    path: Path,
    lines: Iterator[str],
    columns: Columns,
    report: Report,
    *,
    tsv: bool,
) -> Table:
    """Read the rows below the header, which also shows what separates the cells."""
    masked = (line.replace("\0", _NULL_MASK) for line in lines)
    header, reader = _open(masked, columns, tsv=tsv)
    names = [_unescape_formula(name.replace(_NULL_MASK, "")) for name in header.names]
    width, is_tsv = len(names), isinstance(reader, TsvReader)
    watch = QuoteWatch(header.delimiter, width, padded=header.padded)

    def records() -> Iterator[Record]:
        line = header.end + 1
        try:
            for cells in reader:
                cells = [_unescape_formula(c.replace(_NULL_MASK, "\0")) for c in cells]
                last = header.end + reader.line_num
                if not is_tsv and watch.hides_rows(cells, last - line + 1):
                    cause = (
                        f"a quote opens here and closes on line {last}, but those "
                        'lines look like rows. Write a quote inside a cell as "", and '
                        "put quotes around the cell. If they are one cell, save the "
                        "table as xlsx or JSONL."
                    )
                    raise InputError(path, cause, line)
                if len(cells) != width:
                    surplus = "".join(cells[width:]).replace("\0", "").strip()
                    cut = 0 < len(cells) < width and cells[-1].startswith('"')
                    if surplus or (cut and is_tsv):
                        raise table.miscount(Record(line, cells))
                    del cells[width:]
                yield Record(line, cells)
                line = last + 1
        except csv.Error as error:
            raise InputError(
                path,
                f"a quote opens in this row and does not close at the end of its cell "
                f'({error}). Inside a quoted cell, write a quote as "".',
                line,
            ) from None
        if is_tsv and reader.ambiguous:
            first, last = (header.end + number for number in reader.ambiguous)
            report(
                f"Read lines {first} to {last} as separate rows. If the quotes there "
                f"enclose one cell, give {option('format', 'csv')}."
            )

    advice = "Put quotes around a cell that holds a separator or a line break."
    table = Table(
        path,
        None if columns.asked.no_header else header.start + 1,
        names,
        records(),
        advice,
    )
    return table


def filled_rows(lines: Iterator[str], columns: Columns, *, tsv: bool) -> Iterator[str]:
    """Yield a string for each row that is neither empty nor the header, to count."""
    header, reader = _open(lines, columns, tsv=tsv)
    rows = filter(None, map(str.strip, map("".join, reader)))
    joined_header = "".join(header.names).strip()
    return (row for row in rows if row != joined_header)


def find_header(top: list[str], rest: Iterator[str], columns: Columns) -> Header:
    """Find the header in `top`, which grows if a row goes on in the lines of `rest`."""
    # Texts have their own limit, with a better message.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    candidates: list[tuple[tuple[float, ...], Header]] = []
    searched = len(top)
    for delimiter in DELIMITERS:
        rows = [_row_at(0, top, rest, delimiter)]
        while rows[-1].end < searched:
            rows.append(_row_at(rows[-1].end, top, rest, delimiter))
        if columns.asked.no_header:
            candidates.append(_numbered(rows, delimiter))
            continue
        at, score = choose_header([row.names for row in rows], columns)
        header = rows[at]
        width = len(header.names)
        # Usual names count most, then having several columns, then coming first.
        rank = (score, width > 1, -header.start, width)
        candidates.append((rank, header))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _numbered(rows: list[Header], delimiter: str) -> tuple[tuple[float, ...], Header]:
    """Rank a delimiter by how many rows it splits alike, and number those columns."""
    widths = Counter(len(row.names) for row in rows if any(row.names))
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    # Texts have commas too, so a comma loses a tie.
    rank = (count / widths.total() if width > 1 else MIN_ALIKE_SHARE, delimiter != ",")
    # Excel reads a first line such as sep=; as the delimiter, and not as a row.
    start = int(rows[0].names == ["sep=", ""])
    return rank, Header(start, start, delimiter, numbered_names(width))


def _row_at(start: int, top: list[str], rest: Iterator[str], delimiter: str) -> Header:
    def lines() -> Iterator[str]:
        for i in range(start, start + MAX_HEADER_LINES):
            if i == len(top):
                top.extend(islice(rest, 1))
            if i == len(top):
                return
            yield top[i].replace("\0", _NULL_MASK)

    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
    reader = csv.reader(lines(), strict=True, **dialect)
    try:
        names = next(reader)
    except csv.Error:
        # A stray quote, as in a title, must not swallow the lines below.
        reader = csv.reader(islice(lines(), 1), **dialect)
        names = next(reader)
    return Header(start, start + reader.line_num, delimiter, names)


def _open(lines: Iterator[str], columns: Columns, *, tsv: bool) -> tuple[Header, Any]:
    """Find the header, and make a reader of the rows below it."""
    top = _first_lines(lines)
    header = find_header(top, lines, columns)
    typed, width = top[header.start : header.end], len(header.names)
    below = chain(top[header.end :], lines)
    # Cells that are to be written out again keep their spaces, unless all are padded.
    if typed and next(csv.reader(typed, delimiter=header.delimiter)) != header.names:
        header = header._replace(padded=True)
    trim = columns.labelled or header.padded
    # In a TSV a quote may be text, unless the header shows that cells are quoted.
    if (
        tsv
        and not (typed and '"' in typed[0])
        and (header.delimiter == "\t" or width == 1)
    ):
        return header, TsvReader(below, width, skipinitialspace=trim)
    delimiter = header.delimiter if width > 1 else _NO_DELIMITER
    return header, csv.reader(
        below, delimiter=delimiter, skipinitialspace=trim, strict=True
    )


def _first_lines(lines: Iterator[str]) -> list[str]:
    top, filled = [], 0
    for line in lines:
        top.append(line)
        filled += bool(line.strip())
        if filled == HEADER_SEARCH_ROWS:
            break
    return top


class _Lines(list[str]):
    def write(self, row: str) -> None:
        # With "\n" as its line ending, `csv` would not quote a cell that has "\r".
        self.append(row.removesuffix("\r\n"))


def write_delimited(file: BinaryIO, output: Output, *, tsv: bool) -> None:
    """Write CSV or TSV, in which no cell is a formula."""

    def write(rows: Iterable[Sequence[Any]]) -> None:
        lines = _Lines()
        writer = csv.writer(lines, delimiter="\t" if tsv else ",")
        for row in rows:
            cells = [_escape_formula(as_text(c)).replace("\0", _NULL_MASK) for c in row]
            if tsv and _could_pass_for_rows(cells):
                lines.append(quote_all(cells))
            else:
                writer.writerow(cells)
        write_lines(file, [line.replace(_NULL_MASK, "\0") for line in lines])

    write([output.names])
    for chunk in output.chunks:
        write(output.flat_rows(chunk))


def _could_pass_for_rows(cells: list[str]) -> bool:
    text = "".join(cells)
    return "\t" in text and ("\n" in text or "\r" in text)


def _escape_formula(text: str) -> str:
    """Add an apostrophe, also to text that looks escaped, so that it can be undone."""
    return f"'{text}" if _needs_escape(text) else text


def _unescape_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and _needs_escape(text) else text


def _needs_escape(text: str) -> bool:
    bare = text.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(bare)
