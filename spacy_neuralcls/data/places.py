"""Where a row is, in a data set that may have several files."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ..messages import RowNumber, printable

# What stands for rows in memory wherever a file's name would.
IN_MEMORY = Path("the rows")
MAX_SHOWN = 8


class FileLine(int):
    """A line number that knows its file. A data set of one file has plain numbers."""

    path: Path

    def __eq__(self, other: object) -> bool:
        same_file = getattr(other, "path", self.path) == self.path
        return same_file and super().__eq__(other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


def file_line(path: Path, line: int) -> int:
    """Place a line in a file, unless it has a file already or is in memory."""
    if isinstance(line, FileLine | RowNumber):
        return line
    located = FileLine(line)
    located.path = path
    return located


def file_of(line: int | None) -> Path | None:
    """Get a line's file, if its data set has several."""
    return line.path if isinstance(line, FileLine) else None


def describe_lines(lines: Sequence[int], count: int | None = None) -> str:
    """Describe places, as "line 3, 6", "row 0" or "line 3 of a.csv; line 2 of b.csv".

    `count` is how many there are in all, if `lines` has only the first few.
    """
    shown, parts = lines[:MAX_SHOWN], []
    for (unit, path), group in groupby(shown, lambda n: (unit_of(n), file_of(n))):
        numbers = f"{unit} {', '.join(map(str, group))}"
        parts.append(f"{numbers} of {path}" if path else numbers)
    if rest := (count or len(lines)) - len(shown):
        parts[-1] += f" and {rest:,} more"
    return printable("; ".join(parts))


def unit_of(line: int) -> str:
    """Say whether a place is a "row" in memory or a "line"."""
    return "row" if isinstance(line, RowNumber) else "line"
