from dataclasses import KW_ONLY, dataclass

import typer

from . import common
from .training_options import TrainingFlags


@dataclass
class TrainCommand(TrainingFlags):
    """Train a classifier, a tagger or a constituency parser on labelled files."""

    source: common.LabelledFiles
    output: common.ModelFolder
    _: KW_ONLY
    feature_columns: common.FeatureColumns = None
    xpos: common.Xpos = False
    function_tags: common.FunctionTags = False

    def __post_init__(self) -> None:
        from ..workflows.train import train

        train(**self.keywords(), report=typer.echo)
        common.say_what_next(self.output, self.dev, parser=self.task == "parser")
