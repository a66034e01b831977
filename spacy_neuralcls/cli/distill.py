from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common
from .training_options import TrainingFlags


@dataclass
class DistillCommand(TrainingFlags):
    """Train a small classifier on a transformer's answers. Run it again to resume."""

    output: common.ModelFolder
    source: Annotated[
        list[Path] | None,
        Argument(
            exists=True,
            help="Labelled files or folders. Optional with --labels or --soft-labels.",
        ),
    ] = None
    teacher: Annotated[
        str | None,
        Option(
            help="An encoder, a trained classifier or a spaCy pipeline, by name or "
            "folder. By default, an encoder that suits the language and the rows."
        ),
    ] = None
    soft_labels: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Scores to learn, with no teacher."),
    ] = None
    augment: Annotated[
        int | None,
        Option(help="How many texts to make up. By default, some minutes' worth."),
    ] = None
    test: Annotated[
        Path | None,
        Option(exists=True, help="Rows to keep out, and to score."),
    ] = None

    def __post_init__(self) -> None:
        from ..workflows.distill import distill

        self.source = self.source or None
        distill(**self.keywords(), report=typer.echo)
        common.say_what_next(self.output, self.dev)
