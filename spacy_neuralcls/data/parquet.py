"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .cells import Record, Table
from .files import InputError
from .limits import MAX_UNPACKED_BYTES

BATCH_ROWS = 256


def read_parquet(path: Path, file: BinaryIO) -> Table:
    """Rows are numbered from 1. Each record's origin is its batch and its index."""
    with _reading(path):
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        schema = parquet.schema_arrow
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        sizes = [
            group.column(i).total_uncompressed_size
            for group in groups
            for i in range(group.num_columns)
        ]
    largest = max([1, *sizes])
    if largest > MAX_UNPACKED_BYTES:
        cause = f"unpacks to {largest:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
        raise InputError(path, None, f"a column {cause}. Write smaller row groups.")
    # One stored value may fill its chunk, and be repeated in every row of a batch.
    rows = min(BATCH_ROWS, 2 * MAX_UNPACKED_BYTES // largest)

    def records() -> Iterator[Record]:
        line = 0
        with _reading(path):
            for batch in parquet.iter_batches(rows, use_threads=False):
                columns = map(_values, batch.columns)
                for i, cells in enumerate(zip(*columns, strict=True)):
                    line += 1
                    yield Record(line, cells, (batch, i))

    return Table(path, None, schema.names, records(), schema=schema)


def _values(column: Any) -> list[Any]:
    if pa.types.is_float32(column.type):
        # Widening directly would turn 0.1 into 0.10000000149011612.
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        # Python's times have no nanoseconds, and its years end at 9999.
        return column.cast(pa.string()).to_pylist()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = f"this is not a readable Parquet file: {str(error).strip()}"
        raise InputError(path, None, cause) from None
