from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..data.options import ReadOptions
from ..defaults import DEFAULT_VECTORS
from . import common


def shrink_command(
    model: common.ModelName,
    output: Annotated[
        Path, Option("--output", "-o", help="The folder for the smaller pipeline.")
    ],
    dev: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="By default, that of training."),
    ] = None,
    max_vectors: Annotated[
        int, Option(help="How many word vectors to keep.")
    ] = DEFAULT_VECTORS,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    component: common.Component = None,
    force: common.Force = False,
) -> None:
    """Save a much smaller copy of a pipeline, and compare their dev scores."""
    from ..workflows.shrink import shrink

    shrink(
        model,
        output,
        dev=dev,
        max_vectors=max_vectors,
        options=ReadOptions(format=format, encoding=encoding, no_header=no_header),
        component=component,
        force=force,
        report=typer.echo,
    )
