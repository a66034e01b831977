"""Rows in memory, as the table that a file of the same rows would give.

Data frames and datasets are known by their attributes, so that none of their
libraries is imported.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from enum import Enum
from itertools import chain, islice
from typing import Any

import numpy as np

from ...messages import InputError, RowNumber, abridged, listed
from ..cells import Record, Table, table_of_objects
from ..columns import Columns
from ..limits import MAX_ROWS
from ..places import IN_MEMORY
from .jsonl import STREAM_SAMPLE
from .screening import check_row_count

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
# The types of pandas' NA and NaT.
_MISSING_TYPES = ("NAType", "NaTType")


def find_format(rows: Any) -> tuple[str, Any]:
    """Return the format, "docs" or "rows", and the rows, none of them used up."""
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        rows = {name: rows[name] for name in rows.dtype.names}
    is_table = _is_dataset(rows) or _is_frame(rows) or _is_arrow(rows)
    if is_table or isinstance(rows, Mapping):
        return "rows", rows
    if not isinstance(rows, Iterable) or isinstance(rows, bytes) or _is_doc(rows):
        expected = "a path, a list of rows, a dict of columns or a data frame"
        raise InputError(IN_MEMORY, f"expected {expected}, found {_type_name(rows)}.")
    rest = iter(rows)
    first = list(islice(rest, 1))
    if first and isinstance(first[0], os.PathLike):
        cause = "expected rows, found paths. Where several files are read, give a list."
        raise InputError(IN_MEMORY, cause)
    format = "docs" if first and _is_doc(first[0]) else "rows"
    return format, rows if isinstance(rows, Sequence) else chain(first, rest)


def read_memory(rows: Any, columns: Columns) -> Table:
    """Make a table of rows in memory, numbered from 0. An index is not read."""
    if columns.labelled and isinstance(rows, Sized):
        check_row_count(IN_MEMORY, len(rows))
    if _is_frame(rows):
        values = [rows.iloc[:, i].array for i in range(len(rows.columns))]
        return _from_columns(rows.columns, values)
    if _is_dataset(rows) or _is_arrow(rows):
        return _from_arrow(rows, columns)
    if isinstance(rows, Mapping):
        return _from_columns(rows, _checked_columns(rows))
    return _from_items(rows, labelled=columns.labelled)


def numbered_docs(docs: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Yield each Doc with its row, and refuse anything else."""
    for row, doc in _numbered(docs):
        if not _is_doc(doc):
            cause = f"expected a Doc, as in row 0, found {_type_name(doc)}."
            raise InputError(IN_MEMORY, cause, row)
        yield row, doc


