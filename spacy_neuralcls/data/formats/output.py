"""What every writer is given: a table in chunks, with columns added."""

import base64
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from ...messages import Report, listed, printable
from ..cells import Numeral, Record, Table

OutputFormat = Literal["csv", "tsv", "jsonl", "xlsx", "parquet"]


class Added(NamedTuple):
    """A new column. Where a cell cannot be a list, `separator` joins its items."""

    name: str
    type: type[str] | type[int] | type[float] | type[list]
    separator: str = ""

    def flat(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        # Joined, a label that holds the separator would be read back as two.
        if self.separator.strip() and any(self.separator in item for item in value):
            return as_json(value)
        return self.separator.join(value)


def rename_apart(
    added: Sequence[Added], names: Sequence[str], prefix: str, report: Report
) -> list[Added]:
    """Put `prefix` before every added name, if one clashes with the table's `names`."""
    taken = {name.strip().casefold() for name in names}
    forms = chain(["{}", f"{prefix}_{{}}"], (f"{prefix}_{{}}_{n}" for n in count(2)))
    for form in forms:
        new = [form.format(column.name) for column in added]
        if taken.isdisjoint(name.strip().casefold() for name in new):
            break
    if clashes := [x.name for x in added if x.name.strip().casefold() in taken]:
        report(f"The input has {listed(clashes)} already, so {listed(new)} are added.")
    return [x._replace(name=name) for x, name in zip(added, new, strict=True)]


# Records, each with its values for the added columns.
Chunk = list[tuple[Record, Sequence[Any]]]


@dataclass(frozen=True)
class Output:
    """A table to write to `path`: its own columns, and then those that are `added`."""

    path: Path
    table: Table
    added: Sequence[Added]
    chunks: Iterable[Chunk]

    @property
    def names(self) -> list[str]:
        return [*self.table.names, *(column.name for column in self.added)]

    def keys(self) -> list[str]:
        """Make the names distinct and not empty, for a format that needs that."""
        keys: dict[str, None] = {}
        taken = set(self.names)
        for number, name in enumerate(self.names, 1):
            if not name or name in keys:
                name = f"{name or 'column'}_{number}"
                while name in taken:
                    name += "_"
            keys[name] = None
        return list(keys)

    def cells(self, record: Record) -> list[Any]:
        lacking = len(self.table.names) - len(record.cells)
        if lacking < 0:
            raise self.table.miscount(record)
        return [*record.cells, *[None] * lacking]

    def flat_rows(self, chunk: Chunk) -> Iterator[list[Any]]:
        for record, values in chunk:
            yield [*self.cells(record), *map(Added.flat, self.added, values)]


def typed(cell: Any) -> Any:
    """Turn a cell's JSON numerals to numbers, and NaN, which JSON lacks, to `None`."""
    if isinstance(cell, Numeral):
        return _number(cell)
    if isinstance(cell, list):
        return list(map(typed, cell))
    if isinstance(cell, dict):
        return {key: typed(value) for key, value in cell.items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _number(numeral: Numeral) -> int | float | str:
    """Parse a number, or keep its text if a float would lose some of its digits."""
    try:
        number = json.loads(numeral)
        if isinstance(number, int):
            return number
        exact = Decimal(numeral) in (Decimal(repr(number)), Decimal(f"{number:.17g}"))
    except (ValueError, ArithmeticError):
        exact = False
    return number if exact else str(numeral)


def as_text(cell: Any) -> str:
    if isinstance(cell, list | dict | bool):
        return as_json(typed(cell))
    if isinstance(cell, bytes):
        return base64.b64encode(cell).decode()
    missing = cell is None or (isinstance(cell, float) and math.isnan(cell))
    return "" if missing else str(cell)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def write_lines(file: BinaryIO, lines: list[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    file.write((printable(text) if file.isatty() else text).encode())
    file.flush()
