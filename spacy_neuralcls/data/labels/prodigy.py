"""Prodigy's `answer`: whether a row's label was accepted, rejected or ignored."""

from ...messages import Report
from ..places import describe_lines
from ..rows import Row


def read_verdicts(rows: list[Row], report: Report) -> list[Row]:
    """Make each verdict on one label a yes or a no, and keep other accepted rows."""
    marked = [
        row._replace(label={str(row.label): row.answer == "accept"}, partial=True)
        if row.answer and not isinstance(row.label, list | dict | None)
        else row
        for row in rows
    ]
    report_left_out([row for row in marked if row.answer == "ignore"], report)
    kept, rejected = [], []
    for row, before in zip(marked, rows, strict=True):
        # To reject a whole choice does not say which of its labels was wrong.
        if row.answer == "reject" and row is before:
            rejected.append(row)
        elif row.answer != "ignore":
            kept.append(row)
    report_left_out(rejected, report)
    return kept


def report_left_out(rows: list[Row], report: Report) -> None:
    """Report rows that are left out for their answer, which they all share."""
    if rows:
        where, answer = describe_lines([row.line for row in rows]), rows[0].answer
        report(f"Left out {len(rows):,} row(s) whose answer is {answer!r}: {where}.")
