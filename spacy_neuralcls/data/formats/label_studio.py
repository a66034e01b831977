"""Label Studio's full JSON export, given the columns that its CSV export has."""

import sys
from collections.abc import Iterator
from typing import Any

from ...messages import Report
from ..cells import Record, Table
from ..columns import Columns
from ..labels.spellings import fold
from ..places import describe_lines
from .nested import SAMPLE_ROWS, unwrap_labels, value_at

# The kinds of result that label a whole text.
RESULT_TYPES = ("choices", "taxonomy", "rating", "number")


def add_task_columns(table: Table, columns: Columns, report: Report) -> bool:
    """Say whether the rows are Label Studio's tasks, and add each question's column.

    Labelled data gets a row for each annotation, and none for a task without one.
    """
    names = list(table.names)
    key = next((x for x in ("annotations", "completions") if x in names), None)
    if key is None or "data" not in names or columns.has(names, "text"):
        return False
    at, data_at = names.index(key), names.index("data")
    sample = table.peek(sys.maxsize if columns.labelled else SAMPLE_ROWS)
    answers = (x for record in sample for x in _annotations(record.cells[at]))
    questions = list(dict.fromkeys(name for x in answers for name in _results(x)))
    if not questions:
        return False
    if columns.labelled:
        table.records = _annotated(table.records, at, report)

    def answered(cells: Any) -> list[Any]:
        results = _results(next(iter(_annotations(cells[at])), {}))
        return list(map(results.get, questions))

    is_named = len(questions) > 1 or columns.has(questions, "label")
    table.add_columns(questions if is_named else ["label"], answered)
    # A task's only text is its text, whatever the project calls it.
    data = sample[0].cells[data_at]
    if isinstance(data, dict) and len(data) == 1 and not columns.has([*data], "text"):
        [only] = data
        table.add_columns(["text"], lambda cells: [value_at(cells[data_at], [only])])
    return True


def _annotated(records: Iterator[Record], at: int, report: Report) -> Iterator[Record]:
    skipped = []
    for record in records:
        if not (annotations := _annotations(record.cells[at])):
            skipped.append(record.line)
        for annotation in annotations:
            cells = list(record.cells)
            cells[at] = [annotation]
            yield record._replace(cells=cells)
    if skipped:
        report(
            f"Skipped {len(skipped):,} task(s) that are cancelled or not annotated: "
            f"{describe_lines(skipped)}."
        )


def _annotations(cell: Any) -> list[dict[str, Any]]:
    """Get a task's finished annotations, or only those marked as the ground truth."""
    done = [
        x for x in _objects(cell) if not (x.get("was_cancelled") or x.get("skipped"))
    ]
    return [x for x in done if x.get("ground_truth")] or done


def _results(annotation: dict[str, Any]) -> dict[str, Any]:
    """Get an annotation's labels for the whole text, by the name of the question."""
    return {
        fold(str(result.get("from_name", "label"))): unwrap_labels([value])
        for result in _objects(annotation.get("result"))
        if isinstance(value := result.get("value"), dict)
        and "start" not in value
        and not value.keys().isdisjoint(RESULT_TYPES)
    }


def _objects(cell: Any) -> list[dict[str, Any]]:
    return [x for x in cell if isinstance(x, dict)] if isinstance(cell, list) else []
