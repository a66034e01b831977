"""Labelling a file of any size, chunk by chunk."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.batching import batch_by_size
from ..data.cells import Record, Table
from ..data.columns import Columns
from ..data.files.inputs import Texts, is_path, source_name
from ..data.files.outputs import check_output
from ..data.formats.detection import TABLES, check_options
from ..data.formats.output import Added, Chunk, Output, OutputFormat
from ..data.formats.reading import STDIN, open_source, record_text
from ..data.formats.writing import STDOUT, choose_format, write_output
from ..data.limits import MAX_COLUMNS
from ..data.options import ReadOptions
from ..messages import InputError, Report, listed, option, printable, to_stderr
from ..pipelines.model_files import model_inputs
from ..runtime.drift import Traffic
from .answers import Answerer, AnswerOptions

if TYPE_CHECKING:
    from ..evaluation.models import AnyModel

CHUNK_ROWS = 1_000
CHUNK_CHARS = 200_000
# With every label's probability, a row can have thousands of added cells.
CHUNK_CELLS = 500_000


def predict(
    model: "AnyModel",
    source: Texts | None = None,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    text_columns: str | Sequence[str] = (),
    top_k: int | None = None,
    probabilities: bool = False,
    threshold: float | None = None,
    component: str | None = None,
    threads: int = 1,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = to_stderr,
) -> int:
    """Write every row and column of a table again, with the model's answer added.

    It ends by reporting how the texts and answers compare with those of training.

    Args:
        model: A model's file, a pipeline or its folder or package, the output of
            `train`, or what `spacy_neuralcls.load` returns.
        source: A file, or rows in memory: a list of texts or of dicts, a dict of
            columns, a data frame or a Hugging Face dataset. `None` or "-" is standard
            input.
        output: The file to write, whole or not at all. `None` or "-" is standard
            output.
        format: The input's format. By default, its name or content gives it.
        output_format: The format to write. By default, the name of `output` gives it.
        encoding: The input's text encoding.
        text_columns: The columns that hold the text. By default, those of training.
        top_k: Also write this many of the likeliest labels, whatever the thresholds,
            as `top_1_label`, `top_1_probability`, `top_2_label` and so on.
        probabilities: Also write each label's probability, as `probability_LABEL`.
        threshold: A probability that replaces all the model's thresholds. Below it,
            a model of exclusive labels abstains, and any other leaves the label out.
        component: Which classifier, if the pipeline has several.
        threads: How many threads the engine uses. A loaded model keeps its own.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Whether to replace `output` if it exists.
        progress: Whether to show a progress bar on a terminal.
        report: Is called with each message.

    Returns:
        The number of rows.

    Raises:
        ValueError: The input is bad. An output file is then left as it was.
    """
    asked = AnswerOptions(top_k, probabilities, threshold)
    if source is None or (is_path(source) and str(source) == "-"):
        source = STDIN
    target = STDOUT if output is None or str(output) == "-" else Path(output)
    chosen = choose_format(target, output_format)
    if target is not STDOUT:
        inputs = [source_name(source), *model_inputs(model)]
        check_output(target, force=force, inputs=inputs)
    elif not hasattr(sys.stdout, "buffer"):
        raise ValueError(
            f"A notebook has no standard output for a table. Give {option('output')} "
            "or, for answers in memory, use spacy_neuralcls.load(path).predict(texts)."
        )
    answer = Answerer(model, asked, component=component, gpu_id=gpu_id, threads=threads)
    options = ReadOptions(format=format, encoding=encoding, text_columns=text_columns)
    rows, traffic = label_file(
        answer, source, target, chosen, options, progress=progress, report=report
    )
    if target is not STDOUT:
        report(printable(f"Wrote {rows:,} row(s) to {target}."))
    if comparison := traffic.describe():
        report(comparison)
    return rows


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
    """`predict`, once the model is loaded and the output is checked."""
    remembered = ReadOptions.of_history(answer.trained.history)
    columns = Columns(options, remembered, labelled=False)
    tally: Counter[str] = Counter()
    traffic = answer.new_traffic()
    with open_source(source, columns) as opened:
        check_options(opened.path, opened.format, options)
        table = opened.table(report)
        positions = columns.find(table).text
        if opened.format in TABLES:
            report(f"Read the text from {listed([table.names[i] for i in positions])}.")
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
        pairs = ((record, record_text(table, record, positions)) for record in records)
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
    """In a stream of JSONL, a key can first appear after the columns were named."""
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
