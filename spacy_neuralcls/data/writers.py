"""Writing a table again, chunk by chunk, with columns added."""

import base64
import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

from .cells import NUMBER, Numeral, Record, Table
from .files import printable

OutputFormat = Literal["csv", "tsv", "jsonl", "xlsx", "parquet"]

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@\t\r")


class Added(NamedTuple):
    """A new column. Where a cell cannot be a list, `separator` joins its items."""

    name: str
    type: type[str] | type[float] | type[list]
    separator: str = ""

    def flat(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value


# Records, each with its values for the added columns.
Chunk = list[tuple[Record, Sequence[Any]]]


@dataclass(frozen=True)
class Output:
    path: Path
    table: Table
    added: Sequence[Added]
    chunks: Iterable[Chunk]

    @property
    def names(self) -> list[str]:
        return [*self.table.names, *(column.name for column in self.added)]

    def keys(self) -> list[str]:
        """The names, for a format in which they must be distinct and not empty."""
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
    """A cell with JSON's numbers as numbers, and no NaN, which JSON cannot hold."""
    if isinstance(cell, Numeral):
        cell = json.loads(cell)
    if isinstance(cell, list):
        return list(map(typed, cell))
    if isinstance(cell, dict):
        return {key: typed(value) for key, value in cell.items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def as_text(cell: Any) -> str:
    if isinstance(cell, list | dict | bool):
        return _json(typed(cell))
    if isinstance(cell, bytes):
        return base64.b64encode(cell).decode()
    missing = cell is None or (isinstance(cell, float) and math.isnan(cell))
    return "" if missing else str(cell)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


class _Lines(list[str]):
    def write(self, row: str) -> None:
        # With "\n" as its line ending, `csv` would not quote a cell that has "\r".
        self.append(row.removesuffix("\r\n"))


def write_delimited(file: BinaryIO, output: Output, *, tsv: bool) -> None:
    def write(rows: Iterable[Sequence[Any]]) -> None:
        lines = _Lines()
        safe = (map(_not_a_formula, row) for row in rows)
        csv.writer(lines, delimiter="\t" if tsv else ",").writerows(safe)
        _write_lines(file, lines)

    write([output.names])
    for chunk in output.chunks:
        write(output.flat_rows(chunk))


def _not_a_formula(cell: Any) -> str:
    text = as_text(cell)
    risky = text.startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(text)
    return f"'{text}" if risky else text


def write_jsonl(file: BinaryIO, output: Output) -> None:
    keys = output.keys()
    added_keys = keys[len(output.table.names) :]

    def line(record: Record, values: Sequence[Any]) -> str:
        if not isinstance(record.origin, str):
            cells = [*output.cells(record), *values]
            return _json(dict(zip(keys, map(typed, cells), strict=True)))
        # The object's own source keeps its keys and numbers as they were typed.
        added = _json(dict(zip(added_keys, map(typed, values), strict=True)))
        start = record.origin.removesuffix("}").rstrip()
        return added if start == "{" else f"{start}, {added[1:]}"

    for chunk in output.chunks:
        _write_lines(file, [line(*pair) for pair in chunk])


def _write_lines(file: BinaryIO, lines: list[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    file.write((printable(text) if file.isatty() else text).encode())
    file.flush()
