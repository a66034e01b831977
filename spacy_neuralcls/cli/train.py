from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

import typer

from . import common
from .training_options import TrainingFlags


@dataclass
class TrainCommand(TrainingFlags):
    """Train a classifier, a tagger or a constituency parser on labelled files.

    A classifier can also start from its labels' names.
    """

    output: common.ModelFolder
    source: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True,
            help="Labelled files or folders. With --labels, there may be none.",
        ),
    ] = None
    _: KW_ONLY
    feature_columns: common.FeatureColumns = None
    xpos: common.Xpos = False
    function_tags: common.FunctionTags = False

    def __post_init__(self) -> None:
        from ..workflows.train import train

        self.source = self.source or None
        train(**self.keywords(), report=typer.echo)
        common.say_what_next(self.output, self.dev, parser=self.task == "parser")
