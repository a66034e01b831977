"""Labelling a file of any size, chunk by chunk."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...data.batching import batch_by_size
from ...data.cells import Record, Table
from ...data.columns import Columns
from ...data.files.inputs import Texts
from ...data.formats.detection import TABLES, check_options
from ...data.formats.output import Added, Chunk, Output
from ...data.formats.reading import open_source, record_text
from ...data.formats.writing import STDOUT, write_output
from ...data.limits import MAX_COLUMNS
from ...data.options import ReadOptions
from ...messages import InputError, Report, listed
from ...runtime.drift import Traffic
from .answers import Answerer

CHUNK_ROWS = 1_000
CHUNK_CHARS = 200_000
# With every label's probability, a row can have thousands of added cells.
CHUNK_CELLS = 500_000


def label_file(
    answer: Answerer,
    source: Texts,
    target: Path,
    output_format: str | None,
    options: ReadOptions,
    *,
    progress: bool,
    report: Report,
) -> tuple[int, Traffic]:
    """Write `source` with its answers, and return its number of rows and traffic."""
    remembered = ReadOptions.of_model(answer.model)
    columns = Columns(options, remembered, labelled=False)
    tally: Counter[str] = Counter()
    traffic = answer.new_traffic()
    with open_source(source, columns) as opened:
        check_options(opened.path, opened.format, options)
        table = opened.table(report)
        roles = columns.find(table)
        if opened.format in TABLES:
            report(
                f"Read the text from {listed([table.names[i] for i in roles.text])}."
            )
        added = answer.columns(table.names, report)
        if output_format == "xlsx" and len(table.names) + len(added) > MAX_COLUMNS:
            cause = f"Excel holds only {MAX_COLUMNS:,} columns. Write CSV."
            raise InputError(target, cause)
        records = _refuse_late_clashes(table, added)
        # Someone who is typing wants each answer at once.
        typing = opened.file.isatty()
        if progress and not (typing or (target is STDOUT and sys.stdout.isatty())):
            records = opened.track(records, "Predicting")
        rows = 1 if typing else min(CHUNK_ROWS, CHUNK_CELLS // len(added))
        pairs = ((record, record_text(table, record, roles)) for record in records)
        batches = batch_by_size(pairs, lambda pair: _size(pair[0]), CHUNK_CHARS, rows)
        chunks = (_answer(answer, x, len(added), tally, traffic) for x in batches)
        default = opened.format if opened.format in ("tsv", "jsonl") else "csv"
        write_output(Output(target, table, added, chunks), output_format or default)
    if tally["empty"]:
        report(f"{tally['empty']:,} row(s) have no text, and so no prediction.")
    if tally["abstained"]:
        report(f"The model was too unsure to label {tally['abstained']:,} row(s).")
    return tally["rows"], traffic


def _refuse_late_clashes(table: Table, added: list[Added]) -> Iterator[Record]:
    """Yield the records, and refuse a late key in JSONL that an answer would hide."""
    names = {column.name for column in added}
    for record in table.records:
        has_new_key = len(record.cells) > len(table.names)
        if has_new_key and isinstance(record.origin, str):
            keys = json.loads(record.origin, parse_int=str)
            if clashes := sorted(names.intersection(keys)):
                cause = (
                    f"this object has {listed(clashes)}, which the prediction would "
                    "overwrite. Read from a file, so that other names are chosen."
                )
                raise InputError(table.path, cause, record.line)
        yield record


def _size(record: Record) -> int:
    return sum(len(cell) for cell in record.cells if isinstance(cell, str | bytes))


def _answer(
    answer: Answerer,
    batch: list[tuple[Record, str]],
    width: int,
    tally: Counter[str],
    traffic: Traffic,
) -> Chunk:
    texts = [text for _, text in batch if text]
    answers = answer(texts, traffic)
    tally.update(rows=len(batch), empty=len(batch) - len(texts))
    tally["abstained"] += sum(values[0] is None for values in answers)
    given = iter(answers)
    return [(record, next(given) if text else [None] * width) for record, text in batch]
