"""Labelled files of any formats, or rows in memory, as gold Docs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import get_args

from spacy.language import Language
from spacy.tokens import Doc

from ..architectures.engine.text_reader import text_of
from ..components.gold import feature_cells, is_complete
from ..messages import InputError, Report, listed, option
from ..runtime.feature_columns import RowText
from ..trees.spans import DEFAULT_KEY
from .columns import Columns
from .files.inputs import Inputs, input_files, whole_name
from .labels.annotations import gold_tags, gold_trees
from .labels.categories import Gold, Reading, classes, numbers
from .labels.spellings import LabelEdits
from .limits import MAX_ROWS_TIMES_LABELS
from .options import NO_OPTIONS, ReadOptions, Task, not_among
from .parts import Part, read_memory_part, read_parts
from .rows import Row


@dataclass
class Dataset:
    """Gold Docs, and how they were read.

    Attributes:
        path: The file, or a name for several files or for rows in memory.
        task: The task that was asked for, or that the labels show.
        docs: One Doc for each row that was kept. In multi-label data, a label that
            `doc.cats` leaves out is unknown: see `components.gold`.
        labels: The labels, tags or phrases' labels, sorted. For regression, the names
            of the numbers.
        lines: Where each Doc came from: a line from 1, a `FileLine` if there are
            several files, or a `RowNumber` from 0 for rows in memory.
        options: The options, with the columns that were used.
    """

    path: Path
    task: Task
    docs: list[Doc]
    labels: list[str]
    lines: list[int]
    options: ReadOptions

    @cached_property
    def texts(self) -> list[str]:
        """The text of each Doc, which carries any feature columns."""
        if not self.options.feature_columns:
            return [*map(text_of, self.docs)]
        return [
            RowText.of(text_of(doc), feature_cells(doc), self.path, line)
            for doc, line in zip(self.docs, self.lines, strict=True)
        ]


def require_trees(data: Dataset, needed_by: str) -> None:
    """Refuse a Doc without a tree. `needed_by` is the option, for the message."""
    for line, doc in zip(data.lines, data.docs, strict=True):
        if not doc.spans.get(DEFAULT_KEY):
            cause = (
                f"{needed_by} needs a tree for each text, as a file of brackets has."
            )
            raise InputError(data.path, cause, line)


def list_every_label(data: Dataset) -> None:
    """Write out every known 0, which `textcat_multilabel` would take for unknown."""
    if data.task != "multilabel":
        return
    if len(data.docs) * len(data.labels) > MAX_ROWS_TIMES_LABELS:
        raise InputError(
            data.path,
            f"{len(data.docs):,} rows times {len(data.labels):,} labels is over the "
            f"limit of {MAX_ROWS_TIMES_LABELS:,}.",
        )
    for doc in filter(is_complete, data.docs):
        doc.cats = dict.fromkeys(data.labels, 0.0) | doc.cats


def read_dataset(
    source: Inputs,
    nlp: Language,
    options: ReadOptions = NO_OPTIONS,
    *,
    task: Task | None = None,
    known_labels: Sequence[str] | None = None,
    remembered: ReadOptions | None = None,
    spellings: Sequence[str] = (),
    report: Report,
) -> Dataset:
    """Read labelled files, folders or rows in memory as one data set.

    Args:
        source: A path, a list of paths, or rows in memory, which are not changed.
        nlp: The pipeline whose tokenizer and vocabulary make the Docs.
        options: The format, columns and label edits.
        task: By default, the labels show it.
        known_labels: A model's labels, for a dev or test set. With `None` the data is
            for training, and is refused unless a model can learn from it.
        remembered: The options of training. They apply where they fit and `options`
            says nothing.
        spellings: More labels whose spelling is kept, as that of `known_labels` is.
        report: Called with a line for each decision and warning.

    Raises:
        InputError: The data cannot be read, or cannot be trained on.
    """
    files = input_files(source, report, format=options.format)
    path = whole_name(source, files)
    if task not in (None, *get_args(Task)):
        raise InputError(path, not_among("task", get_args(Task), task))
    if options.label_separator and task in ("textcat", "regression"):
        raise InputError(
            path,
            f"{option('label_separator')} is for multi-label data, but the task is "
            f"{task}.",
        )
    remembered = remembered or NO_OPTIONS
    known = list(dict.fromkeys([*(known_labels or ()), *spellings]))
    edits = LabelEdits(path, options, remembered)
    if edits.edits and task in ("regression", "parser"):
        both = f"{option('rename_labels')} and {option('drop_labels')}"
        raise InputError(path, f"{both} do not apply to the task {task}.")
    multi_hot = options.multi_hot or remembered.multi_hot
    reading = Reading(path, nlp, known_labels, known, report, edits, multi_hot)
    columns = Columns(options, remembered, numeric=task == "regression")
    if files:
        parts = read_parts(files, reading, columns, task)
    else:
        parts = [read_memory_part(source, reading, columns, task)]
    return _make_dataset(parts, reading, columns, task)


def _make_dataset(
    parts: Sequence[Part], reading: Reading, columns: Columns, task: Task | None
) -> Dataset:
    """Decide the task, separator and spellings over the rows of all the parts."""
    for part in parts:
        if part.annotated != parts[0].annotated:
            kinds = {False: "labels for texts", True: "tags for words"}
            raise InputError(
                part.path,
                f"it has {kinds[part.annotated]}, but {parts[0].path} has "
                f"{kinds[parts[0].annotated]}. One data set cannot hold both.",
            )
    rows = [row for part in parts for row in part.rows]
    if parts[0].annotated:
        numbered = [(row.line, row.doc) for row in rows if row.doc is not None]
        make_gold = gold_trees if task == "parser" else gold_tags
        gold = make_gold(reading, numbered)
    elif task == "regression":
        gold = numbers(reading, _same_number_name(parts, rows))
    else:
        gold = _classes(reading, rows, columns, task)
    used = next((part.options for part in parts if part.options.text_columns), None)
    options = replace(
        used or columns.asked,
        label_separator=gold.separator,
        weight_column=columns.asked.weight_column,
        feature_columns=_feature_names(parts, columns),
        rename_labels=reading.edits.renames,
        drop_labels=reading.edits.drops,
        multi_hot=gold.multi_hot or reading.multi_hot,
        xpos=any(part.options.xpos for part in parts),
        function_tags=any(part.options.function_tags for part in parts),
    )
    return Dataset(reading.path, gold.task, gold.docs, gold.labels, gold.lines, options)


def _feature_names(parts: Sequence[Part], columns: Columns) -> list[str]:
    """List the feature columns, with those that Docs bring. Each file needs all."""
    found = [{x: None for row in p.rows for x in row.features or ()} for p in parts]
    names = [*dict.fromkeys(chain(columns.feature_names, *found))]
    for part, own in zip(parts, found, strict=True):
        if lacking := [name for name in names if name not in own]:
            cause = f"it lacks the feature column(s) {listed(lacking)}."
            raise InputError(part.path, cause)
    return names


def _same_number_name(parts: Sequence[Part], rows: list[Row]) -> list[Row]:
    """Give the first file's name to the number, if each file has only one."""
    names = [{name for row in part.rows for name in row.label} for part in parts]
    if len(parts) == 1 or any(len(each) != 1 for each in names):
        return rows
    [name] = names[0]
    return [r._replace(label={name: next(iter(r.label.values()), None)}) for r in rows]


def _classes(
    reading: Reading, rows: list[Row], columns: Columns, task: Task | None
) -> Gold:
    separator = columns.asked.label_separator
    remembered = columns.remembered.label_separator
    if separator is None and remembered and task != "textcat":
        cells = (row.label for row in rows if isinstance(row.label, str))
        separator = remembered if any(remembered in cell for cell in cells) else None
        task = "multilabel"
    return classes(reading, rows, task, separator)
