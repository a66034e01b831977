"""Labelled files of any formats, as gold Docs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from spacy.language import Language
from spacy.tokens import Doc

from ..messages import InputError, Report, listed
from ..trees.spans import DEFAULT_KEY
from .columns import Columns
from .files.inputs import Inputs, input_files, whole_name
from .formats.treebank import gold_trees
from .labels.categories import Gold, Reading, classes, numbers
from .labels.spellings import LabelEdits
from .options import NO_OPTIONS, ReadOptions, Task
from .parts import Part, read_memory_part, read_parts
from .places import error_at, errors_in_own_files
from .review import check_label_count, review_unseen
from .rows import Row


@dataclass
class Dataset:
    """`lines` has each Doc's line or row. `options` names the columns that were used.

    Of several files, `path` names the whole, and each line is a `FileLine`.
    `labels` is the file's labels, tags or phrases' labels, sorted, or for regression
    the names of its numbers.
    """

    path: Path
    task: Task
    docs: list[Doc]
    labels: list[str]
    lines: list[int]
    options: ReadOptions


def require_trees(data: Dataset, flag: str) -> None:
    for line, doc in zip(data.lines, data.docs, strict=True):
        if not doc.spans.get(DEFAULT_KEY):
            cause = f"{flag} needs a tree for each text, as a file of brackets has."
            raise error_at(data.path, line, cause)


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
    """Read labelled files or folders as one, and tell `report` of each decision.

    Without `known_labels` it is a training file, refused unless a model can learn
    from it. Labels take the spelling of `known_labels` or `spellings`. `remembered`
    is the options of training, which apply where they fit and `options` is silent.
    """
    files = input_files(source, report)
    path = whole_name(source, files)
    if task not in (None, *get_args(Task)):
        cause = f"--task must be one of {', '.join(get_args(Task))}, but is {task!r}."
        raise InputError(path, None, cause)
    if options.label_separator and task in ("textcat", "regression"):
        cause = f"--label-separator is for multi-label data, but the task is {task}."
        raise InputError(path, None, cause)
    remembered = remembered or NO_OPTIONS
    known = list(dict.fromkeys([*(known_labels or ()), *spellings]))
    edits = LabelEdits(path, options, remembered)
    if edits.edits and task in ("regression", "parser"):
        cause = f"--rename-label and --drop-label do not apply to the task {task}."
        raise InputError(path, None, cause)
    multi_hot = options.multi_hot or remembered.multi_hot
    reading = Reading(path, nlp, known_labels, known, report, edits, multi_hot)
    columns = Columns(options, remembered, numeric=task == "regression")
    if files:
        parts = read_parts(files, reading, columns, task)
    else:
        parts = [read_memory_part(source, reading, columns, task)]
    return make_dataset(parts, reading, columns, task)


def make_dataset(
    parts: Sequence[Part], reading: Reading, columns: Columns, task: Task | None
) -> Dataset:
    """Decide the task, separator and spellings over the rows of all the parts."""
    for part in parts:
        if part.annotated != parts[0].annotated:
            kinds = ["labels for texts", "tags for words"]
            cause = (
                f"it has {kinds[part.annotated]}, but {parts[0].path} has "
                f"{kinds[parts[0].annotated]}. One data set cannot hold both."
            )
            raise InputError(part.path, None, cause)
    rows = [row for part in parts for row in part.rows]
    with errors_in_own_files():
        if parts[0].annotated:
            numbered = [(row.line, row.doc) for row in rows if row.doc is not None]
            gold = (gold_trees if task == "parser" else _tags)(reading, numbered)
        elif task == "regression":
            gold = numbers(reading, _same_number_name(parts, rows))
        else:
            gold = _classes(reading, rows, columns, task)
    used = next((part.options for part in parts if part.options.text_columns), None)
    options = replace(
        used or columns.asked,
        label_separator=gold.separator,
        weight_column=columns.asked.weight_column,
        rename_labels=reading.edits.renames,
        drop_labels=reading.edits.drops,
        multi_hot=gold.multi_hot or reading.multi_hot,
        xpos=any(part.options.xpos for part in parts),
    )
    return Dataset(reading.path, gold.task, gold.docs, gold.labels, gold.lines, options)


def _same_number_name(parts: Sequence[Part], rows: list[Row]) -> list[Row]:
    """Files with one number each may name it differently. The first name is kept."""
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


def _tags(reading: Reading, numbered: Iterable[tuple[int, Doc]]) -> Gold:
    pairs = list(numbered)
    reading.skip([line for line, doc in pairs if not len(doc)], "text")
    pairs = [(line, doc) for line, doc in pairs if len(doc)]
    edits = reading.edit({token.tag_ for _, doc in pairs for token in doc if token.tag})
    for _, doc in pairs if edits else ():
        for token in doc:
            token.tag_ = edits.get(token.tag_, token.tag_) or ""
    tags = [token.tag_ for _, doc in pairs for token in doc if token.tag]
    names = sorted(set(tags))
    if reading.known is None:
        if len(names) < 2:
            cause = (
                f"a tagger needs two or more tags, but the words have {listed(names)}."
            )
            raise InputError(reading.path, None, cause)
        check_label_count(reading.path, names)
    elif reading.known and not names:
        raise InputError(reading.path, None, "no word has a tag.")
    reading.report(f"Found {len(names):,} tag(s): {listed(names)}.")
    if reading.known:
        review_unseen([tags], reading.known, report=reading.report)
    return Gold("tagger", [doc for _, doc in pairs], names, [line for line, _ in pairs])
