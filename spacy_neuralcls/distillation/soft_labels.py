"""A table with a text and a score for each label, such as a language model gave."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language

from ..components.gold import set_label_source
from ..data.cells import Table, is_blank
from ..data.columns import Columns, Roles
from ..data.dataset import Dataset
from ..data.files.inputs import Texts, source_name
from ..data.formats.detection import TABLES
from ..data.formats.reading import open_source, record_text
from ..data.labels.categories import Reading, set_cats
from ..data.labels.spellings import fold, fold_number
from ..data.limits import text_limit
from ..data.options import ReadOptions, Task
from ..data.rows import read_number
from ..messages import InputError, Report, listed, option

# Rounded probabilities may miss 1 by this much.
ROUNDING = 0.05


class SoftLabels(NamedTuple):
    """Texts with their `scores`, (texts, labels). Exclusive ones add up to 1."""

    path: Path
    task: Task
    labels: list[str]
    texts: list[str]
    lines: list[int]
    scores: np.ndarray
    options: ReadOptions

    def hardened(self, nlp: Language) -> Dataset:
        """Make a data set whose labels are the likeliest answers."""
        docs = [*map(nlp.make_doc, self.texts)]
        for doc, row in zip(docs, self.scores, strict=True):
            if self.task == "regression":
                doc.cats = dict(zip(self.labels, row.tolist(), strict=True))
                continue
            chosen = (
                [row.argmax()] if self.task == "textcat" else np.flatnonzero(row >= 0.5)
            )
            names = [self.labels[i] for i in chosen]
            set_cats(doc, self.labels, names, exclusive=self.task == "textcat")
        set_label_source(docs, "teacher")
        return Dataset(
            self.path, self.task, docs, self.labels, self.lines, self.options
        )


def read_soft_labels(
    given: Texts,
    nlp: Language,
    options: ReadOptions,
    *,
    remembered: ReadOptions,
    labels: Sequence[str] | None,
    task: Task | None,
    report: Report,
) -> SoftLabels:
    """Read a table of scores. Without `labels`, each column beside the text is one."""
    path = source_name(given)
    if options.rename_labels or options.drop_labels:
        raise InputError(
            path,
            f"{option('rename_labels')} and {option('drop_labels')} need labelled "
            f"rows. Of soft labels, choose columns with {option('label_columns')}.",
        )
    columns = Columns(options, remembered, labelled=False)
    with open_source(given, columns) as source:
        if source.format not in TABLES:
            raise InputError(
                path,
                "soft labels need a header that names a text column and each label, as "
                "in: text,spam,ham",
            )
        table = source.table(report)
        roles = columns.find(table)
        found = roles.label if options.label_columns else roles.label + roles.spare
        by_label = _score_columns(table, found, labels)
        is_guess = labels is None and not options.label_columns
        texts, lines, values = _read(table, roles, by_label, is_guess=is_guess)
    names, text_names = [*by_label], [table.names[i].strip() for i in roles.text]
    report(f"Read texts from {listed(text_names)} and scores from {listed(names)}.")
    if is_guess and task in (None, "textcat"):
        _check_strays(path, names, values)
    if task is None:
        task = _infer_task(path, lines, values)
    if task != "regression":
        _check_range(path, lines, values, exclusive=task == "textcat")
    lacks = {
        "textcat": ~(values > 0).any(axis=1),
        "regression": np.isnan(values).any(axis=1),
    }.get(task, np.isnan(values).all(axis=1))
    no_text = np.array([not text for text in texts])
    reading, numbers = Reading(path, nlp, labels, (), report), np.array(lines)
    reading.skip(numbers[no_text].tolist(), "text")
    reading.skip(numbers[lacks & ~no_text].tolist(), "score")
    if not len(kept := np.flatnonzero(~(lacks | no_text))):
        raise InputError(path, "no row has both a text and a score.")
    scores = np.nan_to_num(values[kept])
    if task == "textcat":
        scores /= scores.sum(axis=1, keepdims=True)
    used = ReadOptions(text_columns=tuple(text_names))
    texts = [texts[i] for i in kept]
    return SoftLabels(path, task, names, texts, numbers[kept].tolist(), scores, used)


def _score_columns(
    table: Table, positions: list[int], labels: Sequence[str] | None
) -> dict[str, int]:
    """Find each label's column, in the order of the labels."""
    names = [table.names[i].strip() for i in positions]
    found = {}
    for label in labels or sorted(names):
        same = [i for i in positions if fold(table.names[i]) == fold(label)]
        number = fold_number(label)
        same = same or [i for i in positions if fold_number(table.names[i]) == number]
        if len(same) != 1:
            cause = (
                f"each label needs one column of scores, but {len(same)} are named "
                f"{listed([label])} among {listed(names, 20)}."
            )
            raise InputError(table.path, cause, table.line)
        found[label] = same[0]
    if not found:
        raise InputError(table.path, "there is no column of scores.", table.line)
    return found


