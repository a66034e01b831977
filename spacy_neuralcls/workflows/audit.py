"""Finding the rows of a labelled file that are most likely to be wrong."""

from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import LOWER

from ..architectures.base.starting import choose_base
from ..architectures.base.stored import load_base
from ..architectures.embed.open_vectors import create_open_vectors
from ..architectures.embed.own_vectors import OwnVectors, copy_vectors, is_plain_table
from ..components.tokenizer import blank_pipeline
from ..curation.answers import answer_cells, answer_columns
from ..curation.audit_report import render_audit, summarise_audit
from ..curation.findings import Audit, examine
from ..curation.user_rows import Destination, make_repeatable, read_user_rows
from ..data.dataset import Dataset, read_dataset
from ..data.feature_columns import check_feature_columns
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import Target
from ..data.formats.output import Added, OutputFormat
from ..data.options import NO_OPTIONS, ReadOptions, Task
from ..data.places import file_of, unit_of
from ..messages import InputError, Report, check_count, check_type, option, silent
from ..training.archs import TEXT_TASKS
from ..training.vectors import find_base, find_vectors

MAX_VECTORS = 60_000


def audit(
    source: Inputs,
    output: str | Path | None = None,
    *,
    report_path: str | Path | None = None,
    count: int | None = None,
    options: ReadOptions = NO_OPTIONS,
    task: Task | None = None,
    base: str | Path | bool | None = True,
    vectors: str | Path | None = None,
    lang: str = "en",
    output_format: OutputFormat | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Audit:
    """Rank labelled rows by how likely their label is wrong, and find duplicates.

    Args:
        source: Labelled files, folders or rows in memory, as for `train`.
        output: A table for the rows, worst first, with their own columns.
        report_path: Where to write an HTML page of the findings. It quotes texts.
        count: Write only this many rows to `output`.
        options: How to read the rows, where that should not be worked out from them.
        task: "textcat", "multilabel" or "regression". By default the labels decide.
        base: A file from `pretrain`, or `False` for none, as for `train`.
        vectors: A spaCy package or folder with word vectors, to use instead of a base.
        lang: The language whose tokenizer to use.
        output_format: The table's format. By default, its name gives it.
        force: Whether to replace outputs that exist.
        progress: Whether to show progress on a terminal.
        report: Is called with each decision about the data, and then the findings.

    Returns:
        An `Audit`, with the ranked `rows`, the `duplicates` and the `label_pairs`.
        Each row of `likely_wrong` has `line`, `given`, `suggested` and `suspicion`.

    Raises:
        ValueError: The input is bad. Nothing is then written.
    """
    check_type("options", options, ReadOptions, "a ReadOptions")
    if count is not None:
        check_count("count", count)
    files = input_files(source)
    source = make_repeatable(source, files)
    table = Destination.check(output, output_format, files, force=force)
    page = Target(report_path, force=force, inputs=files) if report_path else None
    if page and table and table.target.path.resolve() == page.path.resolve():
        raise InputError(page.path, "the table and the page must be different files.")
    vectors = find_vectors(vectors, lang)
    base = find_base(base, vectors, lang)
    data = read_dataset(source, blank_pipeline(lang), options, task=task, report=report)
    if data.task not in TEXT_TASKS:
        cause = f"audit is for labels on texts, and this is for a {data.task}."
        raise InputError(data.path, cause)
    check_feature_columns(data, data, report)
    found = examine(data, _own_vectors(base, vectors, lang, data), progress=progress)
    for line in summarise_audit(found):
        report(line)
    if table is not None:
        _write_table(table, found, count, data, source, options, report)
    if page is not None:
        page.write_text(render_audit(found, data.path), report)
    return found


def _own_vectors(
    base: str | bool, name: str | None, lang: str, data: Dataset
) -> OwnVectors | None:
    if path := choose_base(None if base is True else base, lang, data.docs):
        return load_base(path).vectors
    if name is None:
        return None
    vectors = create_open_vectors(name)(blank_pipeline(lang)).vocab.vectors
    if not is_plain_table(vectors):
        cause = f"audit takes a table of words as its {option('vectors')}, not floret."
        raise InputError(Path(name), cause)
    needed = np.concatenate([doc.to_array(LOWER) for doc in data.docs])
    return copy_vectors(vectors, MAX_VECTORS, needed)


def _write_table(
    table: Destination,
    found: Audit,
    count: int | None,
    data: Dataset,
    source: Inputs,
    options: ReadOptions,
    report: Report,
) -> None:
    """Write the rows, worst first, and then any that had no label."""
    files = input_files(source)
    own = read_user_rows(
        source, files, options, data.options, title=None, report=silent
    )
    by_line = {row.line: row for row in own if any(row.record.cells)}
    groups = {
        row.line: [group.kind, number]
        for number, group in enumerate(found.duplicates, 1)
        for row in group.rows
    }
    # Trees and Docs have no column for their label, and edits change the one there is.
    edits = data.options.rename_labels or data.options.drop_labels
    shows_given = bool(edits) or any(
        len(row.table.names) == 1 for row in by_line.values()
    )
    names = ["suggested", *["given"] * shows_given]
    added = [
        column
        for name in names
        for column in answer_columns(name, data.task, data.labels)
    ]
    added += [Added("suspicion", float), Added("duplicate", str)]
    added += [Added("duplicate_group", int)]
    rows: list[tuple[Any, list[Any]]] = []
    for row in found.rows:
        answers = [answer_cells(getattr(row, name), data.task) for name in names]
        values = [cell for cells in answers for cell in cells]
        values += [round(row.suspicion, 4), *groups.get(row.line, [None, None])]
        rows.append((by_line.pop(row.line), values))
    rows += [(row, [None] * len(added)) for row in by_line.values()]
    added.append(Added(unit_of(data.lines[0]), int))
    added += [Added("file", str)] * (len(files) > 1)
    for row, values in rows:
        values += [int(row.line), *[str(file_of(row.line))] * (len(files) > 1)]
    table.write(rows[:count], added, prefix="audit", report=report)
