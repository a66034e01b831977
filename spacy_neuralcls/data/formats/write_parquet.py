"""Writing a table as a Parquet file."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .writers import Chunk, Output, as_text, typed

# The file's footer grows with each row group, so chunks are gathered first.
GROUP_BYTES = 2**22
_TYPES = {str: pa.string(), float: pa.float64(), list: pa.list_(pa.string())}
_NO_FIT = (pa.ArrowException, OverflowError, TypeError)


def write_parquet(file: BinaryIO, output: Output) -> None:
    keys, width = output.keys(), len(output.table.names)
    added = [
        pa.field(key, _TYPES[column.type])
        for key, column in zip(keys[width:], output.added, strict=True)
    ]
    if (source := output.table.schema) is not None:
        schema = pa.schema([*source, *added], source.metadata)
        tables = (_extended(chunk, schema, added) for chunk in output.chunks)
        _write(file, schema, tables)
        return
    # A column's type is known only after its last cell, so the rows wait on disk.
    with tempfile.TemporaryFile() as spool:
        types, count = [pa.null()] * width, 0
        for chunk in output.chunks:
            rows = ([*output.cells(record), *values] for record, values in chunk)
            columns = list(zip(*rows, strict=True))
            types = list(map(_widened, types, columns))
            pickle.dump(columns, spool)
            count += 1
        spool.seek(0)
        for _ in range(count):
            types = list(map(_confirmed, types, pickle.load(spool)))
        spool.seek(0)
        schema = pa.schema([*map(pa.field, keys, map(_storable, types)), *added])
        tables = (
            pa.table(list(map(_array, pickle.load(spool), schema.types)), schema=schema)
            for _ in range(count)
        )
        _write(file, schema, tables)


def _extended(chunk: Chunk, schema: Any, added: list[Any]) -> Any:
    """The input's own arrays, which keep every type exactly, and the new ones."""
    origins = (record.origin for record, _ in chunk)
    runs = (list(run) for _, run in groupby(origins, key=lambda origin: id(origin[0])))
    kept = pa.Table.from_batches(run[0][0].slice(run[0][1], len(run)) for run in runs)
    columns = zip(*(values for _, values in chunk), strict=True)
    new = map(_array, columns, (field.type for field in added))
    return pa.table([*kept.columns, *new], schema=schema)


def _widened(so_far: Any, cells: Sequence[Any]) -> Any:
    """A type that holds the earlier cells and these. Text holds anything."""
    try:
        types = (so_far, pa.array(map(typed, cells)).type)
        schemas = [pa.schema([("cell", each)]) for each in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except _NO_FIT:
        return pa.string()


def _confirmed(type: Any, cells: Sequence[Any]) -> Any:
    """Widening can go too far: a float does not hold an integer of 18 digits."""
    try:
        if type != pa.string():
            _array(cells, type)
    except _NO_FIT:
        return pa.string()
    return type


def _storable(type: Any) -> Any:
    # Parquet has no form for an object without keys.
    return pa.string() if type == pa.null() or "struct<>" in str(type) else type


def _array(cells: Sequence[Any], type: Any) -> Any:
    if type == pa.string():
        return pa.array([None if c is None else as_text(c) for c in cells], type)
    return pa.array(list(map(typed, cells)), type)


def _write(file: BinaryIO, schema: Any, tables: Iterable[Any]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for group in _groups(tables):
            writer.write_table(pa.concat_tables(group))


def _groups(tables: Iterable[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for table in tables:
        group.append(table)
        size += table.nbytes
        if size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
