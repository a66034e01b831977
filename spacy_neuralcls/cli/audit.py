from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import common


def audit_command(
    source: common.LabelledFiles,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A table for the rows, with the worst first."),
    ] = None,
    report_path: Annotated[
        Path | None, Option("--report", help="Write the findings to this HTML file.")
    ] = None,
    count: Annotated[
        int | None, Option(metavar="N", help="Write only the N worst rows.")
    ] = None,
    vectors: common.Vectors = None,
    task: common.TaskName = None,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    lang: common.Lang = "en",
    format: common.FileFormat = None,
    output_format: common.TableFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    force: common.Force = False,
) -> None:
    """Find the labels most likely to be wrong, duplicates, and labels that overlap."""
    arguments = common.to_arguments(locals())
    from ..workflows.audit import audit

    audit(**arguments, report=typer.echo)
