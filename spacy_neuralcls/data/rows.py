"""A table's labelled rows: each one's text, label cell and weight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..messages import InputError, Report, listed, option
from .cells import NUMBER, Record, Table, cell_text, flag, is_blank, join_text
from .columns import Columns, Roles, are_one_list, missing, other_texts, prodigy_columns
from .formats.nested import unwrap_labels
from .limits import MAX_ROWS, MAX_TOTAL_CHARS
from .options import ReadOptions

ANSWERS = ("accept", "reject", "ignore")
# A table from `select` has these. There, a row with no label is not done yet.
SELECT_COLUMNS = ("suggested_label", "uncertainty")


class Row(NamedTuple):
    """A labelled row, whose `label` is a cell, or cells by name.

    `doc` is for formats that have tokens.
    `answer` is one of Prodigy's `ANSWERS`. `partial` says whether the labels that the
    row does not name are unknown, where that is not left to the rest of its file.
    """

    line: int
    text: str
    label: Any
    weight: float | None = None
    doc: Doc | None = None
    answer: str | None = None
    partial: bool | None = None
    features: dict[str, str] | None = None

    @property
    def key(self) -> str:
        """What its copies share: its text, and the cells of any feature columns."""
        return "\0".join([self.text, *(self.features or {}).values()])


class LabelColumns(dict[str, Any]):
    """A row's cells in several label columns, by name."""


class NoRowsError(InputError):
    """A file has no rows. Among several files, it is only left out."""


@dataclass
class Totals:
    """The size of all the tables of one data set, so far."""

    rows: int = 0
    characters: int = 0

    def add(self, path: Path, row: Row) -> None:
        self.rows += 1
        self.characters += len(row.text) + sum(len(str(cell)) for cell in row.label)
        if self.rows > MAX_ROWS or self.characters > MAX_TOTAL_CHARS:
            limits = f"{MAX_ROWS:,} rows or {MAX_TOTAL_CHARS:,} characters"
            cause = f"the data has over {limits}. Use a sample."
            raise InputError(path, cause, row.line)


def read_rows(
    table: Table, columns: Columns, report: Report, totals: Totals
) -> tuple[list[Row], ReadOptions]:
    """Read a table's rows. Return them, and the options with the columns used."""
    path, names = table.path, table.names
    roles = columns.find(table)
    if not roles.label and (columns.numeric or not roles.spare):
        raise InputError(path, missing(table, "label"), table.line)
    candidates = roles.label or roles.spare
    answer, accept = prodigy_columns(names)
    answer = [i for i in answer if i not in roles.text]
    if len(roles.label) != 1 or columns.asked.label_columns or columns.numeric:
        accept = []
    rows = _load(table, roles._replace(label=candidates), answer, accept, totals)
    if answer:
        rows = _check_answers(path, rows, is_label=answer == roles.label)
    used = (
        range(len(candidates))
        if roles.label
        else _flag_columns(table, rows, candidates)
    )
    label_names = [names[candidates[i]].strip() for i in used]
    if len(used) > 1 and are_one_list(label_names) and not columns.numeric:
        label_names = label_names[:1]
        rows = [
            r._replace(label=[x for x in r.label if not is_blank(x)] or None)
            for r in rows
        ]
    elif len(used) > 1 or columns.numeric:
        named = list(zip(label_names, used, strict=True))
        cells = (LabelColumns((name, r.label[i]) for name, i in named) for r in rows)
        rows = [r._replace(label=x) for r, x in zip(rows, cells, strict=True)]
    else:
        rows = [row._replace(label=row.label[0]) for row in rows]
        if roles.text_is_guess and any(row.label == label_names[0] for row in rows):
            # What looked like a usual name is one of the labels.
            raise InputError(path, missing(table, "text"), table.line)
    text_names = [names[i].strip() for i in roles.text]
    report(
        f"Read the text from {listed(text_names)} and the label from "
        f"{listed(label_names, 20)}."
    )
    if not columns.asked.text_columns and (others := other_texts(names, roles)):
        report(
            f"{listed(others)} may hold text too. To join columns, name each with "
            f"{option('text_columns')}."
        )
    return rows, replace(
        columns.asked,
        text_columns=tuple(text_names),
        label_columns=tuple(label_names),
        weight_column=columns.asked.weight_column if roles.weight else None,
    )


