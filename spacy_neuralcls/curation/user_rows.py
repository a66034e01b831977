"""The user's own rows: read from any inputs, and written again with columns added."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..data.batching import batch_by_size
from ..data.cells import Record, Table
from ..data.columns import Columns, Roles
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import Target
from ..data.formats.output import Added, Output, OutputFormat, rename_apart
from ..data.formats.reading import open_source, record_text
from ..data.formats.writing import choose_format, write_output
from ..data.options import ReadOptions
from ..data.places import IN_MEMORY, file_line
from ..messages import InputError, Report, printable

CHUNK_ROWS, CHUNK_CHARS = 1_000, 200_000


class UserRow(NamedTuple):
    """A row as the user gave it. `text_columns` are positions in `table`."""

    table: Table
    record: Record
    line: int
    text: str
    text_columns: list[int]


def data_files(source: Inputs, report: Report) -> list[Path]:
    """List the files of `source`. Unlike in `train`, a list of strings is texts."""
    is_texts = isinstance(source, list | tuple) and str in map(type, source[:1])
    return [] if is_texts else input_files(source, report)


def make_repeatable(source: Inputs, files: Sequence[Path]) -> Inputs:
    """Return `source`, which stands for `files`, in a form that can be read twice."""
    for path in files:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(path, "this is read twice, so it cannot be a pipe.")
    return list(source) if isinstance(source, Iterator) else source


def named_roles(table: Table, columns: Columns) -> Roles | None:
    """Find the columns by name alone, or return `None` if the text is not found."""
    # With two more columns, none can be taken for being the only one that is left.
    try:
        return columns.find(replace(table, names=[*table.names, "?", "??"]))
    except InputError:
        return None


def read_user_rows(
    source: Inputs,
    files: Sequence[Path],
    options: ReadOptions,
    remembered: ReadOptions,
    *,
    title: str | None,
    report: Report,
) -> Iterator[UserRow]:
    """Yield the rows of `files` or else of `source`. `title` shows progress."""
    several = len(files) > 1
    columns = Columns(options, remembered, labelled=False, several_files=several)
    sources: Sequence[Inputs] = files
    for each in sources or [source]:
        with open_source(each, columns) as opened:
            table = opened.table(report)
            roles = columns.find(table)
            records = opened.track(table.records, title) if title else table.records
            for record in records:
                if not isinstance(record.origin, str | None):
                    # One Arrow row would keep its whole batch in memory.
                    record = record._replace(origin=None)
                line = file_line(table.path, record.line) if several else record.line
                text = record_text(table, record, roles)
                yield UserRow(table, record, line, text, roles.text)


def in_chunks(rows: Iterable[UserRow]) -> Iterator[list[UserRow]]:
    """Yield the rows that have a text, as many at a time as a model should take."""
    filled = (row for row in rows if row.text)
    return batch_by_size(filled, lambda row: len(row.text), CHUNK_CHARS, CHUNK_ROWS)


@dataclass(frozen=True)
class Destination:
    """A table that may be written."""

    target: Target
    format: str

    @classmethod
    def check(
        cls,
        output: str | Path | None,
        format: OutputFormat | None,
        inputs: Iterable[Path],
        *,
        force: bool,
    ) -> "Destination | None":
        if output is None:
            return None
        chosen = choose_format(Path(output), format)
        return cls(Target(output, force=force, inputs=inputs), str(chosen))

    def write(
        self,
        rows: Sequence[tuple[UserRow, Sequence[Any]]],
        added: Sequence[Added],
        *,
        prefix: str,
        header: Sequence[str] = (),
        report: Report,
    ) -> None:
        """Write each row with its values for `added`, renamed if they clash.

        `header` is the columns to write if there are no rows.
        """
        tables = {id(row.table): row.table for row, _ in rows}
        keys = {key: _column_keys(table.names) for key, table in tables.items()}
        every = [*dict.fromkeys(key for own in keys.values() for key in own)]
        names = [name for name, _ in every] or [*header]

        def widen(row: UserRow) -> Record:
            own, cells = keys[id(row.table)], row.record.cells
            if own == every:
                return row.record
            if len(cells) > len(own):
                raise row.table.miscount(row.record)
            by_key = dict(zip(own, cells, strict=False))
            return row.record._replace(cells=[*map(by_key.get, every)])

        first = next(iter(tables.values()), Table(IN_MEMORY, None, [], iter(())))
        table = Table(first.path, first.line, names, iter(()), first.advice)
        pairs = ((widen(row), values) for row, values in rows)
        chunks = batch_by_size(pairs, lambda _: 1, CHUNK_ROWS)
        added = rename_apart(added, names, prefix, report)
        with self.target.publish() as draft:
            write_output(Output(draft, table, added, chunks), self.format)
        report(printable(f"Wrote {len(rows):,} row(s) to {self.target.path}."))


def _column_keys(names: Sequence[str]) -> list[tuple[str, int]]:
    """Number the uses of each name, since a table may have one twice."""
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys
