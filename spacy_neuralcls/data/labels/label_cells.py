"""Parsing label cells: names, lists, 0/1 values, and names with a separator."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...messages import InputError, Report, listed, option
from ..cells import NUMBER, cell_text, flag, is_blank
from ..limits import MAX_LABEL_CHARS
from ..options import Task
from ..review import nearly_unique
from ..rows import Row
from .answers import Named
from .spellings import fold

USUAL_SEPARATORS = "|;,"
# These occur inside ordinary labels, so only the task multilabel tries them.
RARE_SEPARATORS = "\n#/+ "
# The share of the cells' parts that must recur for the cells to be plainly lists.
CLEAR_SHARE = 0.8

_ITEM = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|-?[0-9]+(?:\.[0-9]+)?(?![0-9])"""
# Python and JSON put commas between items, and NumPy only spaces.
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM})(?:\s*,\s*|\s+|(?=\])))*\]")


def read_label_cells(
    path: Path,
    rows: Sequence[Row],
    *,
    task: Task | None,
    separator: str | None,
    known: Sequence[str],
    report: Report,
) -> tuple[list[Named], str | None]:
    """Parse each row's label cell. Return the labels, and the separator if any.

    The `known` labels are never split.
    """
    cells = [_cell(path, row, whole=task == "textcat", known=known) for row in rows]
    whole = set(map(fold, known))
    if task != "textcat" and separator is None:
        typed = Counter(c for c in cells if isinstance(c, str) and c)
        typed = Counter({c: n for c, n in typed.items() if fold(c) not in whole})
        separator = _separator(path, typed, whole, insist=task == "multilabel")
        if separator:
            report(f"Split the label cells at {separator!r}.")
    named = []
    for row, cell in zip(rows, cells, strict=True):
        if isinstance(cell, str):
            split = separator and fold(cell) not in whole
            cell = _named(cell.split(separator) if split else [cell])
        if (longest := max(map(len, cell), default=0)) > MAX_LABEL_CHARS:
            cause = (
                f"a label has {longest:,} characters; the limit is "
                f"{MAX_LABEL_CHARS:,}. Check {option('label_columns')}."
            )
            raise InputError(path, cause, row.line)
        named.append(cell)
    return named, separator


def _cell(path: Path, row: Row, *, whole: bool, known: Sequence[str]) -> str | Named:
    cell = row.label
    if isinstance(cell, list):
        return _named(cell_text(path, row.line, item) for item in cell)
    if isinstance(cell, dict):
        return {
            name.strip(): _applies(path, row.line, name, value)
            for name, value in cell.items()
            if name.strip()
        }
    text = cell_text(path, row.line, cell).strip()
    if _LIST.fullmatch(text) and text not in known:
        items = _named(map(_unquote, re.findall(_ITEM, text)))
        return text if whole and len(items) > 1 else items
    return text


def _named(names: Iterable[str]) -> Named:
    return dict.fromkeys(filter(None, map(str.strip, names)), True)


def _unquote(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" in item:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # JSON spells some characters as two halves.
                halves = ast.literal_eval(item).encode("utf-16", "surrogatepass")
            return halves.decode("utf-16")
        except (SyntaxError, ValueError):
            pass
    return item[1:-1]


def _applies(path: Path, line: int, name: str, value: Any) -> bool | None:
    if is_blank(value):
        return None
    applies = flag(value)
    if applies is None:
        found = listed([str(value)])
        cause = f"the value of label {listed([name])} must be 0 or 1, not {found}."
        if NUMBER.fullmatch(str(value).strip()):
            cause += f" To predict numbers, give {option('task', 'regression')}."
        raise InputError(path, cause, line)
    return applies


def _separator(
    path: Path, cells: Counter[str], known: set[str], *, insist: bool
) -> str | None:
    """Find what separates labels, judging by whether the parts turn up elsewhere."""
    shares = {}
    for separator in USUAL_SEPARATORS + (RARE_SEPARATORS if insist else ""):
        if any(separator in cell for cell in cells):
            shares[separator] = _recurring_share(cells, separator, known)
    usual = [separator for separator in shares if separator in USUAL_SEPARATORS]
    for separator in usual or shares:
        if shares[separator] >= CLEAR_SHARE:
            return separator
    if _is_hash_joined(cells, known):
        return "#"
    if insist:
        return max(usual, key=shares.__getitem__, default=None)
    if nearly_unique(cells, cells.total()):
        # Free text has commas too, and gets a message of its own.
        return None
    for separator in usual:
        holders = [cell for cell in cells if separator in cell]
        if shares[separator] > 0 or all(cells[cell] == 1 for cell in holders):
            raise InputError(
                path,
                f"it is not clear whether a cell like {listed(holders, 3)} is one "
                f"label or several. Give {option('task', 'textcat')} to keep each cell "
                f"whole, or {option('task', 'multilabel')} to split it at "
                f"{separator!r}.",
            )
    return None


def _is_hash_joined(cells: Counter[str], known: set[str]) -> bool:
    """Say whether # joins labels, as doccano writes them, and is not a part of them.

    Unlike those of `FOOD#PRICE`, most of the parts are then labels on their own too.
    """
    alone = known | set(map(fold, cells))
    splits = (_named(cell.split("#")) for cell in cells if "#" in cell)
    parts = [fold(part) for split in splits if len(split) > 1 for part in split]
    return 2 * sum(part in alone for part in parts) > len(parts)


def _recurring_share(cells: Counter[str], separator: str, known: set[str]) -> float:
    combinations: Counter[frozenset[str]] = Counter()
    for cell, count in cells.items():
        combinations[frozenset(map(fold, _named(cell.split(separator))))] += count
    places = Counter(part for parts in combinations for part in parts)
    recurring = total = 0
    for parts, count in combinations.items():
        if len(parts) > 1:
            recurring += count * sum(places[p] > 1 or p in known for p in parts)
            total += count * len(parts)
    return recurring / total if total else 0.0
