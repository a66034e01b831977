"""A file's lines, and the formats with one text a line: plain, and fastText's."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ...messages import CONTROL, InputError, option
from ..cells import Record, Table
from ..limits import MAX_LINE_CHARS

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]\S*)\s*")


def read_lines(path: Path, file: BinaryIO, encoding: str) -> Iterator[str]:
    """Yield the lines of an open file, with their endings and no byte order mark."""
    advice = (
        f"this is not {encoding} text. Save it as UTF-8, or name its encoding, "
        f"such as {option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
    )
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InputError(path, f"there is no encoding {encoding!r}.") from None
    number = 1
    try:
        while line := text.readline(MAX_LINE_CHARS + 1):
            if number <= 2 and "\0" in line and _is_wide(line):
                cause = f"it is full of null characters, so {advice}"
                raise InputError(path, cause, number)
            if len(line) > MAX_LINE_CHARS:
                cause = f"the line has more than {MAX_LINE_CHARS:,} characters."
                raise InputError(path, cause, number)
            # Files that were joined together have a mark at each seam.
            yield line.removeprefix("\ufeff")
            number += 1
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start)
        raise InputError(path, advice, number) from None
    except UnicodeError:
        raise InputError(path, advice) from None
    finally:
        # The file is the caller's to close, and may be standard input.
        if not file.closed:
            text.detach()


def _is_wide(line: str) -> bool:
    """Say whether a line looks like UTF-16 read as UTF-8, being full of controls."""
    line = re.sub("\0+", "\0", line)
    return 3 * len(CONTROL.findall(line.rstrip("\r\n"))) > len(line)


def text_table(path: Path, texts: Iterable[tuple[int, str]]) -> Table:
    """Make a table of one column from texts and their lines."""
    return Table(path, None, ["text"], (Record(line, [text]) for line, text in texts))


def read_fasttext(path: Path, lines: Iterable[str], *, joined: bool) -> Table:
    """Read fastText's lines, where a label is any word that starts with `__label__`."""

    def records() -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            labels = FASTTEXT_LABEL.findall(line)
            text = FASTTEXT_LABEL.sub("", line).strip()
            yield Record(number, [text, "|".join(labels) if joined else labels or None])

    return Table(path, None, ["text", "label"], records())
