from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import common
from .flags import LabelFlags


@dataclass
class EvaluateCommand(LabelFlags):
    """Score a trained model on labelled files."""

    model: common.ModelOrFile
    source: common.LabelledFiles
    json_path: Annotated[
        Path | None, Option("--json", help="Write every score to this JSON file.")
    ] = None
    report_path: Annotated[
        Path | None, Option("--report", help="Write a report to this HTML file.")
    ] = None
    none_label: common.NoneLabel = None
    xpos: common.Xpos = False
    component: common.Component = None
    gold_trees: Annotated[
        bool, Option("--gold-trees", help="Give a tree encoder the file's own trees.")
    ] = False
    gpu_id: common.GpuId = -1
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.evaluate import evaluate

        evaluate(**self.keywords(), report=typer.echo)
