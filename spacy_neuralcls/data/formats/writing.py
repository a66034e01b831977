"""Where a table is written, and in which format."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO, get_args

from ...messages import InputError, option
from ..options import not_among
from .delimited import write_delimited
from .detection import BINARY
from .jsonl import write_jsonl
from .output import Output, OutputFormat

STDOUT = Path("<stdout>")


def choose_format(target: Path, asked: str | None) -> str | None:
    """Choose an output's format. For `STDOUT`, `None` leaves the choice open."""
    known = get_args(OutputFormat)
    if asked not in (None, *known):
        raise InputError(target, not_among("output_format", known, asked))
    if target is STDOUT:
        if asked in BINARY:
            raise InputError(target, f"{asked} needs a file. Give {option('output')}.")
        return asked
    if target.is_dir():
        raise InputError(target, "this is a folder. Name a file in it.")
    format = asked or target.suffix.lower().removeprefix(".")
    if format not in known:
        raise InputError(
            target,
            f"its name must end in one of .{', .'.join(known)}. For another, give "
            f"{option('output_format')}.",
        )
    return format


def write_output(output: Output, format: str) -> None:
    """Write a table to `output.path`, which is `STDOUT` or the draft of a `Target`."""
    write = _writer(format)
    if output.path is STDOUT:
        sys.stdout.flush()
        write(sys.stdout.buffer, output)
    else:
        with output.path.open("wb") as file:
            write(file, output)


def _writer(format: str) -> Callable[[BinaryIO, Output], None]:
    # Each of these libraries is slow to import, and few runs need it.
    if format == "parquet":
        from .parquet import write_parquet

        return write_parquet
    if format == "xlsx":
        from .xlsx import write_xlsx

        return write_xlsx
    if format == "jsonl":
        return write_jsonl
    return partial(write_delimited, tsv=format == "tsv")
