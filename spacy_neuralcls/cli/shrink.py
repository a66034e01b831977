from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..defaults import DEFAULT_VECTORS
from . import common
from .flags import TextFlags


@dataclass
class ShrinkCommand(TextFlags):
    """Save a much smaller copy of a pipeline, and compare their dev scores."""

    model: common.ModelName
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the smaller pipeline.")
    ]
    dev: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="By default, that of training."),
    ] = None
    max_vectors: Annotated[int, Option(help="How many word vectors to keep.")] = (
        DEFAULT_VECTORS
    )
    component: common.Component = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.shrink import shrink

        shrink(**self.keywords(), report=typer.echo)
