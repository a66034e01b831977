from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import common


def evaluate_command(
    model: common.ModelOrFile,
    source: common.LabelledFiles,
    json_path: Annotated[
        Path | None, Option("--json", help="Write every score to this JSON file.")
    ] = None,
    report_path: Annotated[
        Path | None, Option("--report", help="Write a report to this HTML file.")
    ] = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    none_label: common.NoneLabel = None,
    xpos: common.Xpos = False,
    component: common.Component = None,
    gold_trees: Annotated[
        bool, Option("--gold-trees", help="Give a tree encoder the file's own trees.")
    ] = False,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> None:
    """Score a trained model on labelled files."""
    arguments = common.to_arguments(locals())
    from ..workflows.evaluate import evaluate

    evaluate(**arguments, report=typer.echo)