def _load(
    table: Table, roles: Roles, answer: list[int], accept: list[int], totals: Totals
) -> list[Row]:
    path = table.path
    options = [i for i, name in enumerate(table.names) if name == "options"]
    # Label Studio exports the tasks that no one has done with no annotator.
    annotator = [i for i, name in enumerate(table.names) if name == "annotator"]
    is_worksheet = all(any(x in name for name in table.names) for x in SELECT_COLUMNS)
    rows: list[Row] = []
    for record in table.records:
        if all(map(is_blank, record.cells)):
            continue
        line = record.line
        row = Row(
            line,
            join_text(path, line, table.pick(record, roles.text)),
            list(map(unwrap_labels, table.pick(record, roles.label))),
        )
        if roles.features:
            row = row._replace(features=table.feature_cells(record, roles.features))
        if roles.weight:
            weight = read_weight(path, line, *table.pick(record, roles.weight))
            row = row._replace(weight=weight)
        if not is_blank(cell := _optional(record, answer)):
            row = row._replace(answer=str(cell).strip().lower())
        if isinstance(cell := _optional(record, accept), list):
            row = _with_choice(row, cell, _optional(record, options))
        elif all(map(is_blank, row.label)) and (
            is_worksheet or (annotator and is_blank(_optional(record, annotator)))
        ):
            row = row._replace(partial=True)
        rows.append(row)
        totals.add(path, row)
    if not rows:
        where = "" if table.line is None else " below the header"
        raise NoRowsError(path, f"there are no rows{where}.")
    return rows


def _with_choice(row: Row, accepted: list[Any], options: Any) -> Row:
    """Label a row with Prodigy's choices, which say nothing of labels not on offer."""
    row = row._replace(label=[accepted], answer=row.answer or "accept")
    if not isinstance(options, list):
        return row
    offered = (each.get("id") if isinstance(each, dict) else each for each in options)
    named = {str(name): False for name in offered if name is not None}
    return row._replace(
        label=[named | dict.fromkeys(map(str, accepted), True)], partial=True
    )


def _optional(record: Record, positions: list[int]) -> Any:
    """Get the cell of a column that the table, or a short row, may lack."""
    return next((record.cells[i] for i in positions if i < len(record.cells)), None)


def _check_answers(path: Path, rows: list[Row], *, is_label: bool) -> list[Row]:
    """Keep the answers only if they are Prodigy's, and so mostly among `ANSWERS`."""
    filled = [row for row in rows if row.answer is not None]
    strays = [row for row in filled if row.answer not in ANSWERS]
    if 2 * len(strays) >= len(filled) or (strays and is_label):
        return [row._replace(answer=None) for row in rows]
    if strays:
        found = listed([str(strays[0].answer)])
        cause = f"expected an answer among {listed(ANSWERS)}, found {found}."
        raise InputError(path, cause, strays[0].line)
    if is_label:
        return [r if r.answer == "ignore" else r._replace(answer=None) for r in rows]
    return rows


def _flag_columns(table: Table, rows: list[Row], spare: list[int]) -> Sequence[int]:
    """Find the spare columns that hold only 0s and 1s. There must be several."""
    found, doubtful = [], []
    for i in range(len(spare)):
        filled = [row for row in rows if not is_blank(row.label[i])]
        strays = [row for row in filled if flag(row.label[i]) is None]
        if filled and not strays:
            found.append(i)
        elif 0 < len(strays) < len(filled) / 2:
            doubtful.append((i, strays[0]))
    if found and doubtful:
        i, row = doubtful[0]
        cause = (
            f"the column {listed([table.names[spare[i]]])} is mostly 0 or 1, but here "
            f"holds {listed([str(row.label[i])])}. Mend it, or name each label's "
            f"column with {option('label_columns')}."
        )
        raise InputError(table.path, cause, row.line)
    if len(found) < 2:
        raise InputError(table.path, missing(table, "label"), table.line)
    return found


def read_number(path: Path, line: int, cell: Any, what: str) -> float | None:
    """Read a finite number, or `None` from an empty cell."""
    text = cell_text(path, line, cell).strip().replace("\N{MINUS SIGN}", "-")
    if not text:
        return None
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        cause = (
            f"{what} must be a number, but is {listed([text])}. Write it like 1234.5, "
            "with a decimal point and no units, or leave the cell empty."
        )
        raise InputError(path, cause, line)
    return float(text)


def read_weight(path: Path, line: int, cell: Any) -> float:
    """Read a row's weight, which is 1 if the cell is empty."""
    weight = read_number(path, line, cell, "the weight")
    if weight is not None and weight < 0:
        cause = f"the weight must be 0 or more, but is {weight:g}."
        raise InputError(path, cause, line)
    return 1.0 if weight is None else weight
