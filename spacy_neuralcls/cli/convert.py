from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.formats.detection import Format
from ..data.options import Task, TreeLabels
from . import common


def convert_command(
    source: common.LabelledFiles,
    output: Annotated[Path, Argument(help="A .spacy file, or a folder for it.")],
    task: Annotated[
        Task | None, Option(help="By default, taken from the file's labels.")
    ] = None,
    format: Annotated[
        Format | None, Option(help="By default, taken from the file's name.")
    ] = None,
    lang: common.Lang = "en",
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    weight_column: common.WeightColumn = None,
    xpos: common.Xpos = False,
    tree_labels: Annotated[
        TreeLabels | None,
        Option(help="Trees: what the labels are. By default, numbers are classes."),
    ] = None,
    function_tags: common.FunctionTags = False,
    force: common.Force = False,
) -> None:
    """Turn labelled files into one .spacy file, for spacy train."""
    arguments = dict(locals())
    arguments["rename_labels"] = common.label_pairs(rename_labels)
    from ..workflows.convert import convert

    convert(**arguments, report=typer.echo)
