"""Finding a stray quote that a later one closes: valid CSV, with rows inside a cell."""

import re
from collections import deque
from collections.abc import Sequence

# After this many proper cells with line breaks, a program must have done the quoting.
TRUSTED_AFTER = 3
RECENT_ROWS = 50


class QuoteWatch:
    """Looks at each row of a CSV file in turn.

    With `padded`, the file has spaces after its delimiters. In any other file, a
    delimiter before a space is punctuation.
    """

    def __init__(self, delimiter: str, width: int, *, padded: bool) -> None:
        self._delimiter, self._width = delimiter, width
        self._split = re.compile(
            re.escape(delimiter) + ("" if padded else "(?! )")
        ).split
        self._recent: deque[Sequence[str]] = deque(maxlen=RECENT_ROWS)
        self._proper = 0

    def hides_rows(self, cells: Sequence[str], line_count: int) -> bool:
        """Say whether a row of several lines reads better as a row on each line."""
        if self._proper >= TRUSTED_AFTER or self._width < 2:
            return False
        if line_count > 1 and self._is_several(cells):
            return True
        self._proper += line_count > 1
        self._recent.append(cells)
        return False

    def _is_several(self, cells: Sequence[str]) -> bool:
        # A cell on one line was quoted on purpose, so its delimiters are text.
        typed = self._delimiter.join(
            cell
            if re.search("[\r\n]", cell)
            else cell.replace(self._delimiter, " ").lstrip()
            for cell in cells
        )
        lines = [x for x in re.split("[\r\n]", typed) if x.strip(f" {self._delimiter}")]
        rows = list(map(self._split, lines))
        if len(rows) < 2 or any(len(row) != self._width for row in rows):
            return False
        if len(rows) > 2 or self._width > 2:
            return True
        # One delimiter may be chance, as in 1,000, unless the columns look alike too.
        if re.search(r"[0-9],[0-9]", lines[1] if "\n" in cells[-1] else lines[0]):
            return False
        first, second = rows
        return any(
            _shape(first[i]) == _shape(second[i])
            or {_shape(first[i]), _shape(second[i])}
            <= {_shape(row[i]) for row in self._recent if i < len(row)}
            for i in range(self._width)
        ) or bool(re.search(r"[0-9]$", max(cells, key=len)))


def _shape(cell: str) -> str:
    """Make all numbers alike, so that IDs and dates match as labels do."""
    return re.sub("[0-9]+", "0", cell.strip())
