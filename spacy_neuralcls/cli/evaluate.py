from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .common import (
    Component,
    DropLabels,
    Encoding,
    FileFormat,
    Force,
    GpuId,
    LabelColumns,
    LabelledFiles,
    LabelSeparator,
    ModelOrFile,
    RenameLabels,
    TextColumns,
    Xpos,
    plain_errors,
    read_options,
)


def evaluate_command(
    model: ModelOrFile,
    source: LabelledFiles,
    json_path: Annotated[
        Path | None, Option("--json", help="Write every score to this JSON file.")
    ] = None,
    report_path: Annotated[
        Path | None, Option("--report", help="Write a report to this HTML file.")
    ] = None,
    format: FileFormat = None,
    encoding: Encoding = "utf-8",
    text_columns: TextColumns = None,
    label_columns: LabelColumns = None,
    label_separator: LabelSeparator = None,
    rename_labels: RenameLabels = None,
    drop_labels: DropLabels = None,
    xpos: Xpos = False,
    component: Component = None,
    gold_trees: Annotated[
        bool, Option("--gold-trees", help="Give a tree encoder the file's own trees.")
    ] = False,
    gpu_id: GpuId = -1,
    force: Force = False,
) -> None:
    """Score a trained model on labelled files."""
    from ..evaluation.evaluate import evaluate

    options = read_options(
        format,
        encoding,
        text_columns,
        label_columns,
        label_separator,
        xpos=xpos,
        rename_labels=rename_labels,
        drop_labels=drop_labels,
    )
    with plain_errors():
        evaluate(
            model,
            source,
            json_path=json_path,
            report_path=report_path,
            options=options,
            component=component,
            gold_trees=gold_trees,
            gpu_id=gpu_id,
            force=force,
            report=typer.echo,
        )
