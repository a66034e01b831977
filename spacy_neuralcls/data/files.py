"""Reading a user's file, saying what is wrong with it, and writing safely."""

import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .limits import MAX_LINE_CHARS

DRAFT_PREFIX = ".draft-"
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
            if "\0" in line:
                cause = f"it holds a null character, so {advice}"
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


def check_output(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is one of the inputs or, without `force`, exists."""
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(path, None, "the output would replace the input.")
    if not force:
        raise InputError(path, None, "already exists. Use --force to replace it.")


def check_apart(folder: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output folder that holds one of the inputs."""
    for path in filter(None, inputs):
        if path.resolve().is_relative_to(folder.resolve()):
            cause = f"it would be replaced, and {path} with it. Choose another."
            raise InputError(folder, None, cause)


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """A draft to write, which replaces `path` only if the block succeeds."""
    if path.is_char_device() or path.is_fifo():
        # /dev/null and its like must be written to, not replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if path.exists():
            # A file that was private stays private.
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which the block must create."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent) as folder:
        yield Path(folder, "new")
        if path.exists():
            path.rename(Path(folder, "old"))
        Path(folder, "new").rename(path)
