"""Opening a file of any format, for training and for prediction alike."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO

from .cells import Record, Table, is_blank, join_text
from .columns import Columns
from .delimited import read_delimited
from .files import InputError, read_lines
from .formats import (
    BINARY,
    check_format,
    check_options,
    format_by_content,
    format_by_name,
)
from .jsonl import read_jsonl
from .lines import read_fasttext, read_plain, text_table
from .options import NO_OPTIONS, ReadOptions

STDIN = Path("<stdin>")


@dataclass
class Source:
    """An open file. A format of text is read from `lines`, any other from `file`."""

    path: Path
    format: str
    file: BinaryIO
    lines: Iterator[str]
    columns: Columns

    def table(self, report: Callable[[str], None]) -> Table:
        """Of a format with tokens, such as CoNLL-U, this is only the texts."""
        table = self._table(report)
        if table.line is not None and table.line > 1:
            report(f"The header is on line {table.line}; what is above it is left out.")
        return table

    def _table(self, report: Callable[[str], None]) -> Table:
        path = self.path
        # Each of these libraries is slow to import, and few runs need it.
        if self.format == "parquet":
            from .parquet import read_parquet

            return read_parquet(path, self.file)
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

            trees = read_trees(path, self.lines)
            return text_table(path, ((n, " ".join(tree.words)) for n, tree in trees))
        if self.format == "spacy":
            from spacy.vocab import Vocab

            from .docbins import read_docs

            docs = read_docs(path, self.file, Vocab())
            return text_table(path, enumerate((doc.text for doc in docs), 1))
        if self.format == "lines":
            return read_plain(path, self.lines)
        if self.format != "jsonl":
            tsv = self.format == "tsv"
            return read_delimited(path, self.lines, self.columns, tsv=tsv)
        if path is STDIN or not path.is_file():
            return read_jsonl(path, self.lines, None)
        with path.open("rb") as file:
            again = read_lines(path, file, self.columns.asked.encoding)
            return read_jsonl(path, self.lines, again)


@contextmanager
def open_source(path: Path, columns: Columns) -> Iterator[Source]:
    """`path` may be `STDIN`."""
    options = columns.asked
    check_format(path, options.format, labelled=columns.labelled)
    format = options.format or format_by_name(path)
    with ExitStack() as stack:
        file = (
            sys.stdin.buffer if path is STDIN else stack.enter_context(path.open("rb"))
        )
        if format in BINARY:
            if not file.seekable():
                raise InputError(path, None, f"{format} cannot be read from a pipe.")
            yield Source(path, format, file, iter(()), columns)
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
            raise InputError(path, None, "the file is empty.")
        lines = chain(repeat("\n", blanks), filter(None, [first]), lines)
        yield Source(path, format, file, lines, columns)


def read_texts(
    path: Path,
    options: ReadOptions,
    report: Callable[[str], None],
    remembered: ReadOptions = NO_OPTIONS,
) -> Iterator[str]:
    """The text of each row of an unlabelled file."""
    columns = Columns(options, remembered, labelled=False)
    with open_source(path, columns) as source:
        check_options(path, source.format, options)
        table = source.table(report)
        positions = columns.find(table).text
        for record in table.records:
            yield record_text(table, record, positions)


def record_text(table: Table, record: Record, positions: list[int]) -> str:
    blank = all(map(is_blank, record.cells))
    cells = [] if blank else table.pick(record, positions)
    return join_text(table.path, record.line, cells)
