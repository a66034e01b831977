"""What a caller may give as data, and the files that it stands for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from ...messages import InputError, Report, listed, silent
from ..formats.detection import ENDINGS
from ..places import IN_MEMORY
from .outputs import MANIFEST


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Dicts, (text, label) pairs, texts or Docs; a dict of columns; a data frame, an Arrow
# table or a Hugging Face dataset.
Rows = Iterable[Any] | ArrowStream
# Labelled data. Here a list of strings is a list of paths.
Inputs = str | Path | Sequence[str | Path] | Rows
# One file, or rows. Here a list of strings is a list of texts.
Texts = str | Path | Rows

_ENDINGS = " ".join(ENDINGS.values()).split()
# Notes and licences have these endings too, so the content decides.
_TEXT_ENDINGS = (".txt", ".train", ".valid", ".test")
_SAMPLE_BYTES = 4096


def is_path(source: object) -> TypeGuard[str | Path]:
    return isinstance(source, str | os.PathLike)


def input_paths(source: Inputs) -> list[Path]:
    """The files and folders as they were given, or none for rows in memory."""
    if is_path(source):
        return [] if source is IN_MEMORY else [Path(source)]
    # Only these are looked into, so that a generator is not used up.
    if not isinstance(source, list | tuple | set):
        return []
    if not source:
        raise ValueError("Give at least one file, folder or row.")
    return [Path(path) for path in source] if all(map(is_path, source)) else []


def input_files(source: Inputs, report: Report = silent) -> list[Path]:
    """Each file once, in the order given. A folder's files are sorted by name."""
    files: dict[Path, Path] = {}
    for path in input_paths(source):
        for file in _data_files(path, report) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def source_name(source: Texts) -> Path:
    """What stands for one file, or for rows in memory, in a message."""
    return Path(source) if is_path(source) else IN_MEMORY


def whole_name(source: Inputs, files: Sequence[Path]) -> Path:
    """What stands for all the files, or for rows in memory, in a message."""
    if not files:
        return IN_MEMORY
    if len(files) == 1:
        return files[0]
    first, *others = input_paths(source)
    return Path(f"{files[0]} and {len(files) - 1:,} more") if others else first


def _data_files(folder: Path, report: Report) -> list[Path]:
    files, others = [], []
    for path in _walk(folder):
        if _has_known_format(path):
            files.append(path)
        # Spark marks its folders with such files as _SUCCESS.
        elif not path.name.startswith("_"):
            others.append(path)
    if not files and not others:
        raise InputError(folder, "there is no data file in this folder.")
    if files and others:
        names = [str(path.relative_to(folder)) for path in others]
        report(f"Left out of {folder}, as of no known format: {listed(names, 20)}.")
    # If no name shows a format, the `format` option can still give it.
    return files or others


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if not path.is_dir():
            yield path
        # A model that was saved among its data has a manifest.
        elif path.name.startswith("_") or (path / MANIFEST).exists():
            continue
        elif not _is_loop(path):
            yield from _walk(path)


def _is_loop(folder: Path) -> bool:
    return any(folder.samefile(parent) for parent in folder.parents)


def _has_known_format(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in _TEXT_ENDINGS:
        return suffix in _ENDINGS
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES).lstrip()
    first_line = start.partition(b"\n")[0]
    return start.startswith(b"(") or b"\t" in first_line or b"__label__" in first_line
