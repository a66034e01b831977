"""The report's tables of scores. Each has a bounded number of rows."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ...wording import UNDEFINED, number, percent
from ..metrics import Metrics
from ..results import LabelResults, TagResults
from .confusion import confusions

MAX_LABEL_ROWS = 300
MAX_CONFUSIONS = 15

# A "bar" is a share or None, and a "context" is the text before, at and after a word.
Kind = Literal["label", "labels", "number", "bar", "text", "context"]


class Table(NamedTuple):
    title: str
    note: str
    columns: dict[str, Kind]
    rows: Sequence[Sequence[Any]]


def scores(evaluation: Metrics) -> Table:
    """Return the scores of each label, tag or number."""
    results = evaluation.results
    if results.task == "regression":
        return _number_scores(evaluation)
    kind, unit = ("Tag", "Tokens") if results.task == "tagger" else ("Label", "Texts")
    columns: dict[str, Kind] = {kind: "label", "F": "bar"}
    columns |= dict.fromkeys(["Precision", "Recall", unit, "Predicted"], "number")
    thresholds = None
    if isinstance(results, LabelResults) and results.task == "multilabel":
        columns["Threshold"], thresholds = "number", results.thresholds
    rows = []
    for label, true, said in zip(results.labels, *results.counts(), strict=True):
        prf = evaluation.per_label[label]
        precision, recall = prf["p"] if said else None, prf["r"] if true else None
        row = [label, prf["f"], percent(precision), percent(recall)]
        row += [f"{true:,}", f"{said:,}"]
        if thresholds is not None:
            row.append(f"{thresholds[label]:.2f}" if label in thresholds else UNDEFINED)
        rows.append(row)
    rows.sort(key=lambda row: (row[1] is None, row[1]))
    note = (
        "Weakest first. Precision is how often a prediction is right, recall is how "
        "many are found, and F joins the two. A dash means there is nothing to score."
    )
    title = f"Scores by {kind.lower()}"
    return Table(title, note + _cut_note(rows), columns, rows[:MAX_LABEL_ROWS])


def _number_scores(evaluation: Metrics) -> Table:
    results = evaluation.results
    headings = ["Pearson's r", "R²", "Mean error", "RMSE", "Texts"]
    columns: dict[str, Kind] = {"Name": "label"}
    columns |= dict.fromkeys(headings, "number")
    rows = []
    for i, (label, own) in enumerate(evaluation.per_label.items()):
        known = ~np.isnan(results.truth[:, i])
        varies = np.ptp(results.truth[known, i]) > 0
        both_vary = varies and np.ptp(results.predicted[known, i]) > 0
        values = [own["pearson"] if both_vary else None, own["r2"] if varies else None]
        values += [own["mae"], own["rmse"]]
        rows.append([label, *map(number, values), f"{known.sum():,}"])
    note = "Errors are in the file's units. RMSE gives large errors more weight."
    return Table("Scores", note + _cut_note(rows), columns, rows[:MAX_LABEL_ROWS])


def bracket_scores(per_label: dict[str, Any]) -> Table:
    rows = [
        (label, percent(prf["p"]), percent(prf["r"]), prf["f"])
        for label, prf in per_label.items()
    ]
    rows.sort(key=lambda row: row[-1])
    note = (
        "Weakest first. A bracket is right if it has the label and the words of one "
        "in the file."
    )
    columns: dict[str, Kind] = {"Label": "label"}
    columns |= {"Precision": "number", "Recall": "number", "F": "bar"}
    return Table("Scores by label", note, columns, rows)


def commonest_confusions(results: LabelResults | TagResults) -> Table:
    labels, totals = results.labels, results.counts()[0]
    rows = [
        [labels[true], labels[said], f"{count:,}", percent(count / totals[true])]
        for (true, said), count in confusions(results).most_common(MAX_CONFUSIONS)
    ]
    columns: dict[str, Kind] = {"In the file": "label", "Predicted": "label"}
    columns |= {"Times": "number", "Share": "number"}
    note = "The share is how often this happens to the label in the file."
    if results.task == "multilabel":
        note = f"A text's missed label, and the wrong one that it was given. {note}"
    return Table("Commonest confusions", note, columns, rows)


def _cut_note(rows: Sequence[object]) -> str:
    if len(rows) <= MAX_LABEL_ROWS:
        return ""
    return f" Only {MAX_LABEL_ROWS} of {len(rows):,} are shown. The JSON has them all."
