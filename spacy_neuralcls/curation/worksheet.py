"""The table that `select` writes, for a person to fill in and `train` to read."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from ..data.cells import Record, Table
from ..data.columns import Columns
from ..data.formats.output import Added
from ..data.options import NO_OPTIONS, ReadOptions
from ..messages import Report, listed, option
from ..models.model import Model
from .answers import answer_cells, answer_columns
from .user_rows import Destination, UserRow, named_roles

PREDICTED = ("label", "confidence")


class Selected(NamedTuple):
    """A picked text, with the model's likeliest labels, if it gives labels."""

    line: int
    text: str
    suggested: tuple[str, ...]
    uncertainty: float | None


def write_worksheet(
    table: Destination,
    rows: list[UserRow],
    selected: list[Selected],
    model: Model | None,
    report: Report,
) -> None:
    """Write the rows, adding any column that `train` will look for."""
    task = model.task if model else ""
    trained_with = ReadOptions.of_model(model) if model else NO_OPTIONS
    if trained_with.no_header:
        # This table has a header, under which training's column numbers mean nothing.
        trained_with = NO_OPTIONS
    default = model.labels if model and task == "regression" else ["label"]
    label_columns = [*(trained_with.label_columns or default)]
    samples = {id(row.table): row for row in rows}
    tables = {}
    for key, row in samples.items():
        needed = (
            label_columns
            if _finds_text(row, trained_with)
            else ["text", *label_columns]
        )
        names = _mark_predictions(row.table.names)
        taken = {name.strip().casefold() for name in names}
        lacking = [name for name in needed if name.casefold() not in taken]
        tables[key] = replace(row.table, names=[*names, *lacking])
    added = []
    if model and task != "regression":
        added = [*answer_columns("suggested", task, ()), Added("uncertainty", float)]
    written = [
        (_extend(row, tables[id(row.table)]), _cells(each, task))
        for row, each in zip(rows, selected, strict=True)
    ]
    table.write(written, added, prefix="selected", report=report)
    if added:
        report("The model is unsure of these, so expect many wrong suggestions.")
    how = f", with the model as {option('start_from')}" if model else ""
    report(f"Fill in {listed(label_columns)}, and give this table to train{how}.")


def _mark_predictions(names: list[str]) -> list[str]:
    """Rename any columns from `predict`, whose guesses would pass for a person's."""
    if PREDICTED not in pairwise(names):
        return names
    return [f"predicted_{name}" if name in PREDICTED else name for name in names]


def _extend(row: UserRow, table: Table) -> UserRow:
    cells, needed = [*row.record.cells], table.names[len(row.table.names) :]
    if len(cells) > len(row.table.names):
        raise row.table.miscount(row.record)
    cells += [None] * (len(row.table.names) - len(cells))
    cells += [row.text if name == "text" else None for name in needed]
    return row._replace(table=table, record=Record(row.record.line, cells))


def _cells(selected: Selected, task: str) -> list[Any]:
    if selected.uncertainty is None:
        return []
    return [*answer_cells(selected.suggested, task), round(selected.uncertainty, 4)]


def _finds_text(row: UserRow, trained_with: ReadOptions) -> bool:
    """Say whether `train` would find this row's text with no option."""
    roles = named_roles(row.table, Columns(NO_OPTIONS, trained_with, labelled=False))
    return roles is not None and roles.text == row.text_columns
