"""An audit's findings, for the terminal and as a page."""

from collections import Counter
from pathlib import Path

from ..data.places import describe_lines
from ..evaluation.report.rendering import render
from ..evaluation.report.tables import Kind, Table
from ..wording import percent, quoted, shorten
from .answers import answer_names, show_answer
from .findings import Audit, Suspect

PRINTED_ROWS, PRINTED_GROUPS = 5, 3
PAGE_ROWS, PAGE_GROUP_ROWS = 200, 5
# Below this, a correct row is often unlike all the others of its label.
FEW_ROWS = 100


def summarise_audit(audit: Audit) -> list[str]:
    wrong = audit.likely_wrong
    lines = [
        "",
        f"Of {len(audit.rows):,} row(s), {len(wrong):,} have a label that is more "
        "likely wrong than right.",
    ]
    if wrong and len(audit.rows) < FEW_ROWS:
        lines[-1] = (
            f"Of {len(audit.rows):,} row(s), {len(wrong):,} have a label that the "
            "others do not bear out. With so few rows, many of those may be right."
        )
    lines += [
        f"  {describe_lines([row.line])}: {show_answer(row.given)}, perhaps "
        f"{show_answer(row.suggested)}: {shorten(row.text, 70)}"
        for row in wrong[:PRINTED_ROWS]
    ]
    kinds = Counter(group.kind for group in audit.duplicates)
    lines.append(
        f"Groups of duplicates: {kinds['conflicting']:,} with conflicting labels, "
        f"{kinds['near']:,} near and {kinds['exact']:,} exact."
    )
    lines += [
        f"  {group.kind}, on {describe_lines([row.line for row in group.rows])}: "
        f"{shorten(group.rows[0].text, 60)}"
        for group in audit.duplicates[:PRINTED_GROUPS]
    ]
    if audit.label_pairs:
        lines.append(
            f"The data can hardly tell apart {len(audit.label_pairs):,} pair(s) of "
            "labels. Merge them if they mean the same, or label more rows of each."
        )
    return lines + [
        f"  {quoted(first)} and {quoted(second)}: AUC {auc:.2f}, where 0.5 is chance"
        for first, second, auc, _ in audit.label_pairs[:PRINTED_ROWS]
    ]


def render_audit(audit: Audit, source: Path) -> str:
    return render(
        "audit.html",
        audit=audit,
        source=source,
        conflicts=sum(group.kind == "conflicting" for group in audit.duplicates),
        suspects=_suspects(audit),
        duplicates=_duplicates(audit),
        pairs=_pairs(audit),
    )


def _suspects(audit: Audit) -> Table:
    doubted = [row for row in audit.rows if row.suggested != row.given]
    rows = [
        [*_cells(row), answer_names(row.suggested), percent(row.suspicion)]
        for row in doubted[:PAGE_ROWS]
    ]
    columns: dict[str, Kind] = {"Where": "number", "Text": "text"}
    columns |= {"In the file": "labels", "Suggested": "labels", "Suspicion": "number"}
    note = (
        f"The first {len(rows):,} of the {len(doubted):,} rows on which a model of all "
        "the other rows disagrees. It is often wrong itself, so read them."
    )
    return Table("Labels most likely to be wrong", note, columns, rows)


def _duplicates(audit: Audit) -> Table:
    rows = []
    for count, group in enumerate(audit.duplicates, 1):
        # One row of each label comes first, so that a conflict shows.
        distinct = {row.given: row for row in reversed(group.rows)}.values()
        shown = [*dict.fromkeys([*distinct, *group.rows])][:PAGE_GROUP_ROWS]
        rows += [[f"{count}: {group.kind}", *_cells(row)] for row in shown]
    columns: dict[str, Kind] = {"Group": "number", "Where": "number", "Text": "text"}
    note = (
        f"Up to {PAGE_GROUP_ROWS} rows of a group, and {PAGE_ROWS} in all. In a "
        "conflicting group, the labels differ."
    )
    columns["In the file"] = "labels"
    return Table("Duplicates", note, columns, rows[:PAGE_ROWS])


def _pairs(audit: Audit) -> Table:
    rows = [
        [first, second, f"{auc:.2f}", f"{confused:,}"]
        for first, second, auc, confused in audit.label_pairs
    ]
    columns: dict[str, Kind] = {"Label": "label", "Other label": "label"}
    columns |= {"AUC": "number", "Rows confused": "number"}
    note = "At an AUC of 0.5, telling them apart is a guess. Merge them, or add rows."
    return Table("Labels that the data cannot tell apart", note, columns, rows)


def _cells(row: Suspect) -> list[object]:
    return [describe_lines([row.line]), row.text, answer_names(row.given)]
