from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import common
from .flags import StartFlags


@dataclass
class AuditCommand(StartFlags):
    """Find the labels most likely to be wrong, duplicates, and labels that overlap."""

    source: common.LabelledFiles
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A table for the rows, with the worst first."),
    ] = None
    report_path: Annotated[
        Path | None, Option("--report", help="Write the findings to this HTML file.")
    ] = None
    count: Annotated[
        int | None, Option(metavar="N", help="Write only the N worst rows.")
    ] = None
    feature_columns: common.FeatureColumns = None
    task: common.TaskName = None
    lang: common.Lang = "en"
    output_format: common.TableFormat = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.audit import audit

        audit(**self.keywords(), report=typer.echo)
