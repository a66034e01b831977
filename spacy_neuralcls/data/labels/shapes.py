"""Label cells that do not simply list labels: multi-hot lists, and levels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...messages import InputError, Report, listed, option
from ..cells import NUMBER, cell_text, flag
from ..options import Task, rename_option
from ..rows import LabelColumns, Row

LEVEL_SEPARATOR = "/"
# Without brackets, "0,1" is more likely a decimal or two label ids.
MIN_BARE_POSITIONS = 3
_BRACKETED = re.compile(r"[\[(]+(.*?)[\])]+", re.DOTALL)
_BETWEEN = re.compile(r"""[\s,;|'"]+""")


def read_positions(
    path: Path,
    rows: list[Row],
    *,
    known: Sequence[str],
    expected: bool,
    report: Report,
) -> list[Row] | None:
    """Turn multi-hot lists into cells by position. Return `None` if there are none.

    Lists that are all [0, 1] may as well be label ids, so there `expected` decides.
    """
    whole = set(known)
    lists = [_items(row.label, whole) for row in rows]
    filled = [items for items in lists if items]
    vectors = [
        items for items in filled if len(items) > 1 and all(map(_is_unit, items))
    ]
    if 2 * len(vectors) <= len(filled):
        return None
    distinct = {tuple(map(flag, items)) for items in vectors}
    # Lists of ids would not always hold both of the same two, in either order.
    may_be_ids = len(vectors) < len(filled) or (len(distinct) == 1 and not expected)
    if may_be_ids and distinct <= {(False, True), (True, False)}:
        return None
    size = len(vectors[0])
    for row, items in zip(rows, lists, strict=True):
        if items and (len(items) != size or not all(map(_is_unit, items))):
            found = listed([str(row.label)])
            cause = (
                f"expected a list of {size} 0s and 1s, as in other rows, found {found}."
            )
            raise InputError(path, cause, row.line)
    if expected and str(size) in whole:
        cause = f"the lists have {size} values, but those of training had more."
        raise InputError(path, cause)
    report(
        f"Read each list of {size} values as one label for each position, '0' to "
        f"'{size - 1}'. To name them, give {rename_option('0', 'NAME')}."
    )
    return [
        row._replace(label={str(i): item for i, item in enumerate(items)})
        if items
        else row
        for row, items in zip(rows, lists, strict=True)
    ]


def _items(cell: Any, whole: set[str]) -> list[Any] | None:
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or (text := cell.strip()) in whole:
        return None
    match = _BRACKETED.fullmatch(text)
    items = [item for item in _BETWEEN.split(match[1] if match else text) if item]
    if match or (len(items) >= MIN_BARE_POSITIONS and all(map(_is_unit, items))):
        return items
    return None


def _is_unit(item: Any) -> bool:
    """Say whether an item is a boolean, or a number from 0 to 1."""
    text = str(item).lower()
    if NUMBER.fullmatch(text):
        return 0 <= float(text) <= 1
    return text in ("true", "false")


def read_levels(
    path: Path,
    rows: list[Row],
    *,
    task: Task | None,
    separator: str | None,
    known: Sequence[str],
    report: Report,
) -> list[Row]:
    """Join several columns of names into one label or, if multi-label, a list."""
    by_columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for i, row in enumerate(rows):
        if isinstance(row.label, LabelColumns):
            by_columns[tuple(row.label)].append(i)
    rows = list(rows)
    for columns, positions in by_columns.items():
        cells = [_texts(path, rows[i]) for i in positions]
        if not _hold_names(cells, set(known)):
            continue
        if task == "multilabel" or separator:
            report(f"Read each of {listed(columns)} as a label of the row.")
            labels = [_split(row, separator) for row in cells]
        else:
            labels = [[_joined(row)] if any(row) else [] for row in cells]
            report(
                f"Joined {listed(columns)} into one label, such as "
                f"{listed(max(labels))}. To keep them apart, give "
                f"{option('task', 'multilabel')} or, for numbers, regression."
            )
        for i, label in zip(positions, labels, strict=True):
            rows[i] = rows[i]._replace(label=label or None)
    return rows


def _texts(path: Path, row: Row) -> list[str]:
    return [cell_text(path, row.line, cell).strip() for cell in row.label.values()]


def _joined(cells: list[str]) -> str:
    return LEVEL_SEPARATOR.join(filter(None, cells))


def _split(cells: list[str], separator: str | None) -> list[str]:
    if separator is None:
        return cells
    return [name for cell in cells for name in cell.split(separator)]


def _hold_names(rows: list[list[str]], known: set[str]) -> bool:
    """Say whether columns hold names, and not measurements or mostly 0s and 1s."""
    if any(all(row) and _joined(row) in known for row in rows):
        return True
    columns = [[cell for cell in column if cell] for column in zip(*rows, strict=True)]
    numeric = [column for column in columns if all(map(NUMBER.fullmatch, column))]
    if len(numeric) == len(columns):
        is_doubtful = any(float(cell) % 1 for column in columns for cell in column)
    else:
        # A column of names was chosen by mistake among columns of 0s and 1s.
        is_doubtful = any(column and _holds_flags(column) for column in numeric)
    return not is_doubtful and not all(map(_holds_flags, columns))


def _holds_flags(column: list[str]) -> bool:
    return 2 * sum(flag(cell) is None for cell in column) <= len(column)
