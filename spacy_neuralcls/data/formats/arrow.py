"""Arrow batches, from Parquet or from memory, as the cells that other formats have."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import pyarrow as pa

BATCH_ROWS = 256
_LIST_ARRAYS = (pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray)


def stream_batches(table: Any) -> tuple[Any, Any]:
    """Get the schema and the batches of anything that exports an Arrow stream."""
    reader = pa.RecordBatchReader.from_stream(table)
    batches = (
        batch.slice(start, BATCH_ROWS)
        for batch in reader
        for start in range(0, len(batch), BATCH_ROWS)
    )
    return reader.schema, batches


def read_batches(
    schema: Any, batches: Iterable[Any], *, numeric: bool
) -> Iterator[tuple[Sequence[Any], tuple[Any, int]]]:
    """Yield each row's cells, and its origin: its batch and its index there.

    A `ClassLabel` gives its name or, with `numeric`, its number.
    """
    classes = _class_names(schema)
    for batch in batches:
        values = list(map(_column_values, batch.columns))
        for at, names in classes.items():
            labels = range(len(names)) if numeric else names
            values[at] = [_name_classes(cell, labels) for cell in values[at]]
        for i, cells in enumerate(zip(*values, strict=True)):
            yield cells, (batch, i)


def _column_values(column: Any) -> list[Any]:
    """Convert a column to Python values, with a dict for each struct or map."""
    if isinstance(column, pa.DictionaryArray):
        if column.type.value_type == pa.string_view():
            # polars makes these, and pyarrow cannot look them up.
            names = column.dictionary.to_pylist()
            return [None if i is None else names[i] for i in column.indices.to_pylist()]
        return _column_values(column.dictionary_decode())
    if isinstance(column, pa.MapArray):
        keys = list(map(_key, _column_values(column.keys)))
        pairs = list(zip(keys, _column_values(column.items), strict=True))
        spans = pairwise(column.offsets.to_pylist())
        return _with_nulls(column, [dict(pairs[start:end]) for start, end in spans])
    if isinstance(column, pa.StructArray):
        names = [field.name for field in column.type]
        rows = zip(*map(_column_values, column.flatten()), strict=True)
        return _with_nulls(column, [dict(zip(names, r, strict=True)) for r in rows])
    if isinstance(column, _LIST_ARRAYS):
        items = iter(_column_values(column.flatten()))
        lengths = column.value_lengths().to_pylist()
        return [None if n is None else list(islice(items, n)) for n in lengths]
    return _scalars(column)


def _class_names(schema: Any) -> dict[int, list[str]]:
    """Find, by column, the names of a Hugging Face `ClassLabel` or a list of them."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        found = {i: _names(features.get(name)) for i, name in enumerate(schema.names)}
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}
    return {i: names for i, names in found.items() if names}


def _name_classes(cell: Any, names: Sequence[Any]) -> Any:
    """Replace class numbers by their names, where they have one. -1 is no label."""
    if isinstance(cell, list):
        return [_name_classes(item, names) for item in cell if item != -1]
    # pandas makes floats of a column with gaps, and may keep the metadata.
    if type(cell) in (int, float) and cell % 1 == 0 and -1 <= cell < len(names):
        return None if cell == -1 else names[int(cell)]
    return cell


def _names(feature: Any) -> list[str]:
    if isinstance(feature, list):
        return _names(feature[0])
    if not isinstance(feature, dict):
        return []
    if feature.get("_type") == "ClassLabel":
        return list(map(str, feature.get("names") or ()))
    return _names(feature.get("feature"))


def _scalars(column: Any) -> list[Any]:
    kind = column.type
    if pa.types.is_float32(kind):
        # Widening directly would turn 0.1 into 0.10000000149011612.
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        if getattr(kind, "unit", None) == "ns":
            return column.cast(_in_microseconds(kind)).to_pylist()
        return column.to_pylist()
    except UnicodeDecodeError:
        raw = column.cast(pa.large_binary()).to_pylist()
        return [None if each is None else each.decode(errors="replace") for each in raw]
    except (ValueError, OverflowError):
        # Python's times have no nanoseconds, and its years end at 9999.
        if isinstance(column, pa.ExtensionArray):
            return _column_values(column.storage)
        texts = column.cast(pa.string()).to_pylist()
        if pa.types.is_duration(kind):
            return [text and f"{text} {kind.unit}" for text in texts]
        return texts


def _in_microseconds(kind: Any) -> Any:
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")


def _key(key: Any) -> str:
    return key.decode(errors="backslashreplace") if isinstance(key, bytes) else str(key)


def _with_nulls(column: Any, values: list[Any]) -> list[Any]:
    valid = column.is_valid().to_pylist()
    return [value if ok else None for value, ok in zip(values, valid, strict=True)]
