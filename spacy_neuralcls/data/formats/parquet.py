"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...messages import InputError
from ..cells import Record, Table
from ..columns import Columns
from ..limits import MAX_UNPACKED_BYTES
from .arrow import BATCH_ROWS, read_batches
from .screening import check_row_count


def read_parquet(path: Path, file: BinaryIO, columns: Columns) -> Table:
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
    if columns.labelled:
        check_row_count(path, parquet.metadata.num_rows)
    largest = max([1, *sizes])
    if largest > MAX_UNPACKED_BYTES:
        cause = f"unpacks to {largest:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}"
        raise InputError(path, None, f"a column {cause}. Write smaller row groups.")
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
        raise InputError(path, None, cause) from None
