"""Nested records: the values inside a row's objects become columns of its table."""

import ast
import json
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..cells import Table, flag
from ..columns import Columns

# How many rows are searched for nested keys, and how deep.
SAMPLE_ROWS, MAX_DEPTH = 100, 4
# An object with one of these keys holds labels. Label Studio writes the first four.
LABEL_KEYS = ("choices", "taxonomy", "rating", "number", "label", "labels", "name")
# Hive's name for the partition of rows with no value.
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"

# The keys that lead from a row to a value.
Keys = tuple[str, ...]


def add_nested_columns(table: Table, columns: Columns, roles: Sequence[str]) -> None:
    """Add the nested values that are needed as columns.

    These are the paths that were asked for, such as `data.body`, and, if no column is
    the text, the keys with a name for one of the `roles`.
    """
    paths = {
        name: tuple(name.split("."))
        for name in columns.wanted_names()
        if name not in table.names and name.partition(".")[0] in table.names
    }
    has_text = columns.has(table.names, "text")
    if has_text and not paths:
        return
    names = list(table.names)
    rows = [dict(zip(names, x.cells, strict=False)) for x in table.peek(SAMPLE_ROWS)]
    paths = {
        name: keys
        for name, keys in paths.items()
        if any(value_at(row, keys) is not None for row in rows)
    }
    if not has_text:
        leaves = dict.fromkeys(keys for row in rows for keys in leaf_keys(row))
        paths |= _usual_paths(list(leaves), [*names, *paths], columns, roles)
    if paths:
        table.add_columns(
            list(paths),
            lambda cells: [
                value_at(cells[names.index(keys[0])], keys[1:])
                for keys in paths.values()
            ],
        )


def _usual_paths(
    leaves: list[Keys], names: list[str], columns: Columns, roles: Sequence[str]
) -> dict[str, Keys]:
    """Name each leaf that may have a role by its key or, if shared, by its path."""
    roles = [role for role in roles if not columns.has(names, role)]
    found = [
        keys
        for keys in leaves
        if len(keys) > 1 and any(columns.has(keys[-1:], role) for role in roles)
    ]
    counts = Counter(keys[-1] for keys in found)
    return {x[-1] if counts[x[-1]] == 1 else ".".join(x): x for x in found}


def leaf_keys(value: Any, keys: Keys = ()) -> Iterator[Keys]:
    """Yield the keys that lead to each value that is not an object."""
    if not isinstance(value, dict):
        yield keys
    elif len(keys) < MAX_DEPTH:
        for key, item in value.items():
            yield from leaf_keys(item, (*keys, key))


def value_at(value: Any, keys: Sequence[str]) -> Any:
    """Follow `keys` into a value. In a list, a key is a position or picks from all."""
    if not keys:
        return value
    if isinstance(value, dict):
        return value_at(value.get(keys[0]), keys[1:])
    if not isinstance(value, list):
        return None
    if keys[0].isdecimal():
        return value_at(dict(enumerate(value)).get(int(keys[0])), keys[1:])
    return _flat([value_at(item, keys) for item in value if isinstance(item, dict)])


def unwrap_labels(cell: Any) -> Any:
    """Take the labels out of objects such as `{"choices": [...]}`, also as CSV text.

    An object of 0s and 1s is left whole, since its keys are the labels.
    """
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[{")):
        cell = _parse(cell.strip())
    if isinstance(cell, list) and any(isinstance(item, dict) for item in cell):
        labels = _flat(list(map(_inner_labels, cell)))
        return (
            labels[0]
            if len(labels) == 1 and not isinstance(labels[0], dict)
            else labels
        )
    if isinstance(cell, dict) and any(flag(value) is None for value in cell.values()):
        return _inner_labels(cell)
    return cell


def _inner_labels(item: Any) -> Any:
    # An object with a start labels only a span of the text.
    if not isinstance(item, dict) or "start" in item:
        return item
    key = next((key for key in LABEL_KEYS if key in item), None)
    if key == "taxonomy" and isinstance(item[key], list):
        return ["/".join(map(str, _flat([path]))) for path in item[key]]
    return item if key is None else item[key]


def _parse(text: str) -> Any:
    """Parse JSON, or Python's notation as pandas writes it. Other text stays text."""
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = parse(text)
            if isinstance(value, set):
                return sorted(map(str, value))
            return json.loads(json.dumps(value))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return text


def _flat(items: list[Any]) -> list[Any]:
    lists = (item if isinstance(item, list) else [item] for item in items)
    return [each for inner in lists for each in inner if each is not None]


def add_partition_columns(table: Table, path: Path, columns: Columns) -> None:
    """Add the values that only a file's path holds, as in `label=x/part-0.parquet`."""
    values: dict[str, str | None] = {}
    for folder in path.absolute().parents:
        name, is_partition, value = map(unquote, folder.name.partition("="))
        if not is_partition:
            break
        values[name] = None if value == _NO_PARTITION else value
    # A table may be split by date too, which must not get in the way of its label.
    is_bare = columns.labelled and len(table.names) == 1
    needed = {
        name: value
        for name, value in values.items()
        if name not in table.names
        and (is_bare or name in columns.wanted_names() or columns.has([name], "label"))
    }
    if needed:
        table.add_columns(list(needed), lambda _: list(needed.values()))
