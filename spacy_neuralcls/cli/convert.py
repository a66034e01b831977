from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.formats.detection import Format
from ..data.options import Task, TreeLabels
from .common import (
    DropLabels,
    Encoding,
    Force,
    LabelColumns,
    LabelledFiles,
    LabelSeparator,
    Lang,
    RenameLabels,
    TextColumns,
    Xpos,
    label_pairs,
    plain_errors,
)


def convert_command(
    source: LabelledFiles,
    output: Annotated[Path, Argument(help="A .spacy file, or a folder for it.")],
    task: Annotated[
        Task | None, Option(help="By default, taken from the file's labels.")
    ] = None,
    format: Annotated[
        Format | None, Option(help="By default, taken from the file's name.")
    ] = None,
    lang: Lang = "en",
    encoding: Encoding = "utf-8",
    text_columns: TextColumns = None,
    label_columns: LabelColumns = None,
    label_separator: LabelSeparator = None,
    rename_labels: RenameLabels = None,
    drop_labels: DropLabels = None,
    weight_column: Annotated[
        str | None, Option(help="The column with each row's weight in training.")
    ] = None,
    xpos: Xpos = False,
    tree_labels: Annotated[
        TreeLabels | None,
        Option(help="Trees: what the labels are. By default, numbers are classes."),
    ] = None,
    force: Force = False,
) -> None:
    """Turn labelled files into one .spacy file, for spacy train."""
    from ..data.convert import convert

    with plain_errors():
        convert(
            source,
            output,
            task=task,
            format=format,
            lang=lang,
            encoding=encoding,
            text_columns=text_columns or (),
            label_columns=label_columns or (),
            label_separator=label_separator,
            weight_column=weight_column,
            xpos=xpos,
            tree_labels=tree_labels,
            rename_labels=label_pairs(rename_labels),
            drop_labels=drop_labels or (),
            force=force,
            report=typer.echo,
        )