def plain_cell(value: Any) -> Any:
    """Copy a value into Python's own types, with `None` for any missing value."""
    if isinstance(value, Enum):
        return plain_cell(value.value)
    if isinstance(value, str):
        # spaCy cannot store half of a surrogate pair.
        return str(value) if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, float | np.floating):
        # Widening a float32 directly would turn 0.1 into 0.10000000149011612.
        return None if math.isnan(value) else float(str(value))
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, Mapping):
        return {_name(key): plain_cell(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(plain_cell, value), key=str)
    if isinstance(value, list | tuple):
        return list(map(plain_cell, value))
    if isinstance(value, np.ndarray) and value.ndim:
        return list(map(plain_cell, value))
    if hasattr(value, "tolist"):
        return plain_cell(value.tolist())
    if hasattr(value, "as_py"):
        return plain_cell(value.as_py())
    return None if type(value).__name__ in _MISSING_TYPES else value


def _from_columns(names: Iterable[Any], values: Sequence[Iterable[Any]]) -> Table:
    rows = _numbered(zip(*values, strict=True))
    records = (Record(row, list(map(plain_cell, cells))) for row, cells in rows)
    return Table(IN_MEMORY, None, list(map(_name, names)), records)


def _checked_columns(columns: Mapping[Any, Any]) -> list[list[Any]]:
    if any(map(_is_dataset, columns.values())):
        splits = list(map(str, columns))
        raise InputError(
            IN_MEMORY,
            f"this dataset has the splits {listed(splits)}. Choose one, such as "
            f"dataset[{splits[0]!r}].",
        )
    values: list[list[Any]] = []
    for name, cells in columns.items():
        in_order = not isinstance(cells, str | bytes | Mapping | set | frozenset)
        if not (in_order and isinstance(cells, Iterable)) or _is_frame(cells):
            raise InputError(
                IN_MEMORY,
                f"expected a list of cells for the column {name!r}, found "
                f"{_type_name(cells)}. If the dict is one row, put it in a list.",
            )
        values.append(list(cells))
        if len(values[-1]) != len(values[0]):
            raise InputError(
                IN_MEMORY,
                f"expected {len(values[0]):,} cells in the column {name!r}, as in the "
                f"first, found {len(values[-1]):,}.",
            )
    return values


def _from_arrow(rows: Any, columns: Columns) -> Table:
    # pyarrow is slow to import, and few runs need it.
    from .arrow import BATCH_ROWS, read_batches, stream_batches

    if _is_dataset(rows):
        # Its own Arrow table knows nothing of a shuffle or a selection.
        schema = rows.features.arrow_schema
        tables = rows.with_format("arrow").iter(BATCH_ROWS)
        batches = (b for t in tables for b in t.select(schema.names).to_batches())
    else:
        schema, batches = stream_batches(rows)
    read = _numbered(read_batches(schema, batches, numeric=columns.numeric))
    records = (Record(row, cells, origin) for row, (cells, origin) in read)
    # Parquet's writer keeps a schema, but cannot store all of polars' view types.
    kept = None if "_view" in str(schema.types) else schema
    return Table(IN_MEMORY, None, schema.names, records, schema=kept)


def _from_items(items: Iterable[Any], *, labelled: bool) -> Table:
    """Make a table of rows, any of which may add a key, unless they are a stream."""
    rows = (Record(row, [_named_cells(row, item)]) for row, item in _numbered(items))
    is_stream = not labelled and not isinstance(items, Sequence)
    sample = list(islice(rows, STREAM_SAMPLE if is_stream else MAX_ROWS + 1))
    if labelled:
        check_row_count(IN_MEMORY, len(sample))
    has_keys = any(record.cells[0] for record in sample)
    if labelled and not has_keys:
        raise InputError(IN_MEMORY, "there are no rows.")
    advice = "This row has a new key. Give a list, and not a generator."
    naming = sample if has_keys else [Record(0, [{"text": None}])]
    return table_of_objects(IN_MEMORY, naming, chain(sample, rows), advice)


def _named_cells(row: int, item: Any) -> dict[str, Any]:
    value = plain_cell(item._asdict() if hasattr(item, "_asdict") else item)
    if value is None:
        return {}
    if isinstance(value, dict):
        return value
    cells = value if isinstance(value, list) else [value]
    is_text = len(cells) in (1, 2) and isinstance(cells[0], str | bytes | None)
    if is_text and not isinstance(item, Set):
        return dict(zip(("text", "label"), cells, strict=False))
    found = f"{_type_name(item)} {abridged(' '.join(repr(item).split()))}"
    cause = f"expected a text, a (text, label) pair or a dict, found {found}."
    raise InputError(IN_MEMORY, cause, row)


def _numbered(items: Iterable[Any]) -> Iterator[tuple[RowNumber, Any]]:
    return ((RowNumber(i), item) for i, item in enumerate(items))


def _name(key: Any) -> str:
    """Spell a column's name, which is a tuple under several levels of headings."""
    text = " ".join(map(str, key)).strip() if isinstance(key, tuple) else key
    return str(plain_cell(text))


def _type_name(value: Any) -> str:
    return type(value).__name__


def _is_frame(rows: Any) -> bool:
    return hasattr(type(rows), "iloc") and rows.ndim == 2


def _is_dataset(rows: Any) -> bool:
    """Say whether rows are a Hugging Face dataset that knows its columns' types."""
    return hasattr(type(rows), "with_format") and bool(getattr(rows, "features", None))


def _is_arrow(rows: Any) -> bool:
    """Say whether rows are an Arrow table. A single column has no schema."""
    return all(hasattr(type(rows), name) for name in ("__arrow_c_stream__", "schema"))


def _is_doc(item: Any) -> bool:
    # Predicting from a model's file does not import spaCy.
    return hasattr(type(item), "has_annotation")
