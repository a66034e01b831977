"""Which format a file has, and which options that format takes."""

import json
from pathlib import Path
from typing import Literal, get_args

from ...messages import InputError, option
from ..columns import Columns
from ..files.inputs import ENDINGS
from ..options import ReadOptions, TreeLabels, not_among
from ..places import IN_MEMORY
from .delimited import find_header
from .lines import FASTTEXT_LABEL

Format = Literal[
    "csv", "tsv", "jsonl", "xlsx", "parquet", "fasttext", "conllu", "trees", "spacy"
]

# A table in memory has the format "rows", Docs in memory have "docs", and a folder
# with a file for each text has "documents".
TABLES = ("csv", "tsv", "jsonl", "xlsx", "parquet", "rows", "documents")
BINARY = ("xlsx", "parquet", "spacy")
_FASTTEXT_ENDINGS = (".train", ".valid", ".test")
_UNREADABLE = {
    ".xls .xlsb .ods .numbers": "this kind of spreadsheet cannot be read. Save it as "
    ".xlsx or CSV.",
    ".gz .bz2 .xz .zst .zip": "this file is compressed. Unpack it first.",
}
# The options that only some formats take.
_FORMATS_OF_OPTION = {
    "text_columns": TABLES,
    "label_columns": TABLES,
    "label_separator": TABLES,
    "weight_column": TABLES,
    "no_header": ("csv", "tsv", "xlsx", "lines"),
    "xpos": ("conllu",),
    "tree_labels": ("trees",),
    "function_tags": ("trees",),
}


def format_by_name(path: Path) -> str | None:
    """Find the format that a file's ending shows, if it shows one."""
    suffix = path.suffix.lower()
    for endings, cause in _UNREADABLE.items():
        if suffix in endings.split():
            raise InputError(path, cause)
    return next(
        (name for name, ends in ENDINGS.items() if suffix in ends.split()), None
    )


def format_by_content(path: Path, first_line: str, columns: Columns) -> str:
    """Find a text file's format. Unlabelled texts may also be plain `lines`."""
    named, suffix, start = format_by_name(path), path.suffix.lower(), first_line.strip()
    if FASTTEXT_LABEL.match(start) or (not named and FASTTEXT_LABEL.search(start)):
        return "fasttext"
    if named:
        return named
    if not columns.labelled:
        return _unlabelled_format(start, columns)
    if suffix in _FASTTEXT_ENDINGS:
        return "fasttext"
    if suffix == ".txt":
        # Treebanks and spreadsheets' tab-separated exports both use this ending.
        return "trees" if start.startswith("(") else "tsv"
    known = ", ".join(get_args(Format))
    raise InputError(
        path,
        f"its name does not show its format. Give {option('format')}: one of {known}.",
    )


def _unlabelled_format(line: str, columns: Columns) -> str:
    try:
        if isinstance(json.loads(line), dict):
            return "jsonl"
    except (ValueError, RecursionError):
        pass
    if columns.asked.no_header:
        is_table = bool(columns.wanted_names())
        return ("tsv" if "\t" in line else "csv") if is_table else "lines"
    header = find_header([line], iter(()), columns)
    delimiter, names = header.delimiter, header.names
    score = columns.score(names)
    # "Question, please" and "Text, call or write" are texts.
    prose = f"{delimiter} " in line and any(" " in name.strip() for name in names)
    plain = score > 1 or (score and len(names) > 1 and f"{delimiter} " not in line)
    if columns.asked.text_columns or (plain and not prose):
        return "tsv" if delimiter == "\t" and len(names) > 1 else "csv"
    return "lines"


def check_format(path: Path, format: str | None, *, labelled: bool) -> None:
    """Refuse a format that does not exist."""
    known = get_args(Format) + (() if labelled else ("lines",))
    if format is not None and format not in known:
        raise InputError(path, not_among("format", known, format))


def check_options(path: Path, format: str, options: ReadOptions) -> None:
    """Refuse options that are malformed, or do not apply to the format."""
    if options.label_separator == "":
        raise InputError(path, f"{option('label_separator')} cannot be empty.")
    if options.tree_labels not in (None, *get_args(TreeLabels)):
        raise InputError(path, f"{option('tree_labels')} must be syntax or classes.")
    for name, formats in _FORMATS_OF_OPTION.items():
        if getattr(options, name) and format not in formats:
            other = "" if path is IN_MEMORY else f", or give {option('format')}"
            cause = f"{option(name)} does not apply to {format}. Leave it out{other}."
            raise InputError(path, cause)
