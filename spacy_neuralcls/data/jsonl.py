"""Labelled rows from a file with one JSON object on each line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .categories import Row
from .columns import ColumnError, Columns
from .files import InputError


def read_jsonl(path: Path, text: str, columns: Columns) -> Iterator[Row]:
    records = list(_records(path, text))
    # Keys are chosen once, so a line that omits one has an empty value there.
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    try:
        text_key, label_key = (keys[i] for i in columns.find(keys))
    except ColumnError as error:
        raise InputError(path, records[0][0], str(error)) from None
    for line, record in records:
        try:
            yield Row(
                line, _string(record.get(text_key)), _label(record.get(label_key))
            )
        except UnicodeEncodeError:
            cause = "a \\u escape spells only half of a character."
            raise InputError(path, line, cause) from None
        except ValueError as error:
            raise InputError(path, line, str(error)) from None


def _records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            # Numbers stay as typed: 1.10 and 1.1 are different labels.
            record = json.loads(line, parse_int=str, parse_float=str)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                path, number, f"not JSON ({cause}). Each line must be one whole object."
            ) from None
        if not isinstance(record, dict):
            raise InputError(path, number, "each line must be one {...} object.")
        yield number, record


def _string(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError(f"expected a string, found {json.dumps(value)[:40]}.")
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which spaCy cannot store.
        value.encode()
        return value
    # pandas writes a missing value as NaN, the only float that gets this far.
    return json.dumps(value) if isinstance(value, bool) else ""


def _label(value: Any) -> str | dict[str, bool]:
    if isinstance(value, list):
        return dict.fromkeys(map(_string, value), True)
    if isinstance(value, dict):
        return {_string(name): _applies(name, score) for name, score in value.items()}
    return _string(value)


def _applies(name: str, score: Any) -> bool:
    if score not in (True, False, "0", "1", "0.0", "1.0"):
        raise ValueError(f"the value of label {name!r} must be 0 or 1, not {score!r}.")
    return score in (True, "1", "1.0")
