"""The report's tables of the worst errors, with the lines where they are."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ...data.places import IN_MEMORY, file_of
from ...messages import printable
from ...wording import UNDEFINED, number, percent
from ..results import LabelResults, Results, TagResults
from .tables import Kind, Table

MAX_ERRORS = 50
CONTEXT_CHARS = 60
CHECK_THEM = "These are often wrong labels in the file, so read them."


def place_name(source: Path) -> str:
    """Name what `lines` count: a file's lines, or rows in memory."""
    return "Row" if source == IN_MEMORY else "Line"


def confident_errors(results: LabelResults) -> Table:
    true, said = results.pairs()
    confidence = results.predicted[np.arange(len(said)), said]
    wrong = (true != said) & (said >= 0)
    rows = [
        [
            *_where(results, row),
            results.labels[true[row]],
            results.labels[said[row]],
            percent(confidence[row]),
        ]
        for row in _worst(confidence, wrong)
    ]
    columns = _columns(results, "label", "Confidence")
    note = f"{_how_many(len(rows), wrong.sum())} {CHECK_THEM}"
    return Table("Most confident errors", note, columns, rows)


def confident_multilabel_errors(results: LabelResults) -> Table:
    true = results.truth >= 0.5
    wrong = (true != results.chosen) & ~np.isnan(results.truth)
    # A label that training never saw is missed with no confidence at all.
    seen = len(results.labels) - len(results.unseen)
    gaps = (abs(true - results.predicted) * wrong)[:, :seen].max(axis=1)

    def names(marks: np.ndarray) -> list[str]:
        return [results.labels[i] for i in np.flatnonzero(marks)]

    rows = [
        [
            *_where(results, row),
            names(true[row]),
            names(results.chosen[row]),
            percent(gaps[row] or None),
        ]
        for row in _worst(gaps, wrong.any(axis=1))
    ]
    note = (
        f"{_how_many(len(rows), wrong.any(axis=1).sum())} {CHECK_THEM} The confidence "
        "is that of the surest label wrongly given or left out."
    )
    return Table(
        "Most confident errors", note, _columns(results, "labels", "Confidence"), rows
    )


def largest_errors(results: Results) -> Table:
    errors = np.nan_to_num(results.predicted - results.truth)
    # Several numbers may be on different scales.
    spread = np.nanstd(results.truth, axis=0)
    sizes = abs(errors) / np.where(spread > 0, spread, 1)
    columns = _columns(results, "number", "Error")
    several = len(results.labels) > 1
    if several:
        columns["Name"] = "label"
    rows = []
    for row in _worst(sizes.max(axis=1), sizes.any(axis=1)):
        i = sizes[row].argmax()
        values = results.truth[row, i], results.predicted[row, i], errors[row, i]
        name = [results.labels[i]] if several else []
        rows.append([*_where(results, row), *map(number, values), *name])
    note = "These are often wrong numbers in the file, so read them."
    return Table("Largest errors", note, columns, rows)


def mistagged_words(results: TagResults) -> Table:
    true, said = results.pairs()
    groups = defaultdict(list)
    for token in np.flatnonzero(true != said):
        row, start, end = results.places[token]
        word = results.texts[row][start:end].lower()
        groups[word, true[token], said[token]].append(token)
    rows = []
    for tokens in sorted(groups.values(), key=len, reverse=True)[:MAX_ERRORS]:
        first = tokens[0]
        row, start, end = results.places[first]
        line, text = _where(results, row)
        context = _context(text, start, end)
        predicted = results.labels[said[first]] if said[first] >= 0 else UNDEFINED
        tags = results.labels[true[first]], predicted
        rows.append([line, context, *tags, f"{len(tokens):,}"])
    columns = _columns(results, "label", "Times", text="context")
    note = "Each with its first example, and where that text starts."
    return Table("Words most often mistagged", note, columns, rows)


def _columns(
    results: Results, answer: Kind, last: str, text: Kind = "text"
) -> dict[str, Kind]:
    return {
        place_name(results.source): "number",
        "Text": text,
        "In the file": answer,
        "Predicted": answer,
        last: "number",
    }


def _where(results: Results, row: int) -> tuple[str, str]:
    line = results.lines[row]
    if (path := file_of(line)) is None:
        return str(line), results.texts[row]
    is_inside = path != results.source and path.is_relative_to(results.source)
    name = path.relative_to(results.source) if is_inside else Path(*path.parts[-2:])
    return printable(f"{name}, line {line}"), results.texts[row]


def _worst(badness: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(wrong)
    return rows[np.argsort(-badness[rows], kind="stable")[:MAX_ERRORS]]


def _how_many(shown: int, total: int) -> str:
    return f"The surest {shown} of {total:,}." if shown < total else f"All {total}."


def _context(text: str, start: int, end: int) -> tuple[str, str, str]:
    before, after = text[:start], text[end:]
    if len(before) > CONTEXT_CHARS:
        before = "…" + before[-CONTEXT_CHARS:]
    if len(after) > CONTEXT_CHARS:
        after = after[:CONTEXT_CHARS] + "…"
    return before, text[start:end], after
