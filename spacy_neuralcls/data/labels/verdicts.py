"""Prodigy's `answer`: whether a row's label was accepted, rejected or ignored."""

from collections import defaultdict

from ...messages import Report
from ..options import Task
from ..places import describe_lines
from ..rows import Row

# If fewer of the texts have several accepted labels, these are disagreements.
MULTILABEL_SHARE = 0.05


def apply_verdicts(rows: list[Row], task: Task | None, report: Report) -> list[Row]:
    """Keep the accepted labels. In multi-label data, a text's rows become one."""
    _report_left_out([row for row in rows if row.answer == "ignore"], "ignore", report)
    rows = [row for row in rows if row.answer != "ignore"]
    questions: dict[str, dict[str, bool]] = defaultdict(dict)
    for row in rows:
        if name := _asked_label(row):
            answers = questions[row.text]
            answers[name] = answers.get(name, True) and row.answer == "accept"
    names = {name for answers in questions.values() for name in answers}
    merge = task == "multilabel" or (task is None and _is_multilabel(questions, names))
    kept: list[Row] = []
    rejected: list[Row] = []
    merged: set[str] = set()
    for row in rows:
        if not (name := _asked_label(row)):
            (rejected if row.answer == "reject" else kept).append(row)
            continue
        answers = questions[row.text]
        if not merge:
            (kept if answers[name] else rejected).append(row)
        elif not any(answers.values()) and len(answers) < len(names):
            # A label that a row does not list counts as 0, which is not known here.
            rejected.append(row)
        elif row.text not in merged:
            merged.add(row.text)
            kept.append(row._replace(label=answers))
    _report_left_out(rejected, "reject", report)
    if merged:
        report("Read 'answer' as whether each row's label applies to its text.")
    return kept


def _asked_label(row: Row) -> str | None:
    """The one label that the row's answer is about."""
    if row.answer is None or row.label is None or isinstance(row.label, list | dict):
        return None
    return str(row.label).strip()


def _is_multilabel(questions: dict[str, dict[str, bool]], names: set[str]) -> bool:
    counts = [sum(answers.values()) for answers in questions.values()]
    if len(names) == 1:
        return not all(counts)
    return sum(n > 1 for n in counts) > MULTILABEL_SHARE * sum(n > 0 for n in counts)


def _report_left_out(rows: list[Row], answer: str, report: Report) -> None:
    if rows:
        where = describe_lines([row.line for row in rows])
        report(f"Left out {len(rows):,} row(s) whose answer is {answer!r}: {where}.")
