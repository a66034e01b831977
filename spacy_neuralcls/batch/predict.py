"""Labelling a file of any size, chunk by chunk."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from ..data.cells import Record, Table
from ..data.columns import Columns
from ..data.files.outputs import check_output
from ..data.formats.detection import BINARY, TABLES, check_options
from ..data.formats.reading import STDIN, Source, open_source, record_text
from ..data.formats.writers import Chunk, Output, OutputFormat
from ..data.formats.writing import STDOUT, choose_format, write_output
from ..data.options import ReadOptions, column_names
from ..messages import Report, listed, printable
from ..pipelines.model_files import model_inputs
from .answers import Answerer

if TYPE_CHECKING:
    from spacy.language import Language

CHUNK_ROWS = 1_000
CHUNK_CHARS = 200_000


def to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def predict(
    model: "str | Path | Language",
    source: str | Path | None = None,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    text_columns: str | Sequence[str] = (),
    component: str | None = None,
    threads: int = 1,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = to_stderr,
) -> int:
    """Write every row of `source` with the model's answer, and count the rows.

    `None` or "-" is standard input or output. Bad input raises `ValueError`, and
    leaves an output file as it was.
    """
    path = STDIN if source is None or str(source) == "-" else Path(source)
    target = STDOUT if output is None or str(output) == "-" else Path(output)
    chosen = choose_format(target, output_format)
    if target is not STDOUT:
        check_output(target, force=force, inputs=[path, *model_inputs(model)])
    answer = Answerer(model, component=component, gpu_id=gpu_id, threads=threads)
    options = ReadOptions(
        format=format, encoding=encoding, text_columns=column_names(text_columns)
    )
    rows = label_file(
        answer, path, target, chosen, options, progress=progress, report=report
    )
    if target is not STDOUT:
        report(printable(f"Wrote {rows:,} row(s) to {target}."))
    return rows


def label_file(
    answer: Answerer,
    path: Path,
    target: Path,
    output_format: str | None,
    options: ReadOptions,
    *,
    progress: bool,
    report: Report,
) -> int:
    """`predict`, once the model is loaded and the output is checked."""
    columns = Columns(options, answer.read_options, labelled=False)
    tally: Counter[str] = Counter()
    with open_source(path, columns) as opened:
        check_options(path, opened.format, options)
        table = opened.table(report)
        positions = columns.find(table).text
        if opened.format in TABLES:
            report(f"Read the text from {listed([table.names[i] for i in positions])}.")
        added = answer.columns(table.names, report)
        # Someone who is typing wants each answer at once.
        typing = opened.file.isatty()
        on_screen = typing or (target is STDOUT and sys.stdout.isatty())
        batches = _batches(table, positions, 1 if typing else CHUNK_ROWS)
        answers = (_answer(answer, batch, len(added), tally) for batch in batches)
        default = opened.format if opened.format in ("tsv", "jsonl") else "csv"
        with _progress(opened, answers, shown=progress and not on_screen) as chunks:
            write_output(Output(target, table, added, chunks), output_format or default)
    if tally["empty"]:
        report(f"{tally['empty']:,} row(s) have no text, and so no prediction.")
    if tally["abstained"]:
        report(f"The model was too unsure to label {tally['abstained']:,} row(s).")
    return tally["rows"]


def _batches(
    table: Table, positions: list[int], rows: int
) -> Iterator[list[tuple[Record, str]]]:
    batch, size = [], 0
    for record in table.records:
        batch.append((record, record_text(table, record, positions)))
        size += sum(len(cell) for cell in record.cells if isinstance(cell, str | bytes))
        if len(batch) >= rows or size >= CHUNK_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _answer(
    answer: Answerer, batch: list[tuple[Record, str]], width: int, tally: Counter[str]
) -> Chunk:
    texts = [text for _, text in batch if text]
    answers = answer(texts)
    tally.update(rows=len(batch), empty=len(batch) - len(texts))
    tally["abstained"] += sum(values[0] is None for values in answers)
    given = iter(answers)
    return [(record, next(given) if text else [None] * width) for record, text in batch]


@contextmanager
def _progress(
    source: Source, chunks: Iterator[Chunk], *, shown: bool
) -> Iterator[Iterator[Chunk]]:
    """Rows cannot be counted without reading them, but a text file's bytes can."""
    sized = source.format not in BINARY and source.is_file

    def counted() -> Iterator[Chunk]:
        for chunk in chunks:
            bar.update(source.file.tell() - bar.n if sized else len(chunk))
            yield chunk

    with tqdm(
        desc="Predicting",
        total=source.path.stat().st_size if sized else None,
        unit="B" if sized else " rows",
        unit_scale=True,
        leave=False,
        disable=None if shown else True,
    ) as bar:
        yield counted()
