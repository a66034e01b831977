"""Errors and messages for users."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral
from pathlib import Path
from typing import Any

# What a function tells of its progress and its decisions, a line at a time.
Report = Callable[[str], None]

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The flags that are not just an argument's name with hyphens.
_FLAGS = {
    "drop_labels": "--drop-label",
    "feature_columns": "--feature-column",
    "label_columns": "--label-column",
    "rename_labels": "--rename-label",
    "start_from": "--from",
    "text_columns": "--text-column",
}
_uses_flags = ContextVar("uses_flags", default=False)


class RowNumber(int):
    """The position of a row in memory, from 0. A file's lines are counted from 1."""

    __slots__ = ()


class InputError(ValueError):
    """A problem that the user can fix, with the file and line where it is."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        # In a data set of several files, each line knows its own.
        super().__init__(getattr(line, "path", path), cause, line)

    def __str__(self) -> str:
        path, cause, line = self.args
        if isinstance(line, RowNumber):
            return printable(f"row {line} (counted from 0): {cause}")
        place = f"{path}, line {line}" if line else path
        return printable(f"{place}: {cause}")


def silent(message: str) -> None:
    """Show nothing of a message."""


def to_stderr(message: str) -> None:
    """Print a message on standard error."""
    print(message, file=sys.stderr)


def check_type(name: str, value: object, kind: Any, expected: str) -> None:
    """Refuse an argument of the wrong type. `expected` describes the right one."""
    if not isinstance(value, kind):
        found = type(value).__name__
        raise ValueError(f"{option(name)} must be {expected}, but is a {found}.")


def check_count(name: str, value: int) -> int:
    """Return an argument as an `int`, and refuse it unless it is 1 or more."""
    if not isinstance(value, Integral) or isinstance(value, bool) or value < 1:
        raise ValueError(
            f"{option(name)} must be a whole number from 1, but is {value!r}."
        )
    return int(value)


def option(name: str, value: object = None) -> str:
    """Spell an argument as callers type it: `--task tagger` or `task='tagger'`."""
    if not uses_flags():
        return f"`{name}`" if value is None else f"{name}={value!r}"
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    return flag if value is None or value is True else f"{flag} {value}"


def uses_flags() -> bool:
    """Say whether the caller is the command line."""
    return _uses_flags.get()


@contextmanager
def spelling_flags(enabled: bool = True) -> Iterator[None]:
    """Have `option` spell arguments as the command line does, within the block."""
    token = _uses_flags.set(enabled)
    try:
        yield
    finally:
        _uses_flags.reset(token)


def printable(text: str) -> str:
    """Spell out a text's control characters, except for tabs and line feeds."""
    return CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def abridged(text: str, limit: int = 60) -> str:
    """Cut a text to at most `limit` characters, with an ellipsis to show the cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def listed(values: Sequence[str] | Sequence[int], limit: int = 8) -> str:
    """List the first few values, for a message."""
    shown = ", ".join(
        repr(abridged(v) if isinstance(v, str) else v) for v in values[:limit]
    )
    rest = len(values) - limit
    return f"{shown} and {rest:,} more" if rest > 0 else shown or "(none)"
