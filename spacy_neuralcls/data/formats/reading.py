"""Opening a file of any format, or rows in memory, to train or to predict."""

import io
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from tqdm import tqdm

from ...messages import InputError, Report
from ...runtime.feature_columns import RowText
from ..cells import Record, Table, is_blank, join_text
from ..columns import Columns, Roles
from ..files.inputs import Texts, holds_documents, is_path
from ..options import NO_OPTIONS, ReadOptions
from ..places import IN_MEMORY
from .delimited import read_delimited
from .detection import (
    BINARY,
    TABLES,
    check_format,
    check_options,
    format_by_content,
    format_by_name,
)
from .documents import read_documents
from .jsonl import read_jsonl
from .label_studio import add_task_columns
from .lines import read_fasttext, read_lines, text_table
from .nested import add_nested_columns, add_partition_columns
from .screening import check_text_rows, refuse_data_as_header, screen

STDIN = Path("<stdin>")
_PROGRESS_STEP = 100

T = TypeVar("T")


@dataclass
class Source:
    """An open file, or `rows` in memory.

    A format of text is read from `lines`, and a binary one from `file`.
    """

    path: Path
    format: str
    file: BinaryIO
    lines: Iterator[str]
    columns: Columns
    cleanup: ExitStack
    rows: Any = None

    def table(self, report: Report) -> Table:
        """Read the source as a table. A format with tokens gives only its texts."""
        countable = self.format in ("csv", "tsv", "jsonl", "fasttext")
        if self.columns.labelled and countable and self.is_file:
            check_text_rows(self.path, self.format, self.columns)

        def say(message: str) -> None:
            # A message about the rows may come while a progress bar is shown.
            with tqdm.external_write_mode():
                report(message)

        table = self._table(say)
        refuse_data_as_header(table, self.columns)
        if table.line is not None and table.line > 1:
            report(f"The header is on line {table.line}; what is above it is left out.")
        header = table.names if table.line is not None else ()
        table.records = screen(self.with_progress(table.records), header, say)
        if self.format in ("jsonl", "parquet", "rows"):
            # A label in a task's data is older than its annotations.
            are_tasks = add_task_columns(table, self.columns, say)
            roles = ["text"] if are_tasks else ["text", "label"]
            add_nested_columns(table, self.columns, roles)
        if self.is_file and self.format in TABLES:
            add_partition_columns(table, self.path, self.columns)
        return table

    @property
    def is_file(self) -> bool:
        """Whether it has a size and can be read twice, as a pipe cannot."""
        return self.path is not STDIN and self.rows is None and self.path.is_file()

    def with_progress(
        self, items: Iterator[T], file: BinaryIO | None = None
    ) -> Iterator[T]:
        """On a terminal, show how far a labelled file, or its copy `file`, is read."""
        if not self.columns.labelled or self.rows is not None:
            return items
        return self.track(items, "Reading", file)

    def track(
        self, items: Iterator[T], title: str, file: BinaryIO | None = None
    ) -> Iterator[T]:
        """Show a bar over a text file's bytes, or else a count of the rows so far."""
        sized = self.format not in BINARY and self.is_file
        position = (file or self.file).tell

        def counted() -> Generator[T, None, None]:
            with tqdm(
                desc=title,
                total=self.path.stat().st_size if sized else None,
                unit="B" if sized else " rows",
                unit_scale=True,
                leave=False,
                disable=None,
            ) as bar:
                for count, item in enumerate(items, 1):
                    if count % _PROGRESS_STEP == 0:
                        bar.update((position() if sized else count) - bar.n)
                    yield item

        # The bar must be gone before an error is printed.
        return self.cleanup.enter_context(closing(counted()))

    def _table(self, report: Report) -> Table:
        path = self.path
        # Each reader that is imported here needs a library that is slow to import.
        if self.format == "rows":
            from .memory import read_memory

            return read_memory(self.rows, self.columns)
        if self.format == "docs":
            from .docbins import docs_table
            from .memory import numbered_docs

            return docs_table(path, numbered_docs(self.rows))
        if self.format == "parquet":
            from .parquet import read_parquet

            return read_parquet(path, self.file, self.columns)
        if self.format == "xlsx":
            from .xlsx import read_xlsx

            return read_xlsx(path, self.file, self.columns, report)
        if self.format == "fasttext":
            return read_fasttext(path, self.lines, joined=not self.columns.labelled)
        if self.format == "conllu":
            from .conllu import read_conllu_texts

            return text_table(path, read_conllu_texts(path, self.lines))
        if self.format == "trees":
            from .treebank import read_trees

            trees = read_trees(path, self.lines, report)
            return text_table(path, ((x.line, " ".join(x.tree.words)) for x in trees))
        if self.format == "spacy":
            from spacy.vocab import Vocab

            from .docbins import docs_table, read_docs

            return docs_table(path, enumerate(read_docs(path, self.file, Vocab()), 1))
        if self.format == "documents":
            return read_documents(path, self.columns, report)
        if self.format == "lines":
            texts = (line.rstrip("\r\n") for line in self.lines)
            return text_table(path, enumerate(texts, 1))
        if self.format != "jsonl":
            tsv = self.format == "tsv"
            return read_delimited(path, self.lines, self.columns, report, tsv=tsv)
        if not self.is_file:
            return read_jsonl(path, self.lines, None, self.columns)
        with path.open("rb") as file:
            again = read_lines(path, file, self.columns.asked.encoding)
            return read_jsonl(
                path, self.lines, self.with_progress(again, file), self.columns
            )


