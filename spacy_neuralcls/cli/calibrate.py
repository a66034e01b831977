from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common
from .flags import LabelFlags


@dataclass(kw_only=True)
class CalibrateCommand(LabelFlags):
    """Save a copy of a model with new thresholds, with no training."""

    model: common.ModelOrFile
    source: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            exists=True,
            help="Labelled rows that the model was not trained on. --threshold can do "
            "without.",
        ),
    ] = None
    output: Annotated[
        Path, Option("--output", "-o", help="A folder, or a file that ends in .ncls.")
    ]
    precision: common.Precision = None
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="The probability that any label needs to be given."),
    ] = None
    assume_new: Annotated[
        bool,
        Option(
            "--assume-new",
            help="If the model has no corpus, trust that it trained on no row.",
        ),
    ] = False
    component: common.Component = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.calibrate import calibrate

        self.source = self.source or None
        calibrate(**self.keywords(), report=typer.echo)
