"""What happens to a table's rows in every format: repeated headers and damage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from ...messages import Report
from ..cells import Record

_SHOWN_LINES = 8


@dataclass
class _Tally:
    """A count of rows and their first lines, in constant memory."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= _SHOWN_LINES:
            self.lines.append(line)

    def places(self) -> str:
        rest = self.count - len(self.lines)
        more = f" and {rest:,} more" if rest else ""
        return f"line {', '.join(map(str, self.lines))}{more}"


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