@contextmanager
def open_source(source: Texts, columns: Columns) -> Iterator[Source]:
    """Open a path, `STDIN`, or rows in memory, among which a string is a text."""
    if is_path(source):
        path = source if isinstance(source, Path) else Path(source)
        with _open_file(path, columns) as opened:
            yield opened
    else:
        from .memory import find_format

        format, rows = find_format(source)
        with ExitStack() as stack, io.BytesIO() as file:
            yield Source(IN_MEMORY, format, file, iter(()), columns, stack, rows)


@contextmanager
def _open_file(path: Path, columns: Columns) -> Iterator[Source]:
    options = columns.asked
    check_format(path, options.format, labelled=columns.labelled)
    with ExitStack() as stack:
        if path.is_dir():
            if not holds_documents(path, flat=True):
                raise InputError(path, "this is a folder. Name a file in it.")
            yield Source(path, "documents", io.BytesIO(), iter(()), columns, stack)
            return
        format = options.format or format_by_name(path)
        file = (
            sys.stdin.buffer if path is STDIN else stack.enter_context(path.open("rb"))
        )
        if format in BINARY:
            if not file.seekable():
                raise InputError(path, f"{format} cannot be read from a pipe.")
            yield Source(path, format, file, iter(()), columns, stack)
            return
        lines = read_lines(path, file, options.encoding)
        blanks, first = 0, ""
        for line in lines:
            if line.strip():
                first = line
                break
            blanks += 1
        format = options.format or format_by_content(path, first, columns)
        if not first and format != "lines":
            raise InputError(path, "the file is empty.")
        lines = chain(repeat("\n", blanks), filter(None, [first]), lines)
        source = Source(path, format, file, lines, columns, stack)
        if format in ("conllu", "trees"):
            source.lines = source.with_progress(lines)
        yield source


def read_texts(
    source: Texts,
    options: ReadOptions,
    report: Report,
    remembered: ReadOptions = NO_OPTIONS,
) -> Iterator[str]:
    """Yield the text of each row of an unlabelled file, or of rows in memory."""
    options, remembered = (
        replace(x, feature_columns=()) for x in (options, remembered)
    )
    columns = Columns(options, remembered, labelled=False)
    with open_source(source, columns) as opened:
        check_options(opened.path, opened.format, options)
        table = opened.table(report)
        roles = columns.find(table)
        for record in table.records:
            yield record_text(table, record, roles)


def record_text(table: Table, record: Record, roles: Roles) -> str:
    """Get a row's text, which carries any feature columns. An empty row has none."""
    if all(map(is_blank, record.cells)):
        return ""
    text = join_text(table.path, record.line, table.pick(record, roles.text))
    if not roles.features:
        return text
    cells = table.feature_cells(record, roles.features)
    return RowText.of(text, cells, table.path, record.line)
