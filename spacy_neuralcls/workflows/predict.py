"""Labelling a file of any size, chunk by chunk."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..components.constituency_parser import ConstituencyParser
from ..data.cells import Record, Table
from ..data.columns import Columns
from ..data.files import check_output, listed, printable
from ..data.formats import BINARY, TABLES, check_options
from ..data.options import ReadOptions, column_names
from ..data.sources import STDIN, Source, open_source, record_text
from ..data.targets import STDOUT, choose_format, write_output
from ..data.writers import Added, Chunk, Output, OutputFormat
from .models import Trained, load_trained
from .parse import brackets
from .predictor import Predictor

CHUNK_ROWS = 1_000
CHUNK_CHARS = 200_000

# From texts to the values of their added columns.
Answerer = Callable[[list[str]], list[list[Any]]]


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr)


def predict(
    model: str | Path | Language,
    source: str | Path | None = None,
    output: str | Path | None = None,
    *,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    text_columns: str | Sequence[str] = (),
    component: str | None = None,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Callable[[str], None] = _to_stderr,
) -> int:
    """Write every row of `source` with the model's answer, and count the rows.

    `None` or "-" is standard input or output. Bad input raises `ValueError`, and
    leaves an output file as it was.
    """
    path = STDIN if source is None or str(source) == "-" else Path(source)
    target = STDOUT if output is None or str(output) == "-" else Path(output)
    chosen = choose_format(target, output_format)
    if target is not STDOUT:
        check_output(target, force=force, inputs=[path])
    trained = load_trained(model, component=component, gpu_id=gpu_id)
    answer = _answerer(trained)
    options = ReadOptions(
        format=format, encoding=encoding, text_columns=column_names(text_columns)
    )
    columns = Columns(options, trained.read_options, labelled=False)
    tally: Counter[str] = Counter()
    with open_source(path, columns) as opened:
        check_options(path, opened.format, options)
        table = opened.table(report)
        positions = columns.find(table).text
        if opened.format in TABLES:
            report(f"Read the text from {listed([table.names[i] for i in positions])}.")
        added = _added_columns(trained, table.names, report)
        # Someone who is typing wants each answer at once.
        typing = opened.file.isatty()
        on_screen = typing or (target is STDOUT and sys.stdout.isatty())
        batches = _batches(table, positions, 1 if typing else CHUNK_ROWS)
        answers = (_answer(answer, batch, len(added), tally) for batch in batches)
        default = opened.format if opened.format in ("tsv", "jsonl") else "csv"
        with _progress(opened, answers, shown=progress and not on_screen) as chunks:
            write_output(Output(target, table, added, chunks), chosen or default)
    if tally["empty"]:
        report(f"{tally['empty']:,} row(s) have no text, and so no prediction.")
    if tally["abstained"]:
        report(f"The model was too unsure to label {tally['abstained']:,} row(s).")
    if target is not STDOUT:
        report(printable(f"Wrote {tally['rows']:,} row(s) to {target}."))
    return tally["rows"]


def _added_columns(
    trained: Trained, names: list[str], report: Callable[[str], None]
) -> list[Added]:
    if trained.task == "tagger":
        added = [Added("tokens", list, " "), Added("tags", list, " ")]
    elif trained.task == "parser":
        added = [Added("trees", list, " ")]
    elif trained.task == "regression":
        targets = trained.labels if len(trained.labels) > 1 else ["label"]
        added = [Added(name, float) for name in targets]
    else:
        kind = str if trained.task == "textcat" else list
        added = [Added("label", kind, "|"), Added("confidence", float)]
    taken = {name.strip().casefold() for name in names}
    forms = chain(["{}", "predicted_{}"], (f"predicted_{{}}_{n}" for n in count(2)))
    for form in forms:
        new = [form.format(column.name) for column in added]
        if taken.isdisjoint(map(str.casefold, new)):
            break
    if clashes := [column.name for column in added if column.name.casefold() in taken]:
        report(f"The file has {listed(clashes)} already, so {listed(new)} are added.")
    return [column._replace(name=form.format(column.name)) for column in added]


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


def _answerer(trained: Trained) -> Answerer:
    if trained.task in ("tagger", "parser"):
        return partial(_annotate, trained)
    predictor = Predictor(trained.nlp, component=trained.pipe.name)
    if trained.task == "regression":
        return partial(_numbers, predictor)
    return partial(_labels, predictor, trained.task == "textcat")


def _annotate(trained: Trained, texts: list[str]) -> list[list[Any]]:
    def values(doc: Doc) -> list[Any]:
        if isinstance(trained.pipe, ConstituencyParser):
            return [brackets(doc, trained.pipe.spans_key)]
        words = [token for token in doc if not token.is_space]
        return [[word.text for word in words], [word.tag_ for word in words]]

    # The zone forgets this chunk's words, so no Doc may outlive it.
    with trained.nlp.memory_zone():
        return [*map(values, trained.nlp.pipe(texts))]


def _numbers(predictor: Predictor, texts: list[str]) -> list[list[Any]]:
    # The model computes seven digits.
    return [[float(f"{x:.7g}") for x in row] for row in predictor.scores(texts)]


def _labels(predictor: Predictor, exclusive: bool, texts: list[str]) -> list[list[Any]]:
    return [
        [next(iter(labels), None) if exclusive else [*labels], round(confidence, 4)]
        for labels, confidence in predictor.predict(texts)
    ]


@contextmanager
def _progress(
    source: Source, chunks: Iterator[Chunk], *, shown: bool
) -> Iterator[Iterator[Chunk]]:
    """Rows cannot be counted without reading them, but a text file's bytes can."""
    sized = source.format not in BINARY and source.path.is_file()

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
