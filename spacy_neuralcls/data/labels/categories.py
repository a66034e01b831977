"""Labelled rows become Docs with `doc.cats`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...components.gold import BLANK_KEY, COMPLETE_KEY, FEATURES_KEY
from ...components.textcat.targets import WEIGHT_KEY
from ...messages import InputError, Report, listed, option
from ...trees.spans import DEFAULT_KEY
from ..cells import is_blank
from ..options import Task
from ..places import describe_lines, file_of
from ..review import (
    Labelled,
    review_labels,
)
from ..rows import LabelColumns, Row, read_number
from .answers import (
    Answer,
    Named,
    are_exclusive,
    joined_answers,
    read_answers,
    single_answers,
    without_empty_copies,
)
from .label_cells import read_label_cells
from .prodigy import read_verdicts, report_left_out
from .shapes import read_levels, read_positions
from .spellings import NO_EDITS, LabelEdits, choose_spellings, fold

# Past this many labels, a Doc lists only those that apply.
MAX_LISTED_LABELS = 200
TOTALS = ("total", "totals", "grand total", "sum")


class Gold(NamedTuple):
    """Labelled Docs, with what was decided about their labels."""

    task: Task
    docs: list[Doc]
    labels: list[str]
    lines: list[int]
    separator: str | None = None
    multi_hot: bool = False


@dataclass(frozen=True)
class Reading:
    """What reading one data set depends on.

    `known` is a model's labels, or `None` for data that is to be trained on.
    """

    path: Path
    nlp: Language
    known: Sequence[str] | None
    spellings: Sequence[str]
    report: Report
    edits: LabelEdits = NO_EDITS
    multi_hot: bool = False

    def edit(self, names: set[str]) -> Mapping[str, str | None]:
        """Find what becomes of the labels that are renamed or dropped."""
        return self.edits.resolve(names, strict=self.known is None, report=self.report)

    def skip(self, lines: list[int], lack: str) -> None:
        """Report the rows that are skipped because they lack something."""
        if lines:
            where = describe_lines(lines)
            self.report(f"Skipped {len(lines):,} row(s) with no {lack}: {where}.")


def classes(
    reading: Reading, rows: list[Row], task: Task | None, separator: str | None
) -> Gold:
    """Make Docs with classes or, unless those are exclusive, with sets of labels."""
    path, report, known = reading.path, reading.report, reading.known
    whole = [*reading.spellings, *reading.edits.edits]
    rows = read_verdicts(_with_text(reading, rows), report)
    positions = read_positions(
        path, rows, known=whole, expected=reading.multi_hot, report=report
    )
    rows = read_levels(
        path,
        positions or rows,
        task=task,
        separator=separator,
        known=whole,
        report=report,
    )
    cells, separator = read_label_cells(
        path, rows, task=task, separator=separator, known=whole, report=report
    )
    answers, task = _answers(reading, rows, cells, "multilabel" if separator else task)
    names = sorted({name for answer in answers for name in answer.named})
    if not answers or not (names or known):
        raise InputError(path, "no row has both a text and a label.")
    review_labels(
        path,
        [Labelled(x.row.line, x.row.key, frozenset(x.yes)) for x in answers],
        names,
        exclusive=task == "textcat",
        known=known,
        intended=reading.spellings,
        report=report,
    )
    dropped = set(map(fold, reading.edits.drops))
    others = (known or ()) if task == "textcat" else reading.spellings
    every = sorted({*names, *(x for x in others if fold(x) not in dropped)})
    docs = _docs(reading, [answer.row for answer in answers])
    for doc, answer in zip(docs, answers, strict=True):
        if answer.partial and len(answer.named) < len(every):
            doc.cats = {x: float(bool(answer.named[x])) for x in sorted(answer.named)}
        else:
            set_cats(doc, every, sorted(answer.yes), exclusive=task == "textcat")
        label = answer.row.label
        if all(
            map(
                is_blank, label.values() if isinstance(label, LabelColumns) else [label]
            )
        ):
            doc.user_data[BLANK_KEY] = True
    if reading.edits.edits:
        _rename_phrases(docs, reading.edits.edits)
    lines = [answer.row.line for answer in answers]
    return Gold(task, docs, names, lines, separator, positions is not None)


def _answers(
    reading: Reading, rows: list[Row], cells: list[Named], task: Task | None
) -> tuple[list[Answer], Task]:
    """Find the answers that are kept, under their labels' final names, and the task."""
    typed = read_answers(rows, cells)
    answers = _respelt(reading, typed)
    # A row that loses its label to a drop shows nothing about the task.
    lost = {
        x.row.line for x, y in zip(typed, answers, strict=True) if x.yes and not y.yes
    }
    answers = without_empty_copies(answers)
    if task is None:
        telling = [answer for answer in answers if answer.row.line not in lost]
        task = "textcat" if are_exclusive(telling) else "multilabel"
    if task == "multilabel":
        kept = joined_answers(answers)
        texts = {answer.row.key for answer in kept}
        joined = [x.row for x in answers if x.named and x.row.key in texts]
        used = {id(row) for row in (*joined, *(answer.row for answer in kept))}
    else:
        _check_single(reading.path, answers)
        kept = single_answers(answers)
        used = {id(answer.row) for answer in kept}
    left = [row for row in rows if id(row) not in used]
    report_left_out([row for row in left if row.answer == "reject"], reading.report)
    reading.skip([row.line for row in left if row.answer != "reject"], "label")
    return kept, task


