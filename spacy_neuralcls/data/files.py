"""Reading a user's file, saying what is wrong with it, and writing safely."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

# spaCy's own default limit for one text.
MAX_TEXT_CHARS = 1_000_000


class InputError(ValueError):
    """A problem that the user can fix, with the file and line where it is."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)

    def __str__(self) -> str:
        path, line, cause = self.args
        return f"{path}, line {line}: {cause}" if line else f"{path}: {cause}"


def listed(values: Sequence[str] | Sequence[int], limit: int = 8) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(v[:40] if isinstance(v, str) else v) for v in values[:limit])
    rest = len(values) - limit
    return f"{shown} and {rest:,} more" if rest > 0 else shown or "(none)"


def read_text(path: Path, encoding: str) -> str:
    """The file's text, with `\\n` for every line ending and no byte order mark."""
    advice = (
        f"this is not {encoding} text. Save it as UTF-8, or name its encoding, "
        "such as --encoding cp1252 or --encoding utf-16."
    )
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(path, line, advice) from None
    except UnicodeError:
        raise InputError(path, None, advice) from None
    except LookupError:
        raise InputError(path, None, f"there is no encoding {encoding!r}.") from None
    if (null := text.find("\0")) >= 0:
        line = text.count("\n", 0, null) + 1
        raise InputError(path, line, f"it holds a null character, so {advice}")
    if not text.strip():
        raise InputError(path, None, "the file is empty.")
    return text


def write_atomically(path: Path, data: bytes) -> None:
    """Write all of `data` or, if interrupted, leave what was at `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        os.replace(draft, path)
