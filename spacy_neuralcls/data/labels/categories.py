"""Labelled rows become Docs with `doc.cats`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...components.textcat.targets import WEIGHT_KEY
from ...messages import InputError, Report, listed, option
from ...trees.spans import DEFAULT_KEY
from ..options import Task
from ..places import describe_lines, file_of
from ..review import (
    Labelled,
    refuse_untrainable,
    review_labels,
    review_language,
    review_unseen,
)
from ..rows import Row, read_number
from .label_cells import read_labels
from .shapes import read_levels, read_positions
from .spellings import NO_EDITS, LabelEdits, choose_spellings, fold
from .verdicts import apply_verdicts

# Past this many labels, a Doc lists only those that apply. `neural_textcat` and
# `textcat` read the rest as 0.
MAX_LISTED_LABELS = 200


class Gold(NamedTuple):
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
        """What becomes of the labels that are renamed or dropped."""
        return self.edits.resolve(names, strict=self.known is None, report=self.report)

    def skip(self, lines: list[int], lack: str) -> None:
        if lines:
            where = describe_lines(lines)
            self.report(f"Skipped {len(lines):,} row(s) with no {lack}: {where}.")


def classes(
    reading: Reading, rows: list[Row], task: Task | None, separator: str | None
) -> Gold:
    path, report, known = reading.path, reading.report, reading.known
    edits = reading.edits.edits
    whole = [*reading.spellings, *edits]
    rows = apply_verdicts(_with_text(reading, rows), task, report)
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
    cells, exclusive, separator = read_labels(
        path,
        rows,
        task=task,
        separator=separator,
        known=whole,
        edit=reading.edit,
        report=report,
    )
    pairs = list(zip(rows, cells, strict=True))
    if exclusive:
        reading.skip([r.line for r, cell in pairs if not any(cell.values())], "label")
        pairs = [(row, cell) for row, cell in pairs if any(cell.values())]
    typed: dict[Path | None, list[str]] = defaultdict(list)
    for row, cell in pairs:
        typed[file_of(row.line)] += cell
    spelling = choose_spellings([*typed.values()], reading.spellings, report)
    if not pairs or not (spelling or known):
        raise InputError(path, "no row has both a text and a label.")
    names = sorted(set(spelling.values()))
    texts = [
        Labelled(row.line, row.text, frozenset(spelling[n] for n in cell if cell[n]))
        for row, cell in pairs
    ]
    # A model that is being continued has other labels already.
    needs_two = exclusive and not reading.spellings
    if known is None:
        refuse_untrainable(path, texts, names, needs_two=needs_two)
    dropped = {fold(old) for old, new in edits.items() if new is None}
    every = sorted({*names, *(x for x in known or () if fold(x) not in dropped)})
    review_labels(
        texts,
        names,
        exclusive=exclusive,
        held_out=bool(known),
        needs_two=needs_two,
        intended=reading.spellings,
        report=report,
    )
    if known:
        review_unseen([text.labels for text in texts], known, report=report)
    rows = [row for row, _ in pairs]
    cats = (make_cats(every, sorted(t.labels)) for t in texts)
    docs, lines = _docs(reading, rows, cats), [row.line for row in rows]
    if edits:
        _rename_phrases(docs, edits)
    task = "textcat" if exclusive else "multilabel"
    return Gold(task, docs, names, lines, separator, positions is not None)


def _rename_phrases(docs: list[Doc], edits: Mapping[str, str | None]) -> None:
    for doc in docs:
        spans = doc.spans.get(DEFAULT_KEY, [])
        for i, span in enumerate(spans):
            if new := edits.get(span.label_):
                span.label_ = new
                spans[i] = span


def numbers(reading: Reading, rows: list[Row]) -> Gold:
    """Each row's label is its cells by name."""
    path, known = reading.path, reading.spellings
    rows = apply_verdicts(_with_text(reading, rows), "regression", reading.report)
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
    for last in {file_of(row.line): row for row in kept}.values():
        if last.text.casefold().rstrip(":") in ("total", "grand total", "sum"):
            where = describe_lines([last.line])
            reading.report(f"Warning: {where} looks like a total. Remove it.")
    for name in names:
        low, high = min(row[name] for row in cats), max(row[name] for row in cats)
        if low == high and reading.known is None:
            raise InputError(
                path,
                f"{listed([name])} is {low:g} in every row, so there is nothing to "
                "learn. Is it the right column?",
            )
        reading.report(f"Found numbers from {low:g} to {high:g} for {listed([name])}.")
    docs = _docs(reading, kept, cats)
    return Gold("regression", docs, names, [row.line for row in kept])


def make_cats(names: list[str], applying: Iterable[str]) -> dict[str, float]:
    zeros = [] if len(names) > MAX_LISTED_LABELS else names
    return dict.fromkeys(zeros, 0.0) | dict.fromkeys(applying, 1.0)


def _with_text(reading: Reading, rows: list[Row]) -> list[Row]:
    reading.skip([row.line for row in rows if not row.text], "text")
    return [row for row in rows if row.text]


def _docs(
    reading: Reading, rows: list[Row], cats: Iterable[dict[str, float]]
) -> list[Doc]:
    if reading.known is None and all(row.weight == 0 for row in rows):
        raise InputError(reading.path, "every row has the weight 0.")
    raw = [(row.line, row.text) for row in rows if row.doc is None]
    review_language(raw, reading.nlp.vocab.lang, report=reading.report)
    docs = []
    for row, values in zip(rows, cats, strict=True):
        doc = reading.nlp.make_doc(row.text) if row.doc is None else row.doc
        doc.cats = values
        if row.weight is not None:
            doc.user_data[WEIGHT_KEY] = row.weight
        docs.append(doc)
    return docs
