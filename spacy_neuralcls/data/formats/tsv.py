"""Splitting a TSV's rows, where a quote may be text or may enclose a cell.

Databases and scripts write quotes as they are. Spreadsheets and pandas enclose a cell
that holds a quote, a tab or a line break, and Excel one with a comma too. The header's
width tells the two apart.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator

from ..limits import MAX_TEXT_CHARS

# How far to look for a closing quote: the longest text, with every character doubled.
MAX_QUOTED_CHARS = 2 * MAX_TEXT_CHARS
_ENCLOSED = re.compile(r'"([^"]*(?:""[^"]*)+|[^",]*,[^"]*)"')


class TsvReader:
    """Like `csv.reader`, for rows of `width` cells.

    `ambiguous` is the first and last line of the first stretch that was read as
    separate rows, but could also be one.
    """

    def __init__(
        self, lines: Iterator[str], width: int, *, skipinitialspace: bool
    ) -> None:
        self.line_num = 0
        self.ambiguous: tuple[int, int] | None = None
        self._lines = lines
        self._ahead: deque[str] = deque()
        self._width = width
        self._trim = skipinitialspace

    def __iter__(self) -> Iterator[list[str]]:
        ahead, lines = self._ahead, self._lines
        while line := (ahead.popleft() if ahead else next(lines, "")):
            self.line_num += 1
            cells = self._split(line)
            if self._trim and (line[0] == " " or "\t " in line):
                cells = [cell.lstrip(" ") for cell in cells]
            if '"' in line:
                enclosed = any(map(_is_open, cells)) and self._enclosed_row(line)
                cells = enclosed or list(map(_unquote, cells))
            yield cells

    def _split(self, line: str) -> list[str]:
        if not (line := line.rstrip("\r\n")):
            return []
        return line.split("\t") if self._width > 1 else [line]

    def _enclosed_row(self, first: str) -> list[str] | None:
        """Read the row that starts here by CSV's rules, if only those make it fit."""
        taken = [first]
        reader = csv.reader(
            self._look_ahead(taken),
            delimiter="\t",
            skipinitialspace=self._trim,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error:
            cells = []
        if len(cells) >= self._width and not "".join(cells[self._width :]).strip():
            ends_fit = all(len(self._split(taken[i])) == self._width for i in (0, -1))
            all_quoted = "".join(taken).rstrip("\r\n") == quote_all(cells)
            if not ends_fit or (all_quoted and self._width > 1):
                self.line_num += len(taken) - 1
                return cells
            if len(taken) > 1 and not self.ambiguous:
                self.ambiguous = self.line_num, self.line_num + len(taken) - 1
        self._ahead.extendleft(reversed(taken[1:]))
        return None

    def _look_ahead(self, taken: list[str]) -> Iterator[str]:
        """Yield the line in `taken` and those after it, which are added to `taken`."""
        yield taken[0]
        size = 0
        while size <= MAX_QUOTED_CHARS:
            line = self._ahead.popleft() if self._ahead else next(self._lines, "")
            if not line:
                return
            taken.append(line)
            size += len(line)
            yield line


def quote_all(cells: list[str]) -> str:
    """Quote every cell of a row, so that it is never read as several rows."""
    return "\t".join('"' + cell.replace('"', '""') + '"' for cell in cells)


def _is_open(cell: str) -> bool:
    return cell.startswith('"') and cell.count('"') % 2 == 1


def _unquote(cell: str) -> str:
    match = _ENCLOSED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
