"""Reading and writing Parquet files."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...messages import InputError
from ..batching import batch_by_size
from ..cells import Record, Table
from ..columns import Columns
from ..limits import MAX_UNPACKED_BYTES
from .arrow import BATCH_ROWS, read_batches
from .output import Chunk, Output, as_text, typed
from .screening import check_row_count

# The file's footer grows with each row group, so chunks are gathered first.
GROUP_BYTES = 2**22
_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    list: pa.list_(pa.string()),
}
_NO_FIT = (pa.ArrowException, OverflowError, TypeError)


def read_parquet(path: Path, file: BinaryIO, columns: Columns) -> Table:
    """Read rows, numbered from 1. Each record's origin is its batch and its index."""
    with _reading(path):
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        schema = parquet.schema_arrow
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        sizes = [
            group.column(i).total_uncompressed_size
            for group in groups
            for i in range(group.num_columns)
        ]
    if columns.labelled:
        check_row_count(path, parquet.metadata.num_rows)
    largest = max([1, *sizes])
    if largest > MAX_UNPACKED_BYTES:
        raise InputError(
            path,
            f"a column unpacks to {largest:,} bytes; the limit is "
            f"{MAX_UNPACKED_BYTES:,}. Write smaller row groups.",
        )
    # One stored value may fill its chunk, and be repeated in every row of a batch.
    rows = min(BATCH_ROWS, 2 * MAX_UNPACKED_BYTES // largest)

    def records() -> Iterator[Record]:
        with _reading(path):
            batches = parquet.iter_batches(rows, use_threads=False)
            read = read_batches(schema, batches, numeric=columns.numeric)
            for line, (cells, origin) in enumerate(read, 1):
                yield Record(line, cells, origin)

    return Table(path, None, schema.names, records(), schema=schema)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = f"this is not a readable Parquet file: {str(error).strip()}"
        raise InputError(path, cause) from None


def write_parquet(file: BinaryIO, output: Output) -> None:
    """Write Parquet, with the input's types or else types that fit every cell."""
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
    """Join the new columns to the input's own arrays, which keep every type."""
    origins = (record.origin for record, _ in chunk)
    slices = []
    for _, run in groupby(origins, key=lambda origin: id(origin[0])):
        (batch, start), *rest = run
        slices.append(batch.slice(start, 1 + len(rest)))
    kept = pa.Table.from_batches(slices)
    columns = zip(*(values for _, values in chunk), strict=True)
    new = map(_array, columns, (field.type for field in added))
    return pa.table([*kept.columns, *new], schema=schema)


def _widened(so_far: Any, cells: Sequence[Any]) -> Any:
    """Find a type that holds the earlier cells and these. Text holds anything."""
    try:
        types = (so_far, pa.array(map(typed, cells)).type)
        schemas = [pa.schema([("cell", each)]) for each in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except _NO_FIT:
        return pa.string()


def _confirmed(type: Any, cells: Sequence[Any]) -> Any:
    """Keep `type`, or take text if a cell does not fit, as a long integer a float."""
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
        for group in batch_by_size(tables, lambda table: table.nbytes, GROUP_BYTES):
            writer.write_table(pa.concat_tables(group))
