from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.formats.detection import Format
from ..data.options import Task, TreeLabels
from . import common
from .flags import LabelFlags


@dataclass
class ConvertCommand(LabelFlags):
    """Turn labelled files into one .spacy file, for spacy train."""

    source: common.LabelledFiles
    output: Annotated[Path, Argument(help="A .spacy file, or a folder for it.")]
    task: Annotated[
        Task | None, Option(help="By default, taken from the file's labels.")
    ] = None
    lang: common.Lang = "en"
    weight_column: common.WeightColumn = None
    feature_columns: common.FeatureColumns = None
    xpos: common.Xpos = False
    tree_labels: Annotated[
        TreeLabels | None,
        Option(help="Trees: what the labels are. By default, numbers are classes."),
    ] = None
    function_tags: common.FunctionTags = False
    force: common.Force = False
    _: KW_ONLY
    format: Annotated[
        Format | None, Option(help="By default, taken from the file's name.")
    ] = None

    def __post_init__(self) -> None:
        from ..workflows.convert import convert

        convert(**self.values(), report=typer.echo)
