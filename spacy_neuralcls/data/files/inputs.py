"""What a caller may give as data, and the files that it stands for."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from ...messages import InputError, Report, listed, silent
from ..columns import is_text_name
from ..places import IN_MEMORY
from .outputs import MANIFEST


class ArrowStream(Protocol):
    """Anything that exports an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Dicts, (text, label) pairs, texts or Docs; a dict of columns; a data frame, an Arrow
# table or a Hugging Face dataset.
Rows = Iterable[Any] | ArrowStream
# Labelled data. Here a list of strings is a list of paths.
Inputs = str | Path | Sequence[str | Path] | Rows
# One file, or rows. Here a list of strings is a list of texts.
Texts = str | Path | Rows

ENDINGS = {
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "jsonl": ".jsonl .ndjson .json",
    "xlsx": ".xlsx .xlsm",
    "parquet": ".parquet .pq",
    "fasttext": ".ft",
    "conllu": ".conllu",
    "trees": ".ptb .mrg .trees",
    "spacy": ".spacy",
}
_ENDINGS = " ".join(ENDINGS.values()).split()
# Notes and licences have these endings too, so the content decides.
_TEXT_ENDINGS = (".txt", ".train", ".valid", ".test")
_DOCUMENT_ENDINGS = (".txt", ".text", ".md", ".eml", "")
_SAMPLE_BYTES, _SAMPLE_FILES = 4096, 50


def is_path(source: object) -> TypeGuard[str | Path]:
    """Say whether a source is one path."""
    return isinstance(source, str | os.PathLike)


def input_paths(source: Inputs) -> list[Path]:
    """List the files and folders as they were given, or none for rows in memory."""
    if is_path(source):
        return [] if source is IN_MEMORY else [Path(source)]
    # Only these are looked into, so that a generator is not used up.
    if not isinstance(source, list | tuple | set):
        return []
    if not source:
        raise ValueError("Give at least one file, folder or row.")
    return [Path(path) for path in source] if all(map(is_path, source)) else []


def input_files(
    source: Inputs, report: Report = silent, *, format: str | None = None
) -> list[Path]:
    """List each file once, in the order given, and a folder's files by name.

    A folder with a file for each text stands for itself, unless `format` is given.
    """
    files: dict[Path, Path] = {}
    for path in input_paths(source):
        has_files = path.is_dir() and (format or not holds_documents(path))
        for file in _data_files(path, report) if has_files else [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def source_name(source: Texts) -> Path:
    """Name one file, or rows in memory, for a message."""
    return Path(source) if is_path(source) else IN_MEMORY


def whole_name(source: Inputs, files: Sequence[Path]) -> Path:
    """Name all the files, or rows in memory, for a message."""
    if not files:
        return IN_MEMORY
    if len(files) == 1:
        return files[0]
    first, *others = input_paths(source)
    return Path(f"{files[0]} and {len(files) - 1:,} more") if others else first


def holds_documents(folder: Path, *, flat: bool = False) -> bool:
    """Say whether a folder has a file for each text, in a subfolder for each class.

    With `flat`, it need have no subfolders.
    """
    if any(path.suffix.lower() in _ENDINGS for path in _walk(folder)):
        return False
    files = document_files(folder)
    if not flat and 2 * sum(path.parent != folder for path in files) <= len(files):
        return False
    sample = files[:: len(files) // _SAMPLE_FILES + 1]
    return 2 * sum(map(_starts_as_data, sample)) < len(sample)


def document_files(folder: Path) -> list[Path]:
    """List the files under a folder whose names would suit a plain text."""
    return [
        path
        for path in _walk(folder)
        if path.suffix.lower() in _DOCUMENT_ENDINGS
        # Spark's tables and marks have no ending either.
        and not path.name.startswith(("_", "part-"))
    ]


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
    return _starts_as_data(path)


def _starts_as_data(path: Path) -> bool:
    """Say whether a file starts as trees, fastText or a table do."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES).lstrip()
    first_line = start.partition(b"\n")[0]
    names = re.split("[,;|]", first_line.decode(errors="replace").lstrip("\ufeff"))
    if len(names) > 1 and any(map(is_text_name, names)) and b", " not in first_line:
        return True
    return start.startswith(b"(") or b"\t" in first_line or b"__label__" in first_line
