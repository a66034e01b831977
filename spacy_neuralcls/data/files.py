"""Reading a user's file, and saying what is wrong with it."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from .limits import MAX_LINE_CHARS

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class InputError(ValueError):
    """A problem that the user can fix, with the file and line where it is."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)

    def __str__(self) -> str:
        path, line, cause = self.args
        return printable(
            f"{path}, line {line}: {cause}" if line else f"{path}: {cause}"
        )


def printable(text: str) -> str:
    """`text` with its control characters spelt out, except for tabs and line feeds."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def listed(values: Sequence[str] | Sequence[int], limit: int = 8) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(v[:40] if isinstance(v, str) else v) for v in values[:limit])
    rest = len(values) - limit
    return f"{shown} and {rest:,} more" if rest > 0 else shown or "(none)"


def read_lines(path: Path, file: BinaryIO, encoding: str) -> Iterator[str]:
    """The lines of an open file, with their endings and no byte order mark."""
    advice = (
        f"this is not {encoding} text. Save it as UTF-8, or name its encoding, "
        "such as --encoding cp1252 or --encoding utf-16."
    )
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InputError(path, None, f"there is no encoding {encoding!r}.") from None
    number = 1
    try:
        while line := text.readline(MAX_LINE_CHARS + 1):
            if number <= 2 and "\0" in line and _is_wide(line):
                cause = f"it is full of null characters, so {advice}"
                raise InputError(path, number, cause)
            if len(line) > MAX_LINE_CHARS:
                cause = f"the line has more than {MAX_LINE_CHARS:,} characters."
                raise InputError(path, number, cause)
            # Files that were joined together have a mark at each seam.
            yield line.removeprefix("\ufeff")
            number += 1
    except UnicodeDecodeError as error:
        number += error.object.count(b"\n", 0, error.start)
        raise InputError(path, number, advice) from None
    except UnicodeError:
        raise InputError(path, None, advice) from None
    finally:
        # The file is the caller's to close, and may be standard input.
        if not file.closed:
            text.detach()


def _is_wide(line: str) -> bool:
    """Read as UTF-8, every other character of UTF-16 is a control. Damage is rarer."""
    line = re.sub("\0+", "\0", line)
    return 3 * len(_CONTROL.findall(line.rstrip("\r\n"))) > len(line)
