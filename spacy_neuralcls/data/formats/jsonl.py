"""Reading and writing JSONL. A JSON array of objects can be read too."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ...messages import InputError, listed
from ..cells import Numeral, Record, Table, table_of_objects
from ..columns import Columns
from .output import Output, as_json, typed, write_lines

# A stream cannot be read twice, so its first objects name the columns.
STREAM_SAMPLE = 100
_FORMS = "Each line must be one whole object, or the file one array of objects."
_DECODER = json.JSONDecoder(parse_int=Numeral, parse_float=Numeral)
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# The group is half of a surrogate pair. Before it come the escapes that are not.
_HALF = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def read_jsonl(
    path: Path, lines: Iterator[str], again: Iterator[str] | None, columns: Columns
) -> Table:
    """Read JSON objects. `again` is the same lines, for a first pass over every key."""
    objects = _objects(path, lines, columns)
    sample: Iterable[Record]
    if again is None:
        sample = list(islice(objects, STREAM_SAMPLE))
        objects = chain(sample, objects)
    else:
        sample = _objects(path, again, columns)
    advice = "This object has a new key. Write JSONL, or read from a file."
    table = table_of_objects(path, sample, objects, advice)
    if not table.names:
        raise InputError(path, "there are no rows.")
    return table


def _objects(path: Path, lines: Iterator[str], columns: Columns) -> Iterator[Record]:
    """Yield a record of each object, whose origin is its source."""
    numbered = enumerate(map(_escape_nulls, lines), 1)
    filled: Iterator[tuple[int, str]]
    filled = ((number, line) for number, line in numbered if line.strip())
    for number, line in islice(filled, 1):
        if _is_row(line, columns):
            filled = chain([(number, line)], filled)
            break
        rest = [text for _, text in numbered]
        text = "\n" * (number - 1) + line + "".join(rest)
        if rows := _document(path, text):
            yield from rows
            return
        filled = (x for x in enumerate([line, *rest], number) if x[1].strip())
    for number, line in filled:
        try:
            content = _DECODER.decode(line)
        except (json.JSONDecodeError, RecursionError) as error:
            raise _not_json(path, number, error) from None
        yield _checked(path, number, content, line.strip())


def _is_row(line: str, columns: Columns) -> bool:
    """Say whether a first line is a row, and cannot be the start of one whole value."""
    try:
        content = _DECODER.decode(line)
    except (json.JSONDecodeError, RecursionError):
        return False
    if not isinstance(content, dict):
        return False
    has_object = any(isinstance(value, dict) for value in content.values())
    return has_object or columns.has([*content], "text") or not _lists_of_rows(content)


def _document(path: Path, text: str) -> Iterator[Record] | None:
    """Read a file that is one array of rows, or one object that holds such an array."""
    if text.lstrip().startswith("["):
        return _array(path, text)
    try:
        content = _DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError):
        return None
    names = _lists_of_rows(content)
    if len(names) == 1:
        rows = enumerate(content[names[0]], 1)
        return (_checked(path, n, row, json.dumps(typed(row))) for n, row in rows)
    if names:
        cause = f"it holds several lists of rows, {listed(names)}. Save each as a file."
    else:
        cause = f"it is valid JSON, but has no list of rows. {_FORMS}"
    raise InputError(path, cause)


def _lists_of_rows(content: Any) -> list[str]:
    items = content.items() if isinstance(content, dict) else ()
    return [
        key for key, x in items if isinstance(x, list) and x and isinstance(x[0], dict)
    ]


def _escape_nulls(line: str) -> str:
    """Escape the nulls in a line, as JSON needs, and strip those around it."""
    if "\0" not in line:
        return line
    return line.strip("\0 \t\r\n").replace("\0", r"\u0000") + "\n"


def _array(path: Path, text: str) -> Iterator[Record]:
    """Decode an array item by item, so that each has its line number and its source."""

    def skip(position: int) -> int:
        match = _SPACE.match(text, position)
        return match.end() if match else position

    start, counted, line, number = skip(text.index("[") + 1), 0, 1, 0
    try:
        while not text.startswith("]", start):
            line += text.count("\n", counted, start)
            counted = start
            content, end = _DECODER.raw_decode(text, start)
            source = re.sub(r"[\r\n]\s*", " ", text[start:end])
            # Objects on one line are told apart by their position.
            number = max(line, number + 1)
            yield _checked(path, number, content, source)
            start = skip(end)
            if text.startswith(",", start):
                start = skip(start + 1)
            elif not text.startswith("]", start):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, start)
        if skip(start + 1) < len(text):
            raise json.JSONDecodeError("Extra data", text, skip(start + 1))
    except (json.JSONDecodeError, RecursionError) as error:
        raise _not_json(path, getattr(error, "lineno", line), error) from None


def _checked(path: Path, line: int, content: Any, source: str) -> Record:
    if not isinstance(content, dict):
        raise InputError(path, "each row must be one {...} object.", line)
    if _SURROGATE.search(source):
        # JSON can spell half of a surrogate pair, which spaCy cannot store.
        content = _DECODER.decode(_HALF.sub(_replace_half, source))
    return Record(line, [content], source)


def _replace_half(match: re.Match[str]) -> str:
    return "\ufffd" if match[1] else match[0]


def _not_json(path: Path, line: int, error: Exception) -> InputError:
    cause = getattr(error, "msg", "nested too deeply")
    return InputError(path, f"not JSON ({cause}). {_FORMS}", line)


def write_jsonl(file: BinaryIO, output: Output) -> None:
    """Write JSONL. An object that was read from JSON stays as it was typed."""
    keys = output.keys()
    added_keys = keys[len(output.table.names) :]

    def line(record: Record, values: Sequence[Any]) -> str:
        if not isinstance(record.origin, str):
            cells = [*output.cells(record), *values]
            return as_json(dict(zip(keys, map(typed, cells), strict=True)))
        # The object's own source keeps its keys and numbers as they were typed.
        added = as_json(dict(zip(added_keys, map(typed, values), strict=True)))
        start = record.origin.removesuffix("}").rstrip()
        return added if start == "{" else f"{start}, {added[1:]}"

    for chunk in output.chunks:
        write_lines(file, [line(*pair) for pair in chunk])
