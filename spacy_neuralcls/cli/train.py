from dataclasses import replace
from typing import Any

import typer

from . import common
from .training_options import with_training_options


@with_training_options
def train_command(
    source: common.LabelledFiles,
    output: common.ModelFolder,
    training: dict[str, Any],
    xpos: common.Xpos = False,
    function_tags: common.FunctionTags = False,
) -> None:
    """Train a classifier, a tagger or a constituency parser on labelled files."""
    from ..workflows.train import train

    training["options"] = replace(
        training["options"], xpos=xpos, function_tags=function_tags
    )
    train(source, output, report=typer.echo, **training)
    common.say_what_next(output, training["dev"], parser=training["task"] == "parser")