def _read(
    table: Table, roles: Roles, by_label: dict[str, int], *, is_guess: bool
) -> tuple[list[str], list[int], np.ndarray]:
    """Read each row's text, line and scores. An empty cell is NaN."""
    path, texts, lines = table.path, [], []
    rows: list[np.ndarray] = []
    limit = text_limit(len(by_label))
    titles = [f"the score of {listed([label])}" for label in by_label]
    for record in table.records:
        if all(map(is_blank, record.cells)):
            continue
        if len(rows) == limit:
            cause = f"the file has over {limit:,} rows. Use a sample."
            raise InputError(path, cause, record.line)
        cells = zip(table.pick(record, [*by_label.values()]), titles, strict=True)
        try:
            rows.append(np.array([_score(path, record.line, *x) for x in cells], float))
        except InputError as error:
            if rows or not is_guess:
                raise
            cause = f"{error.args[1]} Is that column not a label? {_choose_columns()}"
            raise InputError(path, cause, record.line) from None
        texts.append(record_text(table, record, roles))
        lines.append(record.line)
    if not rows:
        raise InputError(path, "there are no rows below the header.")
    return texts, lines, np.array(rows)


def _score(path: Path, line: int, cell: Any, what: str) -> float | None:
    # A spreadsheet exports a cell as it shows it.
    is_percent = isinstance(cell, str) and cell.rstrip().endswith("%")
    number = read_number(path, line, cell.rstrip()[:-1] if is_percent else cell, what)
    return number / 100 if number and is_percent else number


def _check_strays(path: Path, names: list[str], values: np.ndarray) -> None:
    """Refuse a column, as of ticket numbers or confidences, that is not a label's."""
    values = np.nan_to_num(values[~np.isnan(values).all(axis=1)])
    totals = values.sum(axis=1)
    if len(names) < 3 or _adds_up(totals):
        return
    for name, column in zip(names, values.T, strict=True):
        always_wins = len(column) > 1 and (column == values.max(axis=1)).all()
        if always_wins or _adds_up(totals - column):
            raise InputError(
                path,
                f"the column {listed([name])} does not look like a label. "
                f"{_choose_columns()}",
            )


def _choose_columns() -> str:
    how = option("label_columns")
    return f"Each label needs a column of scores. Name each with {how}."


def _adds_up(totals: np.ndarray) -> bool:
    return any(np.allclose(totals, whole, rtol=ROUNDING) for whole in (1, 100))


def _infer_task(path: Path, lines: list[int], values: np.ndarray) -> Task:
    is_off = ~np.isclose(np.nansum(values, axis=1), 1, atol=ROUNDING)
    is_off &= ~np.isnan(values).all(axis=1)
    if values.shape[1] > 1 and not is_off.any():
        return "textcat"
    cause = (
        "a row's scores do not add up to 1, so the task is not clear. Give "
        f"{option('task', 'textcat')} if a text has one label, multilabel if any "
        "number, or regression."
    )
    raise InputError(path, cause, lines[int(is_off.argmax())])


def _check_range(
    path: Path, lines: list[int], values: np.ndarray, *, exclusive: bool
) -> None:
    wrong = values < 0 if exclusive else (values < 0) | (values > 1)
    if wrong.any():
        allowed = "0 or more" if exclusive else "from 0 to 1"
        cause = (
            f"a score must be {allowed}, but is {values[wrong][0]:g}. Turn logits or "
            "log-probabilities into probabilities first."
        )
        raise InputError(path, cause, lines[int(wrong.any(axis=1).argmax())])
