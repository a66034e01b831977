"""A folder with a file for each text, and a subfolder for each class."""

from collections.abc import Iterator
from pathlib import Path

from ...messages import InputError, Report, listed
from ..cells import Record, Table
from ..columns import Columns
from ..files.inputs import document_files
from .lines import read_lines

SPLIT_NAMES = {"train", "training", "dev", "val", "valid", "validation", "test"}


def read_documents(folder: Path, columns: Columns, report: Report) -> Table:
    """Make a row of each file. Rows are numbered from 1, in order of their paths."""
    names = [path.relative_to(folder) for path in document_files(folder)]
    classes = [name.parts[0] if len(name.parts) > 1 else None for name in names]
    outer = sorted({name.parts[0] for name in names if len(name.parts) > 2})
    if columns.labelled and (splits := [x for x in outer if x.lower() in SPLIT_NAMES]):
        raise InputError(
            folder,
            f"its folders {listed(splits)} are splits, and not classes. Name one of "
            f"them, such as {folder / splits[-1]}.",
        )
    report(f"Read each of {len(names):,} file(s) as one text.")
    header = ["file", "text", "label"] if any(classes) else ["file", "text"]

    def records() -> Iterator[Record]:
        for number, (name, label) in enumerate(zip(names, classes, strict=True), 1):
            with (folder / name).open("rb") as file:
                text = "".join(read_lines(folder / name, file, columns.asked.encoding))
            yield Record(number, [name.as_posix(), text.strip(), label][: len(header)])

    return Table(folder, None, header, records())