def _respelt(reading: Reading, answers: list[Answer]) -> list[Answer]:
    """Rename and drop labels as asked, and give each label one spelling."""
    if edits := reading.edit({name for answer in answers for name in answer.named}):
        answers = [_renamed(answer, edits) for answer in answers]
    typed: dict[Path | None, list[str]] = defaultdict(list)
    for answer in answers:
        typed[file_of(answer.row.line)] += answer.named
    spelling = choose_spellings([*typed.values()], reading.spellings, reading.report)
    changes = {old: new for old, new in spelling.items() if old != new}
    return [_renamed(answer, changes) for answer in answers] if changes else answers


def _renamed(answer: Answer, names: Mapping[str, str | None]) -> Answer:
    named: Named = {}
    for name, applies in answer.named.items():
        if (new := names.get(name, name)) is not None:
            named[new] = named.get(new) or applies
    return answer._replace(named=named)


def _check_single(path: Path, answers: list[Answer]) -> None:
    for answer in answers:
        if (count := len(answer.yes)) > 1:
            cause = (
                f"this row has {count} labels, but textcat takes one. Keep one, or "
                f"train with {option('task', 'multilabel')}."
            )
            raise InputError(path, cause, answer.row.line)


def _rename_phrases(docs: list[Doc], edits: Mapping[str, str | None]) -> None:
    for doc in docs:
        spans = doc.spans.get(DEFAULT_KEY, [])
        for i, span in enumerate(spans):
            if new := edits.get(span.label_):
                span.label_ = new
                spans[i] = span


def numbers(reading: Reading, rows: list[Row]) -> Gold:
    """Make Docs with numbers, from rows whose label is their cells by name."""
    path, known = reading.path, reading.spellings
    rows = read_verdicts(_with_text(reading, rows), reading.report)
    rows = _without_totals(reading, rows)
    typed = list(dict.fromkeys(name for row in rows for name in row.label))
    if len(typed) == len(known) == 1:
        spelling = {typed[0]: known[0]}
    else:
        spelling = choose_spellings([typed], known, reading.report)
    names = sorted(set(spelling.values()))
    if rows and reading.known and set(names) != set(known):
        raise InputError(
            path,
            f"the model predicts {listed(known)}, but the data has {listed(names)}. "
            f"Choose them with {option('label_columns')}.",
        )
    kept, cats, lacking = [], [], []
    for row in rows:
        values = {
            spelling[name]: number
            for name, cell in row.label.items()
            if (number := read_number(path, row.line, cell, listed([name]))) is not None
        }
        if values and len(values) == len(names):
            kept.append(row)
            cats.append(dict(sorted(values.items())))
        else:
            lacking.append(row.line)
    reading.skip(lacking, "number")
    if not kept:
        raise InputError(path, "no row has both a text and a number.")
    for name in names:
        low, high = min(row[name] for row in cats), max(row[name] for row in cats)
        if low == high and reading.known is None:
            raise InputError(
                path,
                f"{listed([name])} is {low:g} in every row, so there is nothing to "
                "learn. Is it the right column?",
            )
        reading.report(f"Found numbers from {low:g} to {high:g} for {listed([name])}.")
    docs = _docs(reading, kept)
    for doc, values in zip(docs, cats, strict=True):
        doc.cats = values
    return Gold("regression", docs, names, [row.line for row in kept])


def _without_totals(reading: Reading, rows: list[Row]) -> list[Row]:
    """Leave out the row of totals that ends a sheet."""
    last_rows = {file_of(row.line): row for row in rows}.values()
    totals = [x.line for x in last_rows if x.text.casefold().rstrip(":") in TOTALS]
    if totals:
        reading.report(f"Left out the row of totals: {describe_lines(totals)}.")
    return [row for row in rows if row.line not in totals]


def set_cats(
    doc: Doc, names: list[str], applying: Iterable[str], *, exclusive: bool
) -> None:
    """Give a Doc the labels that apply. All the other `names` do not."""
    zeros = [] if len(names) > MAX_LISTED_LABELS else names
    doc.cats = dict.fromkeys(zeros, 0.0) | dict.fromkeys(applying, 1.0)
    if not exclusive and len(doc.cats) < len(names):
        doc.user_data[COMPLETE_KEY] = True


def _with_text(reading: Reading, rows: list[Row]) -> list[Row]:
    reading.skip([row.line for row in rows if not row.text], "text")
    return [row for row in rows if row.text]


def _docs(reading: Reading, rows: list[Row]) -> list[Doc]:
    if reading.known is None and all(row.weight == 0 for row in rows):
        raise InputError(reading.path, "every row has the weight 0.")
    docs = []
    for row in rows:
        doc = reading.nlp.make_doc(row.text) if row.doc is None else row.doc
        doc.user_data.pop(COMPLETE_KEY, None)
        if row.weight is not None:
            doc.user_data[WEIGHT_KEY] = row.weight
        if row.features:
            doc.user_data[FEATURES_KEY] = row.features
        docs.append(doc)
    return docs
