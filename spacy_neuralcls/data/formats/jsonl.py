"""Reading and writing JSONL. One array of objects can be read too."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ...messages import InputError
from ..cells import Numeral, Record, Table
from ..limits import MAX_COLUMNS
from .output import Output, as_json, typed, write_lines

# A stream cannot be read twice, so its first objects name the columns.
STREAM_SAMPLE = 100
_DECODER = json.JSONDecoder(parse_int=Numeral, parse_float=Numeral)
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# The group is half of a surrogate pair. Before it come the escapes that are not.
_HALF = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)

# An object's line, its content and its source.
_Object = tuple[int, dict[str, Any], str]


def read_jsonl(path: Path, lines: Iterator[str], again: Iterator[str] | None) -> Table:
    """`again` is the same lines, for a first pass that finds every key."""
    objects = _objects(path, lines)
    sample: Iterable[_Object]
    if again is None:
        sample = list(islice(objects, STREAM_SAMPLE))
        objects = chain(sample, objects)
    else:
        sample = _objects(path, again)
    keys: dict[str, None] = {}
    for line, content, _ in sample:
        keys.update(dict.fromkeys(content))
        if len(keys) > MAX_COLUMNS:
            raise InputError(path, f"there are more than {MAX_COLUMNS:,} keys.", line)
    if not keys:
        raise InputError(path, "there are no rows.")

    def records() -> Iterator[Record]:
        for line, content, source in objects:
            cells = [content.pop(key, None) for key in keys]
            yield Record(line, [*cells, *content.values()], source)

    advice = "This object has a new key. Write JSONL, or read from a file."
    return Table(path, None, list(keys), records(), advice)


def _objects(path: Path, lines: Iterator[str]) -> Iterator[_Object]:
    first, lines = True, map(_escape_nulls, lines)
    for number, line in enumerate(lines, 1):
        source = line.strip()
        if first and source.startswith("["):
            yield from _array(path, "\n" * (number - 1) + line + "".join(lines))
        elif source:
            first = False
            try:
                content = _DECODER.decode(source)
            except (json.JSONDecodeError, RecursionError) as error:
                raise _not_json(path, number, error) from None
            yield _checked(path, number, content, source)


def _escape_nulls(line: str) -> str:
    """JSON allows a null only as an escape. Those around an object are padding."""
    if "\0" not in line:
        return line
    return line.strip("\0 \t\r\n").replace("\0", r"\u0000") + "\n"


def _array(path: Path, text: str) -> Iterator[_Object]:
    """Decoded item by item, so that each has its line number and its source."""

    def skip(position: int) -> int:
        match = _SPACE.match(text, position)
        return match.end() if match else position

    start, counted, line = skip(text.index("[") + 1), 0, 1
    try:
        while not text.startswith("]", start):
            line += text.count("\n", counted, start)
            counted = start
            content, end = _DECODER.raw_decode(text, start)
            source = re.sub(r"[\r\n]\s*", " ", text[start:end])
            yield _checked(path, line, content, source)
            start = skip(end)
            if text.startswith(",", start):
                start = skip(start + 1)
            elif not text.startswith("]", start):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, start)
        if skip(start + 1) < len(text):
            raise json.JSONDecodeError("Extra data", text, skip(start + 1))
    except (json.JSONDecodeError, RecursionError) as error:
        raise _not_json(path, getattr(error, "lineno", line), error) from None


def _checked(path: Path, line: int, content: Any, source: str) -> _Object:
    if not isinstance(content, dict):
        raise InputError(path, "each row must be one {...} object.", line)
    if _SURROGATE.search(source):
        # JSON can spell half of a surrogate pair, which spaCy cannot store.
        content = _DECODER.decode(_HALF.sub(_replace_half, source))
    return line, content, source


def _replace_half(match: re.Match[str]) -> str:
    return "\ufffd" if match[1] else match[0]


def _not_json(path: Path, line: int, error: Exception) -> InputError:
    cause = getattr(error, "msg", "nested too deeply")
    advice = "Each line must be one whole object, or the file one array of objects."
    return InputError(path, f"not JSON ({cause}). {advice}", line)


def write_jsonl(file: BinaryIO, output: Output) -> None:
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
